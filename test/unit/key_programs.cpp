#include "key_programs.hpp"

#include "program_of.hpp"

#include <skel/detail/patterns/keyed/host_kernel.hpp>
#include <skel/detail/patterns/sort/host_kernel.hpp>

namespace skel::test {
namespace {

template <class Kind, class... Values> struct Sorting {
  using Pattern = Kind;
  using Operands = TypeList<Read<Number>, Read<Values>...>;
  using Accumulator = void;
  static constexpr Traits traits{.argBlockSize = sizeof(SortOrder), .uniformSize = sizeof(SortOrder)};
  static void less(const Context& /*context*/, const Number* a, const Number* b, std::uint8_t* isLess) {
    *isLess = *a % 8 < *b % 8 ? 1 : 0;
  }
};

template <class Kind> struct ComposeRuns {
  using Pattern = Kind;
  using Operands = TypeList<Index, Read<Number>>;
  using Accumulator = Number;
  static constexpr Traits traits{
      .argBlockSize = sizeof(Runs<Number>), .argBlockAlign = 8, .uniformSize = sizeof(Runs<Number>)};
  static void element(const Context& /*context*/, const Number* /*index*/, const Number* x, Number* term) {
    *term = *x;
  }
  static void combine(const Context& /*context*/, const Number* left, const Number* right, Number* result) {
    *result = compose(*left, *right);
  }
  static void starts(const Context& /*context*/, const Number* index, std::uint8_t* result) {
    *result = *index % runLength == 0 ? 1 : 0;
  }
  static void label(const Context& /*context*/, const Number* index, Number* result) { *result = *index; }
};

template <class Body> void sortAs(SortOrder order, std::size_t count,
                                  std::initializer_list<Operand> operands) {
  run({.where = callSite,
       .program = &programOf<Body>(),
       .count = count,
       .operands = operands,
       .uniform = &order});
}

template <class Pattern> void composeRunsAs(std::size_t count, std::initializer_list<Operand> operands,
                                            std::initializer_list<Storage*> kept = {}) {
  const Runs<Number> runs{nullptr, count, {}};
  run({.where = callSite,
       .program = &programOf<ComposeRuns<Pattern>>(),
       .count = count,
       .operands = operands,
       .uniform = &runs,
       .kept = kept});
}

}  // namespace

void sortNumbers(std::size_t count, Operand input, Operand output) {
  sortAs<Sorting<patterns::SortNumbers>>({64}, count, {input, output});
}

void sortByRemainder(std::size_t count, Operand input, Operand output) {
  sortAs<Sorting<patterns::Sort>>({}, count, {input, output});
}

void sortByRemainder(std::size_t count, Operand keys, Operand values, Operand sortedKeys,
                     Operand sortedValues) {
  sortAs<Sorting<patterns::Sort, Number>>({}, count, {keys, values, sortedKeys, sortedValues});
}

void composeRuns(std::size_t count, Operand input, Vector<Number>& starts, Vector<Number>& totals) {
  composeRunsAs<patterns::ReduceByKey>(count, {{}, input}, {&storageOf(totals), &storageOf(starts)});
}

void composeSegments(std::size_t count, Operand input, Vector<Number>& totals) {
  composeRunsAs<patterns::ReduceSegments>(count, {{}, input}, {&storageOf(totals)});
}

void composePrefixesOfRuns(std::size_t count, Operand input, Operand output) {
  composeRunsAs<patterns::ScanRuns>(count, {{}, input, output});
}

}  // namespace skel::test
