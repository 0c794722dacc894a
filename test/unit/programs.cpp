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
  std::vector<fake_cuda::Touch> touches{
      {scratch, scratchBytes, true}, {step.failure, 4, true}, {step.done, 4, true}};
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

}  // namespace skel::test
