// What the patterns' meanings share: the sequential forms of entries, and their operands.
#pragma once

#include <skel/detail/contract/tree.hpp>
#include <skel/detail/front/associativity.hpp>
#include <skel/detail/front/checks.hpp>
#include <skel/detail/front/execute.hpp>

#include <cstring>

namespace skel::detail {

inline constexpr Identity identity;

template <class T> T* pointerTo(T&& element) { return __builtin_addressof(element); }
template <class T> T* pointerTo(T& element) { return __builtin_addressof(element); }

/// A function from an index to that element's result.
template <class Element, class Result, class F, class G, class... Views>
auto termsOf(F& f, const Uniform<G>& uniform, const Views&... inputs) {
  return [&f, &uniform, ... elements = inputs.onHost()](std::size_t i) {
    Fresh<Result> term;
    Element::call(f, &uniform, detail::pointerTo(elements[i])..., &term);
    return Result(term.value());
  };
}

template <class A, class Op> auto operatorOf(Op& op) {
  return [&op](const A& left, const A& right) { return A(op(left, right)); };
}

/// Does nothing unless the file was translated with --check.
template <class Site, class Element, class A, class F, class Op, class... Views>
void checkOperatorOnSamples([[maybe_unused]] Where where, [[maybe_unused]] F& f, [[maybe_unused]] Op& op,
                            [[maybe_unused]] const Views&... inputs) {
#ifdef SKEL_CHECKED
  const Shape shape = detail::commonShape(where, inputs...);
  const auto grid = detail::gridOf(shape, inputs...);
  runSequentially(where, [&](int /*first*/) {
    detail::checkAssociative(where, shape.count, detail::termsOf<Element, A>(f, grid, inputs...),
                             detail::operatorOf<A>(op), [](std::size_t /*i*/) { return false; });
  });
#endif
}

/// Fills `out` only after `produce` has finished, as it may be an input or a capture.
template <class Out, class Produce> void writeAfterReading(const Out& out, Produce produce) {
  using T = typename Out::Value;
  Vector<T> results = uninitialized<T>(out.shape.count);
  produce([target = results.data()](std::size_t i, const T& value) {
    ::new (static_cast<void*>(target + i)) T(value);
  });
  std::memcpy(static_cast<void*>(out.onHost()), static_cast<const void*>(results.data()),
              out.shape.count * sizeof(T));
}

template <class Out> Operand outputOperand(const Out& out) {
  static_assert(!std::is_const_v<typename Out::Parameter>, "skel::into needs something that can be written");
  Operand operand = out.operand();
  operand.access = Access::write;
  return operand;
}

/// An input that a job reads through the pointer at `offset` of its Uniform.
template <class View> Binding bindingOf(const View& input, std::size_t offset, Extent extent) {
  static_assert(isStored<View>, "this skeleton needs stored elements; make them with skel::map first");
  return {.elements = input.operand(), .count = input.shape.count, .extent = extent, .beginAt = offset};
}

/// Runs an entry that makes one element of `out` each. `onHost` points the Uniform at host memory.
template <class Site, class Pattern, class Element, class F, class G, class OnHost, class Out, class... Views>
void produceInto(Where where, F& f, Uniform<G> uniform, std::span<const Binding> bindings, OnHost onHost,
                 const Out& out, const Views&... inputs) {
  if (out.shape.count == 0) return executeNothing<Site>();
  Operand operands[] = {inputs.operand()..., detail::outputOperand(out)};
  execute<Site, Job<Pattern, false, Element>>(
      std::tie(f), {.where = where, .count = out.shape.count, .uniform = &uniform, .bindings = bindings},
      operands, [&](auto first) {
        onHost(uniform.value);
        detail::writeAfterReading(out, [&](auto store) {
          const auto term = detail::termsOf<Element, typename Out::Value>(f, uniform, inputs...);
          for (std::size_t i = first; i < out.shape.count; ++i) store(i, term(i));
        });
      });
}

template <class A, class Init> std::optional<A> startValue(const Init& init) {
  if constexpr (std::is_same_v<Init, NoInit>) {
    return std::nullopt;
  } else {
    return std::optional<A>(std::in_place, static_cast<A>(init));
  }
}

}  // namespace skel::detail
