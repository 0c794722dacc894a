// Hand-written Programs, and short ways to call them.
#pragma once

#include <skel/detail/contract/call.hpp>
#include <skel/vector.hpp>

#include <vector>

namespace skel::test {

using Number = std::uint64_t;
using Numbers = std::vector<Number>;

/// Composes maps x -> a * x + b, packed as two 32-bit halves. Associative, but not commutative.
constexpr Number compose(Number first, Number second) {
  const Number a = (first >> 32) * (second >> 32);
  const Number b = static_cast<std::uint32_t>(first) * (second >> 32) + second;
  return a << 32 | static_cast<std::uint32_t>(b);
}

/// `count` maps that lose nothing when composed, so that every one of them shows in the result.
Numbers sample(std::size_t count);

template <class T> detail::Operand operand(detail::Access access, const Vector<T>& vector,
                                           std::size_t first) {
  return {access, sizeof(T), alignof(T), &detail::storageOf(vector), first, nullptr};
}
template <class T> detail::Operand in(const Vector<T>& vector, std::size_t first = 0) {
  return operand(detail::Access::read, vector, first);
}
template <class T> detail::Operand out(Vector<T>& vector, std::size_t first = 0) {
  return operand(detail::Access::write, vector, first);
}
inline detail::Operand in(const Number* host) {
  return {detail::Access::read, sizeof(Number), alignof(Number), nullptr, 0, const_cast<Number*>(host)};
}
inline detail::Operand out(Number* host) {
  return {detail::Access::write, sizeof(Number), alignof(Number), nullptr, 0, host};
}

/// Where every call here claims to stand.
constexpr detail::Where callSite{"app.cpp", 7};

void call(const detail::Program& program, std::size_t count, std::initializer_list<detail::Operand> operands,
          const Number* captured = nullptr, const Number* init = nullptr, Number* result = nullptr);

/// Maps from one Number to another, which add the captured one.
extern const detail::Program addCaptured;
/// The same, reading it through a pointer in an argument block in memory. Fails on `forbidden`. Heavy.
extern const detail::Program addChecked;
/// A Binding::merge that adds.
const detail::Program& mergeSums();
constexpr Number forbidden = 666;

void add(Number addend, std::size_t count, detail::Operand input, detail::Operand output);
/// Adds each element's index to it, in place.
void addIndices(std::size_t count, detail::Operand numbers);
void addPairs(std::size_t count, detail::Operand left, detail::Operand right, detail::Operand output);
Number composeAll(std::size_t count, detail::Operand input);
/// The same from a start value, and heavy.
Number composeAll(std::size_t count, detail::Operand input, Number init);
/// The same as the first, into a container of one element, as for a Scalar.
void composeInto(std::size_t count, detail::Operand input, Vector<Number>& total);
void composePrefixes(std::size_t count, detail::Operand input, detail::Operand output);
void composeExclusivePrefixes(std::size_t count, detail::Operand input, Number init, detail::Operand output);
/// A fused call: adds one to each number in place, and composes the results.
Number incrementAndCompose(std::size_t count, Vector<Number>& numbers);
/// Puts the odd numbers into the empty `kept`.
void keepOdd(std::size_t count, detail::Operand input, Vector<Number>& kept);
/// Adds to each number the one before it, if any. `input` is bound with `extent`.
void addPrevious(std::size_t count, detail::Operand input, detail::Extent extent, detail::Operand output);
/// Adds number `i` to element `count - 1 - i` of `sums`, which is bound whole and merged.
void accumulateReversed(std::size_t count, detail::Operand input, detail::Operand sums);

/// What the kernels ask of a fake GPU besides launching.
struct GpuDemands {
  std::size_t scratchBytes = 0;
  std::uint32_t sharedBytes = 0;
  bool startsEarly = false;
};
inline GpuDemands gpuDemands;

}  // namespace skel::test
