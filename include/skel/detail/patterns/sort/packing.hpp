// Packs a key of a few numbers into one integer, in which each number takes only the bits that its range in
// this call needs. A radix sort then has few digits to sort.
#pragma once

#include <skel/detail/patterns/reduce/meaning.hpp>
#include <skel/detail/patterns/sort/columns.hpp>

#include <limits>

namespace skel::detail {

/// How a key is stored, which for the result of std::tie is as values, and the numbers that it consists of.
template <class Key> struct KeyShape {
  using Stored = Key;
  /// A view, such as a std::string_view, points into memory that only lasts for the call.
  static constexpr bool isView = std::is_pointer_v<Key> || std::ranges::borrowed_range<Key>;
  static constexpr bool isNumbers = RadixKey<Key>;
  static constexpr std::size_t fields = 1;
  static constexpr std::size_t bytes = sizeof(Key);
};
template <class Key> using ShapeOfKey = KeyShape<std::remove_cvref_t<Key>>;

template <template <class...> class Tuple, class... Parts> struct TupleShape {
  using Stored = Tuple<typename ShapeOfKey<Parts>::Stored...>;
  static constexpr bool isView = (... || ShapeOfKey<Parts>::isView);
  static constexpr bool isNumbers = (... && ShapeOfKey<Parts>::isNumbers);
  static constexpr std::size_t fields = (0 + ... + ShapeOfKey<Parts>::fields);
  static constexpr std::size_t bytes = (0 + ... + ShapeOfKey<Parts>::bytes);
};
template <class A, class B> struct KeyShape<std::pair<A, B>> : TupleShape<std::pair, A, B> {};
template <class... Parts> struct KeyShape<std::tuple<Parts...>> : TupleShape<std::tuple, Parts...> {};
template <class Part, std::size_t Count> struct KeyShape<std::array<Part, Count>> {
  using Stored = std::array<Part, Count>;
  static constexpr bool isView = ShapeOfKey<Part>::isView;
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

template <class Key> using FieldsOf = decltype(detail::fieldsOf(std::declval<const Key&>()));

/// Whether a key can be made again from its packed form. Real numbers cannot, as their two zeros become one.
template <class Key> constexpr bool isUnpackable() {
  if constexpr (isPackable<Key> && !RadixKey<Key>) {
    return []<std::size_t... K>(std::index_sequence<K...>) {
      return (... && std::is_integral_v<std::tuple_element_t<K, Key>>);
    }(std::make_index_sequence<std::tuple_size_v<Key>>{});
  } else {
    return false;
  }
}

template <class Key, class Packed> struct UnpackKey {
  Key operator()(Packed packed) const {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      // Taking the orderedBits of an integer twice gives it back.
      return Key{static_cast<std::tuple_element_t<K, Key>>(
          detail::orderedBits(static_cast<std::tuple_element_t<K, Key>>(
              std::get<K>(least) + (packed >> shifts[K] & masks[K]))))...};
    }(std::make_index_sequence<std::tuple_size_v<Key>>{});
  }

  FieldsOf<Key> least;
  std::uint8_t shifts[KeyShape<Key>::fields];
  Packed masks[KeyShape<Key>::fields];
};

template <class Key> struct PackedKeys {
  using Packed = std::conditional_t<KeyShape<Key>::bytes <= 4, std::uint32_t, std::uint64_t>;

  Vector<Packed> keys;
  unsigned bits;
  UnpackKey<Key, Packed> unpack;
};

/// Nothing if the fields need more bits than an integer has. The input is not empty.
template <class Site, class Key, class F, class View> std::optional<PackedKeys<Key>> packKeys(
    Where where, F& key, const View& input) {
  using Parameter = typename View::Parameter;
  using Fields = FieldsOf<Key>;
  using Packed = typename PackedKeys<Key>::Packed;
  static constexpr JoinRanges join;
  const auto ranges =
      detail::reduceTerms<Site, patterns::Reduce, RangesOfKey<F, Fields, Parameter>, FieldRanges<Fields>>(
          where, key, join, NoInit{}, input);

  std::uint64_t spans[KeyShape<Key>::fields] = {};
  detail::forEachField<Fields>(
      [&](auto k) { spans[k] = std::uint64_t{std::get<k>(ranges.greatest)} - std::get<k>(ranges.least); });
  Uniform<Packing<GridFor<Parameter>, Fields>> packing{
      {detail::gridOf(input.shape, input).value, ranges, {}}};
  PackedKeys<Key> packed{uninitialized<Packed>(input.shape.count), 0, {ranges.least, {}, {}}};
  for (std::size_t k = std::size(spans); k-- != 0;) {
    if (spans[k] == 0) continue;
    packing.value.shifts[k] = packed.unpack.shifts[k] = static_cast<std::uint8_t>(packed.bits);
    packed.unpack.masks[k] = static_cast<Packed>(UINT64_MAX >> std::countl_zero(spans[k]));
    packed.bits += static_cast<unsigned>(std::bit_width(spans[k]));
    if (packed.bits > std::numeric_limits<Packed>::digits) return std::nullopt;
  }
  packed.bits = std::max(packed.bits, 1U);
  detail::produceInto<Auxiliary<Site>, patterns::Map, PackedKey<F, Fields, Packed, Parameter>>(
      where, key, packing, {}, [](auto& /*packing*/) {}, detail::viewOf(packed.keys), input);
  return packed;
}

}  // namespace skel::detail
