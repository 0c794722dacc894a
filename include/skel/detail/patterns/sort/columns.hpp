// The one job of every sort: keys, and any values with them, from an input to an output each.
#pragma once

#include <skel/detail/patterns/map/meaning.hpp>
#include <skel/detail/patterns/sort/descriptor.hpp>
#include <skel/detail/patterns/sort/sequential.hpp>

#include <functional>

namespace skel::detail {

/// Stands in for the comparison of a call that gives none.
struct Less {
  template <class T> auto operator()(const T& a, const T& b) const -> decltype(a < b) { return a < b; }
};
inline constexpr Less ascending;

template <class T>
concept RadixKey =
    std::is_arithmetic_v<T> &&
    (std::is_integral_v<T> || std::is_same_v<T, float> || std::is_same_v<T, double>) && sizeof(T) <= 8;

template <class F, class... Known> inline constexpr bool isOneOf =
    (... || std::is_same_v<std::remove_const_t<F>, Known>);
template <class F, class Key> inline constexpr bool isLess =
    isOneOf<F, Less, std::less<>, std::less<Key>, std::ranges::less>;
template <class F, class Key> inline constexpr bool isGreater =
    isOneOf<F, std::greater<>, std::greater<Key>, std::ranges::greater>;

template <class... Elements> struct SortedElements {
  static constexpr EntryTraits traits{};
  static void call(const Identity& /*f*/, const Uniform<SortOrder>* /*order*/,
                   const Elements*... /*elements*/) {}
};

template <class F, class Key> struct Compare {
  static constexpr EntryTraits traits{.name = "less"};
  static void call(F& less, const Key* a, const Key* b, Fresh<bool>* result) {
    ::new (static_cast<void*>(result)) bool(less(*a, *b));
  }
};

/// Compares what a function makes of the elements.
template <class F, class T> struct CompareKeys {
  static constexpr EntryTraits traits{.name = "less"};
  static void call(F& key, const T* a, const T* b, Fresh<bool>* result) {
    ::new (static_cast<void*>(result)) bool(key(*a) < key(*b));
  }
};

/// An input of a sort and the place for its results.
template <class In, class Out> struct SortColumn {
  using Value = typename In::Value;
  static_assert(std::is_same_v<Value, typename Out::Value>);
  In input;
  Out out;
};

template <class Key, class Value = NoValue, class Before, class... Columns>
void sortSequentially(std::size_t count, Before before, const Columns&... columns) {
  const auto bytes = [](const auto* elements) {
    return reinterpret_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(elements)));
  };
  // The outputs are written last, as they may be inputs or captures.
  std::tuple sorted{uninitialized<typename Columns::Value>(count)...};
  std::tuple spare{uninitialized<typename Columns::Value>(count)...};
  const auto columnsOf = [&](auto&... vectors) { return detail::Columns{bytes(vectors.data())...}; };
  detail::mergeSort<Key, Value>({.from = {bytes(columns.input.onHost())...},
                                 .to = std::apply(columnsOf, sorted),
                                 .spare = std::apply(columnsOf, spare)},
                                count, before);
  std::apply(
      [&](const auto&... results) {
        (std::memcpy(bytes(columns.out.onHost()), results.data(), count * sizeof(typename Columns::Value)),
         ...);
      },
      sorted);
}

/// Sorts keys, and any values with them. If the keys are numbers, they may differ in their low `bits` alone.
template <class Site, template <class, class> class Comparison = Compare, class F, class Keys,
          class... Values>
void sortColumns(Where where, F& less, unsigned bits, const Keys& keys, const Values&... values) {
  using Key = typename Keys::Value;
  const std::size_t count = keys.input.shape.count;
  if (count == 0) return executeNothing<Site>();

  using Element = SortedElements<Key, typename Values::Value...>;
  constexpr bool sortsNumbers = RadixKey<Key> && (isLess<F, Key> || isGreater<F, Key>);
  const Uniform<SortOrder> order{{static_cast<std::uint8_t>(sortsNumbers ? bits : 0), isGreater<F, Key>}};
  const Call call{.where = where, .count = count, .uniform = &order};
  Operand operands[] = {keys.input.operand(), values.input.operand()..., detail::outputOperand(keys.out),
                        detail::outputOperand(values.out)...};
  const auto sequentially = [&](auto first) {
    const auto before = [&](const Key& a, const Key& b) {
      if constexpr (sortsNumbers) {
        return detail::orderedBits(a, isGreater<F, Key>) < detail::orderedBits(b, isGreater<F, Key>);
      } else {
        Fresh<bool> isLess;
        Comparison<F, Key>::call(less, __builtin_addressof(a), __builtin_addressof(b), &isLess);
        return isLess.value();
      }
    };
    detail::sortSequentially<Key, typename Values::Value...>(count - first, before, keys, values...);
  };
  if constexpr (sortsNumbers) {
    using Pattern = std::conditional_t<std::is_integral_v<Key> && std::is_signed_v<Key>,
                                       patterns::SortSignedNumbers, patterns::SortNumbers>;
    execute<Site, Job<Pattern, false, Element>>(std::tie(identity), call, operands, sequentially);
  } else {
    execute<Site, Job<patterns::Sort, false, Element, Comparison<F, Key>>>(std::tie(identity, less), call,
                                                                           operands, sequentially);
  }
}

/// Indices have to be stored before they can be moved, and `out` has room for them. It is a new container.
template <class Site, class View, class Out> auto sortColumnOf(Where where, const View& input,
                                                               const Out& out) {
  if constexpr (isStored<View>) {
    return SortColumn<View, Out>{input, out};
  } else {
    detail::mapInto<Auxiliary<Site>>(where, identity, out, input);
    return SortColumn<decltype(out.readOnly()), Out>{out.readOnly(), out};
  }
}

template <class T> SortColumn<StorageView<const T>, StorageView<T>> inPlace(Vector<T>& keys) {
  return {detail::readView(keys), detail::viewOf(keys)};
}

}  // namespace skel::detail
