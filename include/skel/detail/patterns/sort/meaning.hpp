// What sort, sortByKey and sortBy mean.
#pragma once

#include <skel/detail/patterns/sort/packing.hpp>

namespace skel::detail {

/// Sorts `input` into `out`, and any values with it.
template <class Site, class F, class View, class Out, class... Values>
void sortKeys(Where where, F& less, const View& input, const Out& out, const Values&... values) {
  using Key = typename View::Value;
  constexpr bool compares = requires(const Key& key) { static_cast<bool>(less(key, key)); };
  static_assert(compares,
                "the keys cannot be compared; give a function that takes two of them and returns a bool, or "
                "give skel::sortBy one that returns a key");
  if constexpr (compares) {
    if (input.shape.count == 0) return executeNothing<Site>();

    constexpr bool packs = isUnpackable<Key>() && (isLess<F, Key> || isGreater<F, Key>);
    if constexpr (packs) {
      if (auto packed = detail::packKeys<Site, Key>(where, identity, input)) {
        static constexpr std::conditional_t<isLess<F, Key>, Less, std::greater<>> order;
        detail::sortColumns<Auxiliary<Site>>(where, order, packed->bits, detail::inPlace(packed->keys),
                                             values...);
        return detail::mapInto<Auxiliary<Site>>(where, packed->unpack, out, detail::readView(packed->keys));
      }
    }
    if constexpr (!packs || KeyShape<Key>::bytes > sizeof(std::uint64_t))
      detail::sortColumns<std::conditional_t<packs, Auxiliary<Site>, Site>>(
          where, less, 8 * sizeof(Key), detail::sortColumnOf<Site>(where, input, out), values...);
  }
}

/// The two ways of giving an order. Each sorts `input` into `out`, which has its length and element type.
struct ByComparison {
  template <class Site, class F, class View, class Out> static void sort(Where where, F& less,
                                                                         const View& input, const Out& out) {
    detail::sortKeys<Site>(where, less, input, out);
  }
};

template <class F, class View> constexpr bool checkKeyFunction() {
  if constexpr (checkElementFunction<F, View>()) {
    constexpr bool isOrdered =
        requires(const typename KeyShape<TermOf<F, View>>::Stored& any) { static_cast<bool>(any < any); };
    static_assert(isOrdered, "the function's results must have an operator <");
    return isOrdered;
  } else {
    return false;
  }
}

/// The elements are sorted as the values of their keys. The main job is the first that looks at those.
struct ByKeyFunction {
  template <class Site, class F, class View, class Out> static void sort(Where where, F& key,
                                                                         const View& input, const Out& out) {
    if constexpr (checkKeyFunction<F, View>()) {
      using Key = typename KeyShape<TermOf<F, View>>::Stored;
      if (input.shape.count == 0) return executeNothing<Site>();

      if constexpr (KeyShape<Key>::isView) {
        detail::sortColumns<Site, CompareKeys>(where, key, 0, detail::sortColumnOf<Site>(where, input, out));
      } else {
        if constexpr (isPackable<Key>) {
          if (auto packed = detail::packKeys<Site, Key>(where, key, input))
            return detail::sortColumns<Auxiliary<Site>>(where, ascending, packed->bits,
                                                        detail::inPlace(packed->keys),
                                                        detail::sortColumnOf<Site>(where, input, out));
        }
        if constexpr (!isPackable<Key> || KeyShape<Key>::bytes > sizeof(std::uint64_t)) {
          Vector<Key> keys = uninitialized<Key>(input.shape.count);
          detail::mapInto<std::conditional_t<isPackable<Key>, Auxiliary<Site>, Site>>(
              where, key, detail::viewOf(keys), input);
          detail::sortColumns<Auxiliary<Site>>(where, ascending, 0, detail::inPlace(keys),
                                               detail::sortColumnOf<Site>(where, input, out));
        }
      }
    }
  }
};

/// The result for an input. A Vector that is about to expire, such as a map's result, is sorted where it is.
template <class Input> class Sorted {
 public:
  using Value = typename ReadView<Input>::Value;

  explicit Sorted(Input& input, [[maybe_unused]] bool hasOneName = true)
      : made_(uninitialized<Value>(detail::readView(input).shape.count)) {
    if constexpr (std::is_same_v<Input, Vector<Value>>) result_ = hasOneName ? &input : &made_;
  }
  Sorted(const Sorted&) = delete;
  Sorted& operator=(const Sorted&) = delete;
  ~Sorted() = default;

  [[nodiscard]] StorageView<Value> view() { return detail::viewOf(*result_); }
  [[nodiscard]] Vector<Value> take() { return std::move(*result_); }

 private:
  Vector<Value> made_;
  Vector<Value>* result_ = &made_;
};

template <class Site, class Way, class F, class Input> auto sortToNew(Where where, F& f, Input&& input) {
  Sorted<Input> sorted(input);
  Way::template sort<Site>(where, f, detail::readView(input), sorted.view());
  return sorted.take();
}

template <class Site, class Way, class F, class Out, class View> void sortInto(Where where, F& f,
                                                                               const Out& out,
                                                                               const View& input) {
  requireOutputShape(where, out.shape, input.shape);
  const auto flat = detail::partOf(out, 0, out.shape.count);
  // Indices are not stored in the user's container, which the function may read and a failure must leave
  // alone.
  if constexpr (isStored<View> && std::is_same_v<typename View::Value, typename Out::Value>) {
    Way::template sort<Site>(where, f, input, flat);
  } else {
    const auto sorted = detail::sortToNew<Site, Way>(where, f, input);
    detail::mapInto<Auxiliary<Site>>(where, identity, flat, detail::readView(sorted));
  }
}

template <class Site, class F, class Keys, class Values>
auto sortPairs(Where where, F& less, Keys&& keys, Values&& values) {
  detail::commonShape(where, detail::readView(keys), detail::readView(values));
  const bool areApart =
      detail::readView(keys).operand().storage != detail::readView(values).operand().storage;
  Sorted<Keys> sortedKeys(keys, areApart);
  Sorted<Values> sortedValues(values, areApart);
  detail::sortKeys<Site>(where, less, detail::readView(keys), sortedKeys.view(),
                         detail::sortColumnOf<Site>(where, detail::readView(values), sortedValues.view()));
  return std::pair(sortedKeys.take(), sortedValues.take());
}

}  // namespace skel::detail
