// What sortBy means: the elements are sorted as the values of their keys.
//
// A key of a few numbers is first packed into one integer, in which each number takes only the bits that its
// range in this call needs. A radix sort then has few digits to sort.
#pragma once

#include <skel/detail/patterns/reduce/meaning.hpp>
#include <skel/detail/patterns/sort/meaning.hpp>

#include <limits>

namespace skel::detail {

/// How a key is stored, which for the result of std::tie is as values, and the numbers that it consists of.
template <class Key> struct KeyShape {
  using Stored = Key;
  static constexpr bool isNumbers = RadixKey<Key>;
  static constexpr std::size_t fields = 1;
  static constexpr std::size_t bytes = sizeof(Key);
};
template <class Key> using ShapeOfKey = KeyShape<std::remove_cvref_t<Key>>;

template <template <class...> class Tuple, class... Parts> struct TupleShape {
  using Stored = Tuple<typename ShapeOfKey<Parts>::Stored...>;
  static constexpr bool isNumbers = (... && ShapeOfKey<Parts>::isNumbers);
  static constexpr std::size_t fields = (0 + ... + ShapeOfKey<Parts>::fields);
  static constexpr std::size_t bytes = (0 + ... + ShapeOfKey<Parts>::bytes);
};
template <class A, class B> struct KeyShape<std::pair<A, B>> : TupleShape<std::pair, A, B> {};
template <class... Parts> struct KeyShape<std::tuple<Parts...>> : TupleShape<std::tuple, Parts...> {};
template <class Part, std::size_t Count> struct KeyShape<std::array<Part, Count>> {
  using Stored = std::array<Part, Count>;
  static constexpr bool isNumbers = ShapeOfKey<Part>::isNumbers;
  static constexpr std::size_t fields = Count * ShapeOfKey<Part>::fields;
  static constexpr std::size_t bytes = Count * ShapeOfKey<Part>::bytes;
};

/// More fields than this would seldom fit one integer.
template <class Key> inline constexpr bool isPackable =
    KeyShape<Key>::isNumbers && KeyShape<Key>::fields >= 1 && KeyShape<Key>::fields <= 8;

/// The numbers of a key in order, each as its orderedBits.
template <class Key> auto fieldsOf(const Key& key) {
  if constexpr (RadixKey<Key>) {
    return std::tuple(detail::orderedBits(key));
  } else {
    return std::apply([](const auto&... parts) { return std::tuple_cat(detail::fieldsOf(parts)...); }, key);
  }
}

/// The least and the greatest of each field, over some keys.
template <class Fields> struct FieldRanges {
  Fields least;
  Fields greatest;
};

/// Calls `visit(index)` with each field's index as a constant.
template <class Fields, class Visit> void forEachField(Visit visit) {
  [&]<std::size_t... K>(std::index_sequence<K...>) {
    (visit(std::integral_constant<std::size_t, K>{}), ...);
  }(std::make_index_sequence<std::tuple_size_v<Fields>>{});
}

struct JoinRanges {
  template <class Fields> FieldRanges<Fields> operator()(FieldRanges<Fields> a,
                                                         const FieldRanges<Fields>& b) const {
    detail::forEachField<Fields>([&](auto k) {
      std::get<k>(a.least) = std::min(std::get<k>(a.least), std::get<k>(b.least));
      std::get<k>(a.greatest) = std::max(std::get<k>(a.greatest), std::get<k>(b.greatest));
    });
    return a;
  }
};

template <class F, class Fields, class Parameter> struct RangesOfKey {
  static constexpr EntryTraits traits{};
  static void call(F& key, const Uniform<GridFor<Parameter>>* grid, Parameter* input,
                   Fresh<FieldRanges<Fields>>* result) {
    const Fields fields = detail::fieldsOf(key(detail::argumentFrom(input, grid->value)));
    ::new (static_cast<void*>(result)) FieldRanges<Fields>{fields, fields};
  }
};

/// The Uniform of PackedKey. A field's distance from its least is shifted to its place.
template <class G, class Fields> struct Packing {
  G grid;
  FieldRanges<Fields> ranges;
  std::uint8_t shifts[std::tuple_size_v<Fields>];
};

template <class F, class Fields, class Packed, class Parameter> struct PackedKey {
  static constexpr EntryTraits traits{};
  using G = Packing<GridFor<Parameter>, Fields>;
  static void call(F& key, const Uniform<G>* packing, Parameter* input, Fresh<Packed>* result) {
    const G& how = packing->value;
    const Fields fields = detail::fieldsOf(key(detail::argumentFrom(input, how.grid)));
    Packed packed = 0;
    detail::forEachField<Fields>([&](auto k) {
      // Another kind of device may have found the ranges, with other last bits in its maths library.
      const Packed least = std::get<k>(how.ranges.least);
      const Packed field = std::clamp<Packed>(std::get<k>(fields), least, std::get<k>(how.ranges.greatest));
      packed |= (field - least) << how.shifts[k];
    });
    ::new (static_cast<void*>(result)) Packed(packed);
  }
};

/// The elements go to `out`, which may hold them already. The keys are used up.
template <class Site, class Key, class Out, class View>
void sortAlong(Where where, Vector<Key>& keys, unsigned bits, const Out& out, const View& input) {
  const auto own = detail::viewOf(keys);
  detail::sortColumns<Site>(where, ascending, bits,
                            SortColumn<decltype(own.readOnly()), decltype(own)>{own.readOnly(), own},
                            detail::sortColumnOf<Site>(where, input, out));
}

/// Returns false, and does nothing, if the fields need more bits than an integer has.
template <class Site, class Key, class F, class Out, class View>
bool sortByPackedKeys(Where where, F& key, const Out& out, const View& input) {
  using Parameter = typename View::Parameter;
  using Fields = decltype(detail::fieldsOf(std::declval<const Key&>()));
  using Packed = std::conditional_t<KeyShape<Key>::bytes <= 4, std::uint32_t, std::uint64_t>;
  static constexpr JoinRanges join;
  const auto ranges =
      detail::reduceTerms<Site, patterns::Reduce, RangesOfKey<F, Fields, Parameter>, FieldRanges<Fields>>(
          where, key, join, NoInit{}, input);

  Uniform<Packing<GridFor<Parameter>, Fields>> packing{
      {detail::gridOf(input.shape, input).value, ranges, {}}};
  unsigned widths[std::tuple_size_v<Fields>] = {};
  detail::forEachField<Fields>([&](auto k) {
    widths[k] = static_cast<unsigned>(
        std::bit_width(std::uint64_t{std::get<k>(ranges.greatest)} - std::get<k>(ranges.least)));
  });
  unsigned bits = 0;
  for (std::size_t k = std::size(widths); k-- != 0;) {
    packing.value.shifts[k] = static_cast<std::uint8_t>(widths[k] == 0 ? 0 : bits);
    bits += widths[k];
  }
  if (bits > std::numeric_limits<Packed>::digits) return false;

  Vector<Packed> keys = uninitialized<Packed>(input.shape.count);
  detail::produceInto<Site, patterns::Map, PackedKey<F, Fields, Packed, Parameter>>(
      where, key, packing, {}, [](auto& /*packing*/) {}, detail::viewOf(keys), input);
  detail::sortAlong<Site>(where, keys, std::max(bits, 1U), out, input);
  return true;
}

template <class Site, class F, class View> Vector<typename View::Value> sortByToNew(Where where, F& key,
                                                                                    const View& input);

template <class Site, class F, class Out, class View> void sortByInto(Where where, F& key, const Out& out,
                                                                      const View& input) {
  static_assert(checkElementFunction<F, View>());
  using Key = typename KeyShape<TermOf<F, View>>::Stored;
  requireOutputShape(where, out.shape, {input.shape.count});
  if (input.shape.count == 0) return executeNothing<Site>();

  if constexpr (!std::is_same_v<typename View::Value, typename Out::Value>) {
    const auto sorted = detail::sortByToNew<Site>(where, key, input);
    detail::mapInto<Site>(where, identity, out, detail::readView(sorted));
  } else {
    if constexpr (isPackable<Key>) {
      if (detail::sortByPackedKeys<Site, Key>(where, key, out, input)) return;
    }
    if constexpr (!isPackable<Key> || KeyShape<Key>::bytes > sizeof(std::uint64_t)) {
      Vector<Key> keys = uninitialized<Key>(input.shape.count);
      detail::mapInto<Site>(where, key, detail::viewOf(keys), input);
      detail::sortAlong<Site>(where, keys, 0, out, input);
    }
  }
}

template <class Site, class F, class View> Vector<typename View::Value> sortByToNew(Where where, F& key,
                                                                                    const View& input) {
  auto sorted = uninitialized<typename View::Value>(input.shape.count);
  detail::sortByInto<Site>(where, key, detail::viewOf(sorted), input);
  return sorted;
}

}  // namespace skel::detail
