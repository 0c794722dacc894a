// Makes a Program of a hand-written Body. On a fake GPU it runs its host kernel when the stream gets to it.
#pragma once

#include "programs.hpp"

#include <skel/detail/contract/sorting.hpp>
#include <skel/detail/translated/host_kernels.hpp>

#ifdef SKEL_TEST_FAKE_CUDA
#include "../support/fake_cuda.hpp"
#include "plan/plan.hpp"
#endif

#include <algorithm>
#include <array>

namespace skel::test {

using namespace detail;  // NOLINT(google-build-using-namespace): every Body is written in its words.

/// What a Body's `boundElements` says that a step touches in its bound containers.
struct Reached {
  std::array<std::span<const Number>, 2> read = {};
  std::span<Number> written = {};
};

#ifdef SKEL_TEST_FAKE_CUDA
/// A Step with copies of all that it points to on the host.
struct Parameter {
  Step step;
  const Program* program;
  std::array<void*, 4> operands;
  std::array<void*, 2> kept;
  SortStep sort;
  std::array<std::byte, 64> argBlock;
  void* scratch;
  std::size_t scratchBytes;
  Reached bound;
};

/// A kernel takes the time of what it touches, so a search names only the ends of its run. A sort touches its
/// keys 15 times, as CUB takes that long for 32-bit keys on an H100.
inline std::vector<fake_cuda::Touch> touchesOfSort(const Step& step, const SortStep& sort) {
  const std::size_t bytes = step.count * sizeof(Number);
  if (step.kind == StepKind::merge) return {{sort.from.keys, bytes, false}, {sort.to.keys, bytes, true}};
  if (step.kind == StepKind::sort) {
    std::vector<fake_cuda::Touch> touches(2, {sort.from.keys, bytes, false});
    touches.insert(touches.end(), 10, {sort.spare.keys, bytes, true});
    touches.insert(touches.end(), 3, {sort.to.keys, bytes, true});
    return touches;
  }
  const bool samples = step.kind == StepKind::sample;
  return {{sort.from.keys, sizeof(Number), false},
          {sort.from.keys + (sort.length - 1) * sizeof(Number), sizeof(Number), false},
          {sort.pivots, bytes, samples},
          {sort.positions, bytes, !samples}};
}

inline std::vector<fake_cuda::Touch> touchesOf(const void* erased) {
  const auto& [step, program, operands, kept, sort, argBlock, scratch, scratchBytes, bound] =
      *static_cast<const Parameter*>(erased);
  if (program->schedule == ScheduleKind::sort) return touchesOfSort(step, sort);
  const std::size_t elements = step.count * sizeof(Number);
  const std::size_t totals = (((step.count - 1) >> step.chunkShift) + 1) * program->accumulatorSize;
  std::vector<fake_cuda::Touch> touches{{scratch, scratchBytes, true},
                                        {step.failure, 4, true},
                                        {step.done, 4, true},
                                        {bound.written.data(), bound.written.size_bytes(), true}};
  for (void* const output : kept) touches.push_back({output, elements, true});
  for (const auto read : bound.read) touches.push_back({read.data(), read.size_bytes(), false});
  if (program->traits.argBlockInMemory)
    touches.push_back({step.argBlock, program->traits.argBlockSize, false});
  if (step.kind == StepKind::reduceTotals || step.kind == StepKind::prefixTotals) {
    touches.push_back(
        {step.totals, step.count * program->accumulatorSize, step.kind == StepKind::prefixTotals});
  } else {
    touches.push_back({step.totals, totals, false});
    for (std::size_t k = 0; k < program->accesses.size(); ++k) {
      if (reads(program->accesses[k])) touches.push_back({operands[k], elements, false});
      // A scan writes through `out`, and only in its last step.
      if (writes(program->accesses[k]) && program->schedule != ScheduleKind::scan)
        touches.push_back({operands[k], elements, true});
    }
  }
  const std::size_t results = step.kind == StepKind::chunkTotals ? totals : sizeof(Number);
  touches.push_back({step.out, step.kind == StepKind::scan ? elements : results, true});
  std::erase_if(touches, [](const fake_cuda::Touch& touch) { return touch.address == nullptr; });
  return touches;
}

inline void runParameter(const void* erased) {
  const auto& parameter = *static_cast<const Parameter*>(erased);
  Step step = parameter.step;
  step.operands = parameter.operands.data();
  step.kept = parameter.kept.data();
  step.sort = &parameter.sort;
  step.uniform = parameter.argBlock.data();
  if (!parameter.program->traits.argBlockInMemory) step.argBlock = parameter.argBlock.data();
  parameter.program->host(step);
  if (step.done != nullptr) std::atomic_ref(*step.done).store(step.ticket);
}

inline constexpr fake_cuda::Kernel kernel{sizeof(Parameter), touchesOf, runParameter};

template <class Body> void launch(const Program& program, const Step& step, GpuQueue& queue) {
  Parameter parameter{step,
                      &program,
                      {},
                      {},
                      step.sort != nullptr ? *step.sort : SortStep{},
                      {},
                      nullptr,
                      gpuDemands.scratchBytes,
                      {}};
  if constexpr (requires { Body::boundElements(step); }) parameter.bound = Body::boundElements(step);
  std::copy_n(step.operands, program.accesses.size(), parameter.operands.begin());
  std::copy_n(step.kept, step.keptCount, parameter.kept.begin());
  if (!program.traits.argBlockInMemory)
    std::copy_n(step.argBlock, program.traits.argBlockSize, parameter.argBlock.begin());
  if (parameter.scratchBytes != 0) parameter.scratch = queue.scratch(parameter.scratchBytes);
  queue.launch({&kernel, &parameter, 1, 1, gpuDemands.sharedBytes, gpuDemands.startsEarly});
}
#endif

template <class List> constexpr std::nullptr_t accessesOf = nullptr;
template <class... Operands>
constexpr std::array accessesOf<TypeList<Operands...>>{Operands::access...};

inline constexpr std::array<Relocation, 1> pointerToAddend{{{.pointer = 8, .target = 0}}};
inline constexpr std::array<const char*, 2> failures{"other.hpp:1: unused", "check.hpp:3: assertion failed"};

template <class Body> const Program& programOf() {
  static constexpr Program program = [] {
    Program made{.traits = Body::traits,
                 .accumulatorSize = std::max(sizeof(TotalOf<Body>), sizeof(Number)),
                 .accumulatorAlign = alignof(Number)};
    made.schedule = scheduleOf<Body>;
    if constexpr (requires { Body::capture; }) made.capture = Body::capture;
    if (Body::traits.argBlockInMemory) made.relocations = pointerToAddend;
    made.failures = failures;
    made.accesses = accessesOf<typename Body::Operands>;
    made.host = runOnHost<Body>;
#ifdef SKEL_TEST_FAKE_CUDA
    made.gpu = [](const Step& step, GpuQueue& queue) { launch<Body>(programOf<Body>(), step, queue); };
#endif
    return made;
  }();
  return program;
}

}  // namespace skel::test
