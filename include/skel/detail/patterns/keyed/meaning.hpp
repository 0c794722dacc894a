// What scanByKey, exclusiveScanByKey and reduceByKey mean.
#pragma once

#include <skel/detail/patterns/keyed/descriptor.hpp>
#include <skel/detail/patterns/map/meaning.hpp>

namespace skel::detail {

template <class A, class Key, class Value> struct RunTerm {
  static constexpr EntryTraits traits{};
  static void call(const Identity& /*f*/, const Uniform<Runs<A, Key>>* /*runs*/,
                   const Position<1>* /*position*/, const Value* value, Fresh<A>* term) {
    ::new (static_cast<void*>(term)) A(*value);
  }
};

/// Finds the starts of runs in keys, with no branch, so that a kernel's loads can overlap.
struct DifferentKeys {
  template <class A, class Key> bool operator()(const Runs<A, Key>& runs, std::size_t index) const {
    const bool isSame = runs.keys[index - (index != 0 ? 1 : 0)] == runs.keys[index];
    return !isSame || index == 0;
  }
  static constexpr Extent extent{.kind = Extent::Kind::scaled, .halo = 1};
};

template <class Finder, class A, class Key> struct Starts {
  static constexpr EntryTraits traits{.name = "starts"};
  static void call(const Finder& finds, const Uniform<Runs<A, Key>>* runs, const Position<1>* position,
                   Fresh<bool>* result) {
    ::new (static_cast<void*>(result)) bool(finds(runs->value, position->index));
  }
};

template <class A, class Key> struct Label {
  static constexpr EntryTraits traits{.name = "label"};
  static void call(const Identity& /*f*/, const Uniform<Runs<A, Key>>* runs, const Position<1>* position,
                   Fresh<Key>* result) {
    ::new (static_cast<void*>(result)) Key(runs->value.keys[position->index]);
  }
};

/// One keyed call, on values that are stored and not empty. `Finder` finds the runs in `keys`.
template <class A, class Finder, class Keys, class Values> struct KeyedCall {
  using Key = typename Keys::Value;
  using Element = RunTerm<A, Key, typename Values::Value>;
  static constexpr Finder finder{};

  KeyedCall(const Keys& keysView, const Values& valuesView, const std::optional<A>& startValue)
      : keys(keysView), values(valuesView), start(startValue), runs{{nullptr, values.shape.count, {}}} {
    if (start) std::memcpy(runs.value.start, detail::addressOf(*start), sizeof(A));
  }

  [[nodiscard]] Call call(Where where, std::span<Storage* const> kept = {}) const {
    return {.where = where,
            .count = values.shape.count,
            .uniform = &runs,
            .bindings = {&binding, 1},
            .kept = kept};
  }

  /// A function that says whether an element starts a run.
  [[nodiscard]] auto startsOnHost() const {
    return [onHost = Runs<A, Key>{keys.onHost(), values.shape.count, {}}](std::size_t i) {
      return finder(onHost, i);
    };
  }

  /// Does nothing unless the file was translated with --check.
  template <class Site, class Op> void checkOnSamples([[maybe_unused]] Where where,
                                                      [[maybe_unused]] Op& op) const {
#ifdef SKEL_CHECKED
    runSequentially(where, [&](int /*first*/) {
      detail::checkAssociative(
          where, values.shape.count, [elements = values.onHost()](std::size_t i) { return A(elements[i]); },
          detail::operatorOf<A>(op), startsOnHost());
    });
#endif
  }

  /// The sequential meaning. It calls `take(i, starts, ends, total)` for each element. `total()` is that of
  /// its run up to it or, if not `Inclusive`, before it, and follows the start value if there is one.
  template <bool Inclusive, class Op, class Take> void scan(Op& op, Take take) const {
    const auto startsAt = startsOnHost();
    const auto combine = detail::operatorOf<A>(op);
    const auto term = [&, elements = values.onHost()](std::size_t i) {
      return RunTotal<A>{A(elements[i]), startsAt(i) ? 1U : 0U};
    };
    // The first element starts a run, so nothing looks at the value before it.
    const RunTotal<A> carry = term(0);
    treeScan<Inclusive, RunTotal<A>>(
        values.shape.count, &carry, term,
        [&](const auto& left, const auto& right) { return detail::joinRuns(left, right, combine); },
        [&](std::size_t i, const RunTotal<A>& prefix) {
          const bool starts = startsAt(i);
          const bool ends = i + 1 == values.shape.count || startsAt(i + 1);
          take(i, starts, ends, [&] {
            return !start ? prefix.value : !Inclusive && starts ? *start : combine(*start, prefix.value);
          });
        });
  }

  Keys keys;
  Values values;
  std::optional<A> start;
  Uniform<Runs<A, Key>> runs;
  Binding binding = detail::bindingOf(keys, 0, Finder::extent);
};

template <class Site, class Op, class Init, class Keys, class Values>
auto scanRunsToNew(Where where, Op& op, const Init& init, const Keys& keys, const Values& values)
    -> ContainerFor<AccumulatorOf<Op, typename Values::Value, Init>, Values>;

template <class Op, class Init, class Keys, class Values> constexpr bool checkKeyed() {
  constexpr bool hasEquality = requires(const typename Keys::Value& key) { static_cast<bool>(key == key); };
  static_assert(hasEquality, "the keys must have an operator ==");
  return hasEquality && checkOperator<Op, typename Values::Value, Init>();
}

/// Exclusive if there is a start value.
template <class Site, class Op, class Init, class Out, class Keys, class Values>
void scanRunsInto(Where where, Op& op, const Init& init, const Out& out, const Keys& keys,
                  const Values& values) {
  using A = AccumulatorOf<Op, typename Values::Value, Init>;
  if constexpr (checkKeyed<Op, Init, Keys, Values>()) {
    requireOutputShape(where, out.shape, detail::commonShape(where, keys, values));
    if (values.shape.count == 0) return executeNothing<Site>();

    if constexpr (!std::is_same_v<A, typename Out::Value>) {
      const auto prefixes = detail::scanRunsToNew<Site>(where, op, init, keys, values);
      detail::mapInto<Auxiliary<Site>>(where, identity, out, detail::readView(prefixes));
    } else {
      constexpr bool inclusive = std::is_same_v<Init, NoInit>;
      const auto storedKeys = detail::stored<Site>(where, keys);
      const auto storedValues = detail::stored<Site>(where, values);
      using Keyed =
          KeyedCall<A, DifferentKeys, ReadView<decltype(storedKeys)>, ReadView<decltype(storedValues)>>;
      const Keyed keyed(detail::readView(storedKeys), detail::readView(storedValues),
                        detail::startValue<A>(init));
      keyed.template checkOnSamples<Site>(where, op);
      Operand operands[] = {{}, keyed.values.operand(), detail::outputOperand(out)};
      execute<Site,
              Job<std::conditional_t<inclusive, patterns::ScanRuns, patterns::ExclusiveScanRuns>, false,
                  typename Keyed::Element, Combine<Op, A>, Starts<DifferentKeys, A, typename Keys::Value>>>(
          std::tie(identity, op, Keyed::finder), keyed.call(where), operands, [&](auto first) {
            detail::writeAfterReading(out, [&](auto store) {
              keyed.template scan<inclusive>(
                  op, [&](std::size_t i, bool, bool, auto total) { store(first + i, total()); });
            });
          });
    }
  }
}

template <class Site, class Op, class Init, class Keys, class Values>
auto scanRunsToNew(Where where, Op& op, const Init& init, const Keys& keys, const Values& values)
    -> ContainerFor<AccumulatorOf<Op, typename Values::Value, Init>, Values> {
  auto result = uninitializedFor<AccumulatorOf<Op, typename Values::Value, Init>, Values>(values.shape);
  detail::scanRunsInto<Site>(where, op, init, detail::viewOf(result), keys, values);
  return result;
}

template <class Site, class Op, class Keys, class Values> auto reduceRuns(Where where, Op& op,
                                                                          const Keys& keys,
                                                                          const Values& values) {
  using Key = typename Keys::Value;
  using A = AccumulatorOf<Op, typename Values::Value, NoInit>;
  if constexpr (checkKeyed<Op, NoInit, Keys, Values>()) {
    std::pair<Vector<Key>, Vector<A>> result;
    if (detail::commonShape(where, keys, values).count == 0) {
      executeNothing<Site>();
      return result;
    }

    const auto storedKeys = detail::stored<Site>(where, keys);
    const auto storedValues = detail::stored<Site>(where, values);
    using Keyed =
        KeyedCall<A, DifferentKeys, ReadView<decltype(storedKeys)>, ReadView<decltype(storedValues)>>;
    const Keyed keyed(detail::readView(storedKeys), detail::readView(storedValues), std::nullopt);
    keyed.template checkOnSamples<Site>(where, op);
    Storage* const kept[] = {&detail::storageOf(result.second), &detail::storageOf(result.first)};
    Operand operands[] = {{}, keyed.values.operand()};
    execute<Site, Job<patterns::ReduceByKey, false, typename Keyed::Element, Combine<Op, A>,
                      Starts<DifferentKeys, A, Key>, Label<A, Key>>>(
        std::tie(identity, op, Keyed::finder, identity), keyed.call(where, kept), operands, [&](auto first) {
          keyed.template scan<true>(op, [&](std::size_t i, bool starts, bool ends, auto total) {
            if (starts) result.first.push_back(keyed.keys.onHost()[first + i]);
            if (ends) result.second.push_back(total());
          });
        });
    return result;
  } else {
    return mistaken<std::pair<Vector<Key>, Vector<A>>>();
  }
}

}  // namespace skel::detail
