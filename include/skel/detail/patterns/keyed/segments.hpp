// What reduceSegments means. A loop over the offsets checks them and sets a bit for the first value of each
// segment. The values are then reduced in runs between those bits, so that devices and threads share the
// values evenly, however long the segments are. Only if some segments are empty must the totals move once
// more.
#pragma once

#include <skel/detail/patterns/keyed/meaning.hpp>
#include <skel/detail/patterns/scan/meaning.hpp>

#include <algorithm>

namespace skel::detail {

using StartBits = std::uint32_t;
inline constexpr std::size_t bitsPerWord = 32;

/// What the offsets turn out to be. The first two are positions among them.
struct SegmentSurvey {
  static constexpr std::size_t none = SIZE_MAX;
  std::size_t firstOutside = none;
  std::size_t firstFall = none;
  std::size_t emptySegments = 0;
  std::size_t begin = none;
  std::size_t end = 0;
};

struct MarkSegment {
  template <class Offset> void operator()(std::size_t segment, Offset from, Offset to) const {
    // A negative offset becomes one that is too large.
    const auto begin = static_cast<std::size_t>(from);
    const auto end = static_cast<std::size_t>(to);
    if (begin > values || end > values) {
      survey.firstOutside = std::min(survey.firstOutside, begin > values ? segment : segment + 1);
    } else if (end < begin) {
      survey.firstFall = std::min(survey.firstFall, segment + 1);
    } else if (end == begin) {
      ++survey.emptySegments;
    } else {
      starts[begin / bitsPerWord] |= StartBits{1} << begin % bitsPerWord;
      survey.begin = std::min(survey.begin, begin);
      survey.end = std::max(survey.end, end);
    }
  }

  std::size_t values;
  Vector<StartBits>& starts;
  SegmentSurvey& survey;
};

/// Finds the starts of runs in bits.
struct MarkedBits {
  template <class A> bool operator()(const Runs<A, StartBits>& runs, std::size_t index) const {
    const std::size_t bit = runs.firstBit + index;
    return (runs.keys[bit / bitsPerWord] >> bit % bitsPerWord & 1) != 0;
  }
  static constexpr Extent extent{.kind = Extent::Kind::scaled, .divisor = bitsPerWord, .halo = 1};
};

struct CountFilled {
  template <class Offset> std::size_t operator()(Offset from, Offset to) const { return from != to ? 1 : 0; }
};
struct AddCounts {
  std::size_t operator()(std::size_t a, std::size_t b) const { return a + b; }
};

template <class A> struct TotalOfSegment {
  template <class Offset> A operator()(Offset from, Offset to, std::size_t filledBefore) const {
    return from != to ? totals[filledBefore] : start;
  }

  const Vector<A>& totals;
  A start;
};

template <class Offsets> std::size_t segmentCount(const Offsets& offsets) {
  return std::max<std::size_t>(offsets.shape.count, 1) - 1;
}

/// The totals of the segments that are not empty. There is at least one offset.
template <class Site, class A, class Op, class Values, class Offsets>
Vector<A> reduceFilledSegments(Where where, Op& op, const std::optional<A>& start, const Values& values,
                               const Offsets& offsets) {
  Vector<StartBits> starts(values.shape.count / bitsPerWord + 1);
  SegmentSurvey survey;
  const MarkSegment mark{values.shape.count, starts, survey};
  // A lone offset is checked as an empty segment.
  const std::size_t checked = std::max<std::size_t>(detail::segmentCount(offsets), 1);
  detail::visitAll<Site>(where, mark, IndexView<1>{{checked}}, detail::partOf(offsets, 0, checked),
                         detail::partOf(offsets, offsets.shape.count - checked, checked));
  if (survey.firstOutside != SegmentSurvey::none) {
    fail(where, "offsets[" + std::to_string(survey.firstOutside) + "] is negative or passes the end of the " +
                    std::to_string(values.shape.count) + " values");
  }
  if (survey.firstFall != SegmentSurvey::none)
    fail(where, "offsets[" + std::to_string(survey.firstFall) + "] is less than the offset before it");

  Vector<A> totals;
  if (survey.end == 0) return totals;
  const std::size_t firstWord = survey.begin / bitsPerWord;
  const auto words = detail::partOf(detail::readView(starts), firstWord, starts.size() - firstWord);
  const auto covered = detail::partOf(values, survey.begin, survey.end - survey.begin);
  using Keyed =
      KeyedCall<A, MarkedBits, std::remove_const_t<decltype(words)>, std::remove_const_t<decltype(covered)>>;
  const Keyed keyed(words, covered, start, survey.begin % bitsPerWord);
  Storage* const kept[] = {&detail::storageOf(totals)};
  Operand operands[] = {{}, covered.operand()};
  execute<Site, Job<patterns::ReduceSegments, false, typename Keyed::Element, Combine<Op, A>,
                    Starts<MarkedBits, A, StartBits>>>(
      std::tie(identity, op, Keyed::finder), keyed.call(where, kept), operands, [&](auto /*first*/) {
        keyed.template scan<true>(op, [&](std::size_t, bool, bool ends, auto total) {
          if (ends) totals.push_back(total());
        });
      });
  return totals;
}

template <class Site, class Op, class Init, class Values, class Offsets>
auto reduceBetweenOffsets(Where where, Op& op, const Init& init, const Values& values,
                          const Offsets& offsets) {
  using A = AccumulatorOf<Op, typename Values::Value, Init>;
  using Offset = typename Offsets::Value;
  static_assert(checkOperator<Op, typename Values::Value, Init>());
  static_assert(std::is_integral_v<Offset> && sizeof(Offset) <= sizeof(std::size_t),
                "the offsets must be integers of up to 64 bits; they follow the values");
  if (offsets.shape.count == 0) {
    executeNothing<Site>();
    return Vector<A>();
  }

  const auto storedValues = detail::stored<Site>(where, values);
  const auto storedOffsets = detail::stored<Site>(where, offsets);
  const auto bounds = detail::readView(storedOffsets);
  const std::optional<A> start = detail::startValue<A>(init);
  Vector<A> totals =
      detail::reduceFilledSegments<Site>(where, op, start, detail::readView(storedValues), bounds);
  const std::size_t segments = detail::segmentCount(offsets);
  if (totals.size() == segments) return totals;

  const auto from = detail::partOf(bounds, 0, segments);
  const auto to = detail::partOf(bounds, 1, segments);
  static constexpr CountFilled countFilled;
  static constexpr AddCounts add;
  Vector<std::size_t> filledBefore = uninitialized<std::size_t>(segments);
  detail::scanTerms<Site, Produce<const CountFilled, std::size_t, const Offset, const Offset>>(
      where, countFilled, add, std::size_t{0}, detail::viewOf(filledBefore), from, to);
  const TotalOfSegment<A> totalOf{totals, static_cast<A>(init)};
  return detail::mapToNew<Site>(where, totalOf, from, to, detail::readView(filledBefore));
}

}  // namespace skel::detail
