#include "programs.hpp"

#include "program_of.hpp"

#include <skel/detail/patterns/filter/host_kernel.hpp>
#include <skel/detail/patterns/scan/host_kernel.hpp>

#include <algorithm>
#include <array>

namespace skel::test {
namespace {

struct AddCaptured {
  using Pattern = patterns::Map;
  using Operands = TypeList<Read<Number>, Write<Number>>;
  using Accumulator = void;
  static constexpr Traits traits{.argBlockSize = 8, .argBlockAlign = 8};
  static void capture(const void* const* functions, std::byte* argBlock) {
    std::memcpy(argBlock, functions[0], sizeof(Number));
  }
  static void element(const Context& context, const Number* x, Number* y) {
    *y = *x + cpu::load<Number>(context.argBlock, 0);
  }
};

struct AddChecked : AddCaptured {
  static constexpr Traits traits{.argBlockSize = 16,
                                 .argBlockAlign = 512,
                                 .argBlockInMemory = true,
                                 .heavyElement = true,
                                 .mayFail = true};
  /// The pointer travels too, since one that is null stays so.
  static void capture(const void* const* functions, std::byte* argBlock) {
    AddCaptured::capture(functions, argBlock);
    std::memcpy(argBlock + pointerToAddend[0].pointer, static_cast<const void*>(functions), sizeof(void*));
  }
  static void element(const Context& context, const Number* x, Number* y) {
    if (*x == forbidden) *context.failure = 2;
    *y = *x + *cpu::load<const Number*>(context.argBlock, 1);
  }
};

struct AddIndices {
  using Pattern = patterns::Map;
  using Operands = TypeList<Index, Update<Number>>;
  using Accumulator = void;
  static constexpr Traits traits{};
  static void element(const Context& /*context*/, const Number* index, Number* x) { *x += *index; }
};

struct AddPairs {
  using Pattern = patterns::Map;
  using Operands = TypeList<Read<Number>, Read<Number>, Write<Number>>;
  using Accumulator = void;
  static constexpr Traits traits{};
  static void element(const Context& /*context*/, const Number* x, const Number* y, Number* z) {
    *z = *x + *y;
  }
};

template <class How, bool HasInit> struct Compose {
  using Pattern = How;
  using Operands = TypeList<Read<Number>>;
  using Accumulator = Number;
  static constexpr Traits traits{.argBlockSize = HasInit ? 16 : 0,
                                 .argBlockAlign = 8,
                                 .hasInit = HasInit,
                                 .initOffset = 8,
                                 .heavyCombine = HasInit};
  static void element(const Context& /*context*/, const Number* x, Number* term) { *term = *x; }
  static void combine(const Context& /*context*/, const Number* left, const Number* right, Number* result) {
    *result = compose(*left, *right);
  }
};

struct IncrementAndCompose : Compose<patterns::Reduce, false> {
  using Operands = TypeList<Read<Number>, Write<Number>>;
  static constexpr Traits traits{.heavyElement = true};
  static void element(const Context& /*context*/, const Number* x, Number* y, Number* term) {
    *term = *y = *x + 1;
  }
};

struct KeepOdd {
  using Pattern = patterns::Filter;
  using Operands = TypeList<Read<Number>>;
  using Accumulator = std::uint64_t;
  using Kept = Number;
  static constexpr Traits traits{};
  static void element(const Context& /*context*/, const Number* x, Number* kept, std::uint8_t* passes) {
    *kept = *x;
    *passes = *x % 2;
  }
};

struct AddPrevious {
  using Pattern = patterns::Map;
  using Operands = TypeList<Index, Write<Number>>;
  using Accumulator = void;
  static constexpr Traits traits{.argBlockSize = 8, .argBlockAlign = 8, .heavyElement = true};
  static void element(const Context& context, const Number* index, Number* y) {
    const auto* const x = cpu::load<const Number*>(context.argBlock, 0);
    *y = x[*index] + (*index == 0 ? 0 : x[*index - 1]);
  }
  static Reached boundElements(const Step& step) {
    const auto* const x = cpu::load<const Number*>(step.argBlock, 0);
    return {.read = {{{x + std::max<std::size_t>(step.first, 1) - 1, x + step.first + step.count}}}};
  }
};

/// Its argument block is the end of the sums. It claims a check, so the call waits for it as for a real
/// scatter.
struct AccumulateReversed {
  using Pattern = patterns::Map;
  using Operands = TypeList<Index, Read<Number>>;
  using Accumulator = void;
  static constexpr Traits traits{
      .argBlockSize = 8, .argBlockAlign = 8, .heavyElement = true, .mayFail = true};
  static void element(const Context& context, const Number* index, const Number* x) {
    *(cpu::load<Number*>(context.argBlock, 0) - 1 - *index) += *x;
  }
  static Reached boundElements(const Step& step) {
    return {.written = {cpu::load<Number*>(step.argBlock, 0) - step.first - step.count, step.count}};
  }
};

struct MergeSums {
  using Pattern = patterns::Map;
  using Operands = TypeList<Update<Number>, Read<Number>, Read<Number>>;
  using Accumulator = void;
  static constexpr Traits traits{.argBlockSize = sizeof(MergeStep), .heavyElement = true};
  static void element(const Context& context, Number* ours, const Number* theirs,
                      const Number* /*original*/) {
    *ours = cpu::load<MergeStep>(context.argBlock, 0) == MergeStep::reset ? 0 : *ours + *theirs;
  }
};

}  // namespace

const Program addCaptured = programOf<AddCaptured>();
const Program addChecked = programOf<AddChecked>();
const Program& mergeSums() { return programOf<MergeSums>(); }

Numbers sample(std::size_t count) {
  Numbers numbers(count);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = (i + 1) * 0x9E3779B97F4A7C15 | Number{1} << 32;
  return numbers;
}

void call(const Program& program, std::size_t count, std::initializer_list<Operand> operands,
          const Number* captured, const Number* init, Number* result) {
  const void* const functions = captured;
  run({.where = callSite,
       .program = &program,
       .count = count,
       .operands = operands,
       .functions = &functions,
       .init = init,
       .result = result});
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
  call(programOf<Compose<patterns::Reduce, false>>(), count, {input}, nullptr, nullptr, &result);
  return result;
}

void composeInto(std::size_t count, Operand input, Vector<Number>& total) {
  const ScalarResult result{out(total)};
  run({.where = callSite,
       .program = &programOf<Compose<patterns::Reduce, false>>(),
       .count = count,
       .operands = {&input, 1},
       .scalars = {&result, 1}});
}

Number composeAll(std::size_t count, Operand input, Number init) {
  Number result = 0;
  call(programOf<Compose<patterns::Reduce, true>>(), count, {input}, nullptr, &init, &result);
  return result;
}

void composePrefixes(std::size_t count, Operand input, Operand output) {
  call(programOf<Compose<patterns::InclusiveScan, false>>(), count, {input, output});
}

void composeExclusivePrefixes(std::size_t count, Operand input, Number init, Operand output) {
  call(programOf<Compose<patterns::ExclusiveScan, true>>(), count, {input, output}, nullptr, &init);
}

Number incrementAndCompose(std::size_t count, Vector<Number>& numbers) {
  Number result = 0;
  call(programOf<IncrementAndCompose>(), count, {in(numbers), out(numbers)}, nullptr, nullptr, &result);
  return result;
}

void keepOdd(std::size_t count, Operand input, Vector<Number>& kept) {
  Storage* const storages[] = {&storageOf(kept)};
  run({.where = callSite,
       .program = &programOf<KeepOdd>(),
       .count = count,
       .operands = {&input, 1},
       .kept = storages});
}

void addPrevious(std::size_t count, Operand input, Extent extent, Operand output) {
  const Operand operands[] = {{}, output};
  const Binding binding{.elements = input, .count = count, .extent = extent, .beginAt = 0};
  run({.where = callSite,
       .program = &programOf<AddPrevious>(),
       .count = count,
       .operands = operands,
       .bindings = {&binding, 1}});
}

void accumulateReversed(std::size_t count, Operand input, Operand sums) {
  sums.access = Access::update;
  const Operand operands[] = {{}, input};
  Binding binding{.elements = sums, .count = count, .merge = &mergeSums()};
  binding.endsAt[0] = 0;
  run({.where = callSite,
       .program = &programOf<AccumulateReversed>(),
       .count = count,
       .operands = operands,
       .bindings = {&binding, 1}});
}

}  // namespace skel::test
