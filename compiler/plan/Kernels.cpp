#include "plan/Kernels.h"

#include "model/Text.h"

#include <skel/detail/contract/kernels.hpp>
#include <skel/detail/contract/slabs.hpp>

namespace skelc {
namespace {

using skel::detail::registerBytes;

/// The size of the largest operand or term that a kernel has to move whole.
std::uint64_t largestValue(const BodyPlan& body) {
  std::uint64_t largest = 0;
  for (const auto [k, parameter] : llvm::enumerate(body.job->parameters())) {
    const bool isSkimmed = body.traits.skims && body.accessTo(k) == skel::detail::Access::read;
    if (parameter.role != Parameter::Role::uniform && !isSkimmed)
      largest = std::max(largest, parameter.type.size);
  }
  return largest;
}

std::vector<std::string> describeStencil(const BodyPlan& body, const skel::detail::WindowTraits& window,
                                         std::uint64_t inSize) {
  if (window.rank > 2) return {"a stencil whose threads march through the planes"};
  const std::uint64_t outSize = body.job->parameters().back().type.size;
  const bool inRegisters = gathersInRegisters(body.traits.forKernels(), window, inSize, outSize);
  if (inRegisters && window.isRadiusKnown) return {"a stencil with its neighbours in registers"};
  if (!hasTiles(window, inSize, outSize)) return {"a stencil that reads each neighbour from global memory"};
  std::vector<std::string> text = {
      format("a stencil on tiles in shared memory, {0}{1}",
             body.traits.hasLockstep ? "several results a thread in lockstep" : "one result at a time",
             inRegisters ? ", or in registers for a radius of 1" : "")};
  constexpr std::uint64_t mostSharedBytes = 227UL << 10U;
  if (window.isRadiusKnown &&
      (2UL * window.rowRadius + 1) * (2UL * window.colRadius + 1) * inSize > mostSharedBytes / 2)
    text.emplace_back(
        "its tile may not fit shared memory, and it then reads each neighbour from global memory; "
        "apply it along one axis at a time if it can be separated");
  if (!window.hasFixedColumns && !window.isRadiusKnown)
    text.emplace_back(
        "its loops cannot be unrolled, which is up to three times slower; make the radius a constant");
  return text;
}

/// The description of the kernel for one step follows this.
std::string describeSteps(const BodyPlan& body, std::uint64_t size) {
  const int steps = skel::detail::slabsFor(body.traits.forKernels(), body.window(), size).steps;
  return steps > 1 ? format("one that takes up to {0} steps a pass in registers, or else ", steps)
                   : "one that takes one step a pass, as ";
}

std::string nameOfKernel(const BodyPlan& body) {
  const EntryPlan& element = *body.entries.front();
  const Pattern& pattern = *body.traits.pattern;
  if (pattern.schedule == ScheduleKind::sort)
    return body.entries.size() == 1 ? "a radix sort" : "a merge sort";
  const bool isLarge = largestValue(body) > registerBytes;
  const char* const lanes =
      body.traits.hasLockstep && body.traits.gathers ? ", several elements a thread in lockstep" : "";
  if (pattern.fusion == Fusion::none || pattern.fusion == Fusion::keyed || pattern.fusion == Fusion::lines ||
      pattern.schedule == ScheduleKind::filter)
    return format("that of the pattern '{0}'", pattern.name);
  if (body.accumulator) {
    const bool scans = pattern.schedule == ScheduleKind::scan;
    if (!isLarge && !hasSharedTree(body.traits.forKernels(), pattern.schedule, body.accumulator->size))
      return scans ? "a scan in one pass" : format("a reduction in registers{0}", lanes);
    return format(
        "a {0} with its tree in shared memory, where a thread joins {1}",
        scans ? "scan in two passes," : "reduction",
        body.traits.sliceBytes != 0 ? format("slices of {0} bytes", body.traits.sliceBytes) : "whole values");
  }
  if (!element.argBlock.caches.empty()) {
    return format("a map that accumulates in shared memory: into copies of a container that fits{0}",
                  body.traits.element.isHeavy() ? ", and in global memory otherwise"
                                                : ", and the hot keys of a larger one");
  }
  if (isLarge) return "a map that moves its large elements through shared memory";
  if (body.traits.sharesWork)
    return "a map whose threads run four elements in lockstep, if there are enough, and share the tables' "
           "loads";
  if (body.traits.rank > 2) return "a map whose threads march through the planes";
  if (body.traits.element.isHeavy()) return "a map with one element a thread";
  if (!body.traits.gathers) return "a map in 16-byte accesses";
  return format("a map that gathers{0}{1}", lanes,
                body.hasProbe() ? ", in patches if it transposes or reads neighbouring rows" : "");
}

}  // namespace

std::vector<std::string> describeKernel(const BodyPlan& body) {
  const EntryPlan& element = *body.entries.front();
  const std::optional<StencilShape>& shape = body.job->stencil();
  std::vector<std::string> text =
      shape ? describeStencil(body, body.window(), shape->neighbour.size) : std::vector{nameOfKernel(body)};
  // Only a stencil that is applied to its own results cannot fuse.
  if (shape && body.job->pattern.fusion == Fusion::none)
    text.front() = describeSteps(body, shape->neighbour.size) + text.front();
  if (!element.walkedSerially.empty()) {
    text.push_back(format(
        "each thread reads its own stretch of {0} in a loop, so if those are long or unequal, loads "
        "lie far apart and the longest holds up the rest; make the terms with a map, and sum them with "
        "reduceSegments, or with reduceRows if the stretches are the rows of a matrix",
        element.walkedSerially));
  }
  if (body.traits.sliceBytes == 0 && largestValue(body) > skel::detail::quickSharedBytes) {
    text.push_back(
        format("few values of {0} bytes fit a multiprocessor; make them the rows of a Matrix, or accumulate "
               "into a captured container",
               largestValue(body)));
  }
  if (!element.sums.empty() && !element.argBlock.caches.empty())
    text.emplace_back(
        "beside sums, accumulations into a container go straight to global memory; if many meet in one "
        "element, give them a forEach of their own");
  text.front().insert(0, "its GPU kernel is ");
  for (std::string& sentence : llvm::drop_begin(text)) sentence.insert(0, "slow on a GPU: ");
  return text;
}

}  // namespace skelc
