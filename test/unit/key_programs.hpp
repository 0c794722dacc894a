// Short ways to call hand-written sorts and keyed Programs.
#pragma once

#include "programs.hpp"

namespace skel::test {

void sortNumbers(std::size_t count, detail::Operand input, detail::Operand output);
/// The same by a comparison of the remainders modulo 8.
void sortByRemainder(std::size_t count, detail::Operand input, detail::Operand output);
void sortByRemainder(std::size_t count, detail::Operand keys, detail::Operand values,
                     detail::Operand sortedKeys, detail::Operand sortedValues);

/// A run starts at every multiple of this.
constexpr std::size_t runLength = 300;
/// Puts the first index and the composition of each run into the empty containers.
void composeRuns(std::size_t count, detail::Operand input, Vector<Number>& starts, Vector<Number>& totals);
/// Puts the composition of each run, after a start value of zero, into the empty container.
void composeSegments(std::size_t count, detail::Operand input, Vector<Number>& totals);
void composePrefixesOfRuns(std::size_t count, detail::Operand input, detail::Operand output);

}  // namespace skel::test
