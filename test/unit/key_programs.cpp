#include "key_programs.hpp"

#include "program_of.hpp"

#include <skel/detail/patterns/keyed/host_kernel.hpp>
#include <skel/detail/patterns/sort/host_kernel.hpp>

namespace skel::test {
namespace {

template <class Kind> struct Sorting {
  using Pattern = Kind;
  using Operands = TypeList<Read<Number>>;
  using Accumulator = void;
  static constexpr Traits traits{.argBlockSize = sizeof(SortOrder), .uniformSize = sizeof(SortOrder)};
  static void less(const Context& /*context*/, const Number* a, const Number* b, std::uint8_t* isLess) {
    *isLess = *a % 8 < *b % 8 ? 1 : 0;
  }
};

struct ComposeRuns {
  using Pattern = patterns::ReduceRuns;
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
};

template <class Pattern> void sortAs(SortOrder order, std::size_t count, Operand input, Operand output) {
  const Operand operands[] = {input, output};
  run({.where = callSite,
       .program = &programOf<Sorting<Pattern>>(),
       .count = count,
       .operands = operands,
       .uniform = &order});
}

}  // namespace

void sortNumbers(std::size_t count, Operand input, Operand output) {
  sortAs<patterns::SortNumbers>({64}, count, input, output);
}

void sortByRemainder(std::size_t count, Operand input, Operand output) {
  sortAs<patterns::Sort>({}, count, input, output);
}

void composeRuns(std::size_t count, Operand input, Vector<Number>& totals) {
  const Operand operands[] = {{}, input};
  const Runs<Number> runs{nullptr, count, {}};
  Storage* const kept[] = {&storageOf(totals)};
  run({.where = callSite,
       .program = &programOf<ComposeRuns>(),
       .count = count,
       .operands = operands,
       .uniform = &runs,
       .kept = kept});
}

}  // namespace skel::test
