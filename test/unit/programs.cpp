#include "programs.hpp"

#include <skel/cpu/kernels.hpp>

#ifdef SKEL_TEST_FAKE_CUDA
#include "../support/fake_cuda.hpp"
#endif

#include <algorithm>
#include <array>

namespace skel::test {
namespace {

using namespace detail;

struct AddCaptured {
  using Operands = TypeList<Read<Number>, Write<Number>>;
  using Accumulator = void;
  static constexpr Traits traits{.imageSize = 8, .imageAlign = 8};
  static void element(const Context& context, const Number* x, Number* y) {
    *y = *x + cpu::load<Number>(context.image, 0);
  }
};

struct AddChecked : AddCaptured {
  static constexpr Traits traits{
      .imageSize = 16, .imageAlign = 512, .imageInMemory = true, .heavyElement = true, .mayFail = true};
  static void element(const Context& context, const Number* x, Number* y) {
    if (*x == forbidden) *context.failure = 2;
    *y = *x + *cpu::load<const Number*>(context.image, 1);
  }
};

struct AddIndices {
  using Operands = TypeList<Index, Update<Number>>;
  using Accumulator = void;
  static constexpr Traits traits{};
  static void element(const Context& /*context*/, const Number* index, Number* x) { *x += *index; }
};

struct AddPairs {
  using Operands = TypeList<Read<Number>, Read<Number>, Write<Number>>;
  using Accumulator = void;
  static constexpr Traits traits{};
  static void element(const Context& /*context*/, const Number* x, const Number* y, Number* z) {
    *z = *x + *y;
  }
};

template <Pattern How, bool HasInit> struct Compose {
  using Operands = TypeList<Read<Number>>;
  using Accumulator = Number;
  static constexpr Traits traits{.pattern = How,
                                 .imageSize = HasInit ? 16 : 0,
                                 .imageAlign = 8,
                                 .hasInit = HasInit,
                                 .initOffset = 8,
                                 .heavyCombine = HasInit};
  static void element(const Context& /*context*/, const Number* x, Number* term) { *term = *x; }
  static void combine(const Context& /*context*/, const Number* left, const Number* right, Number* result) {
    *result = compose(*left, *right);
  }
};

struct IncrementAndCompose : Compose<Pattern::reduce, false> {
  using Operands = TypeList<Read<Number>, Write<Number>>;
  static constexpr Traits traits{.pattern = Pattern::reduce, .heavyElement = true};
  static void element(const Context& /*context*/, const Number* x, Number* y, Number* term) {
    *term = *y = *x + 1;
  }
};

struct KeepOdd {
  using Operands = TypeList<Read<Number>>;
  using Accumulator = std::uint64_t;
  using Kept = Number;
  static constexpr Traits traits{.pattern = Pattern::filter};
  static void element(const Context& /*context*/, const Number* x, Number* kept, std::uint8_t* passes) {
    *kept = *x;
    *passes = *x % 2;
  }
};

struct AddPrevious {
  using Operands = TypeList<Index, Write<Number>>;
  using Accumulator = void;
  static constexpr Traits traits{.imageSize = 8, .imageAlign = 8, .heavyElement = true};
  static void element(const Context& context, const Number* index, Number* y) {
    const auto* const x = cpu::load<const Number*>(context.image, 0);
    *y = x[*index] + (*index == 0 ? 0 : x[*index - 1]);
  }
};

/// Its image is the end of the sums. It claims a check, so the call waits for it as for a real scatter.
struct AccumulateReversed {
  using Operands = TypeList<Index, Read<Number>>;
  using Accumulator = void;
  static constexpr Traits traits{.imageSize = 8, .imageAlign = 8, .heavyElement = true, .mayFail = true};
  static void element(const Context& context, const Number* index, const Number* x) {
    *(cpu::load<Number*>(context.image, 0) - 1 - *index) += *x;
  }
};

struct MergeSums {
  using Operands = TypeList<Update<Number>, Read<Number>, Read<Number>>;
  using Accumulator = void;
  static constexpr Traits traits{.imageSize = sizeof(MergeStep), .heavyElement = true};
  static void element(const Context& context, Number* ours, const Number* theirs,
                      const Number* /*original*/) {
    *ours = cpu::load<MergeStep>(context.image, 0) == MergeStep::reset ? 0 : *ours + *theirs;
  }
};

#ifdef SKEL_TEST_FAKE_CUDA
/// A Step with copies of all that it points to on the host.
struct Parameter {
  Step step;
  const Program* program;
  std::array<void*, 3> operands;
  std::array<std::byte, 16> image;
  void* scratch;
  std::size_t scratchBytes;
};

std::vector<fake_cuda::Touch> touchesOf(const void* erased) {
  const auto& [step, program, operands, image, scratch, scratchBytes] =
      *static_cast<const Parameter*>(erased);
  const std::size_t elements = step.count * sizeof(Number);
  const std::size_t totals = (((step.count - 1) >> step.chunkShift) + 1) * sizeof(Number);
  std::vector<fake_cuda::Touch> touches{{scratch, scratchBytes, true},
                                        {step.failure, 4, true},
                                        {step.done, 4, true},
                                        {step.kept, elements, true}};
  if (program->traits.imageInMemory) touches.push_back({step.image, program->traits.imageSize, false});
  if (step.kind == StepKind::reduceTotals || step.kind == StepKind::prefixTotals) {
    touches.push_back({step.totals, elements, step.kind == StepKind::prefixTotals});
  } else {
    touches.push_back({step.totals, totals, false});
    for (std::size_t k = 0; k < program->accesses.size(); ++k) {
      touches.push_back({operands[k], elements, program->accesses[k] != Access::read});
    }
  }
  const std::size_t results = step.kind == StepKind::chunkTotals ? totals : sizeof(Number);
  touches.push_back({step.out, step.kind == StepKind::scan ? elements : results, true});
  std::erase_if(touches, [](const fake_cuda::Touch& touch) { return touch.address == nullptr; });
  return touches;
}

void runParameter(const void* erased) {
  const auto& parameter = *static_cast<const Parameter*>(erased);
  Step step = parameter.step;
  step.operands = parameter.operands.data();
  if (!parameter.program->traits.imageInMemory) step.image = parameter.image.data();
  parameter.program->host(step);
  if (step.done != nullptr) std::atomic_ref(*step.done).store(step.ticket);
}

constexpr fake_cuda::Kernel kernel{sizeof(Parameter), touchesOf, runParameter};

void launch(const Program& program, const Step& step, GpuQueue& queue) {
  Parameter parameter{step, &program, {}, {}, nullptr, gpuDemands.scratchBytes};
  std::copy_n(step.operands, program.accesses.size(), parameter.operands.begin());
  if (!program.traits.imageInMemory)
    std::copy_n(step.image, program.traits.imageSize, parameter.image.begin());
  if (parameter.scratchBytes != 0) parameter.scratch = queue.scratch(parameter.scratchBytes);
  queue.launch({&kernel, &parameter, 1, 1, gpuDemands.sharedBytes, gpuDemands.startsEarly});
}
#endif

template <class List> constexpr std::nullptr_t accessesOf = nullptr;
template <class... Operands>
constexpr std::array accessesOf<TypeList<Operands...>>{Operands::access...};

constexpr std::array<Relocation, 1> pointerToAddend{{{.slot = 8, .target = 0}}};
constexpr std::array<const char*, 2> failures{"other.hpp:1: unused", "check.hpp:3: assertion failed"};

template <class Body> const Program& programOf() {
  static constexpr Program program = [] {
    Program made{
        .traits = Body::traits, .accumulatorSize = sizeof(Number), .accumulatorAlign = alignof(Number)};
    if (std::is_base_of_v<AddCaptured, Body>) {
      made.capture = [](const void* const* functions, std::byte* image) {
        std::memcpy(image, functions[0], sizeof(Number));
      };
    }
    if (Body::traits.imageInMemory) made.relocations = pointerToAddend;
    made.failures = failures;
    made.accesses = accessesOf<typename Body::Operands>;
    made.host = runOnHost<Body>;
#ifdef SKEL_TEST_FAKE_CUDA
    made.gpu = [](const Step& step, GpuQueue& queue) { launch(programOf<Body>(), step, queue); };
#endif
    return made;
  }();
  return program;
}

}  // namespace

const Program addCaptured = programOf<AddCaptured>();
const Program addChecked = programOf<AddChecked>();

Numbers sample(std::size_t count) {
  Numbers numbers(count);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = (i + 1) * 0x9E3779B97F4A7C15 | Number{1} << 32;
  return numbers;
}

void call(const Program& program, std::size_t count, std::initializer_list<Operand> operands,
          const Number* captured, const Number* init, Number* result) {
  const void* const functions = captured;
  run({callSite, &program, count, operands, &functions, init, result});
}

void add(Number addend, std::size_t count, Operand input, Operand output) {
  call(addCaptured, count, {input, output}, &addend);
}

void addIndices(std::size_t count, Operand numbers) {
  numbers.access = Access::update;
  call(programOf<AddIndices>(), count, {Operand{}, numbers});
}

void addPairs(std::size_t count, Operand left, Operand right, Operand output) {
  call(programOf<AddPairs>(), count, {left, right, output});
}

Number composeAll(std::size_t count, Operand input) {
  Number result = 0;
  call(programOf<Compose<Pattern::reduce, false>>(), count, {input}, nullptr, nullptr, &result);
  return result;
}

Number composeAll(std::size_t count, Operand input, Number init) {
  Number result = 0;
  call(programOf<Compose<Pattern::reduce, true>>(), count, {input}, nullptr, &init, &result);
  return result;
}

void composePrefixes(std::size_t count, Operand input, Operand output) {
  call(programOf<Compose<Pattern::inclusiveScan, false>>(), count, {input, output});
}

void composeExclusivePrefixes(std::size_t count, Operand input, Number init, Operand output) {
  call(programOf<Compose<Pattern::exclusiveScan, true>>(), count, {input, output}, nullptr, &init);
}

Number incrementAndCompose(std::size_t count, Vector<Number>& numbers) {
  Number result = 0;
  call(programOf<IncrementAndCompose>(), count, {in(numbers), out(numbers)}, nullptr, nullptr, &result);
  return result;
}

void keepOdd(std::size_t count, Operand input, Vector<Number>& kept) {
  run({.where = callSite,
       .program = &programOf<KeepOdd>(),
       .count = count,
       .operands = {&input, 1},
       .kept = &storageOf(kept)});
}

void addPrevious(std::size_t count, Operand input, Extent extent, Operand output) {
  const Operand operands[] = {{}, output};
  const Binding binding{.elements = input, .count = count, .extent = extent, .beginSlot = 0};
  run({.where = callSite,
       .program = &programOf<AddPrevious>(),
       .count = count,
       .operands = operands,
       .bindings = {&binding, 1}});
}

void accumulateReversed(std::size_t count, Operand input, Operand sums) {
  sums.access = Access::update;
  const Operand operands[] = {{}, input};
  Binding binding{.elements = sums, .count = count, .merge = &programOf<MergeSums>()};
  binding.endSlots[0] = 0;
  run({.where = callSite,
       .program = &programOf<AccumulateReversed>(),
       .count = count,
       .operands = operands,
       .bindings = {&binding, 1}});
}

}  // namespace skel::test
