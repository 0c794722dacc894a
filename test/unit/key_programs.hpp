// Short ways to call hand-written sorts and keyed Programs.
#pragma once

#include "programs.hpp"

namespace skel::test {

void sortNumbers(std::size_t count, detail::Operand input, detail::Operand output);
/// The same by a comparison of the remainders modulo 8.
void sortByRemainder(std::size_t count, detail::Operand input, detail::Operand output);

/// A run of `composeRuns` starts at every multiple of this.
constexpr std::size_t runLength = 300;
/// Puts the composition of each run into the empty `totals`.
void composeRuns(std::size_t count, detail::Operand input, Vector<Number>& totals);

}  // namespace skel::test
