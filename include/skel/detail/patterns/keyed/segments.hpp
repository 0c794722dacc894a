// What reduceSegments means. One pass over the offsets checks them, and another sets a bit for the first
// value of each segment. The values are then reduced in runs between those bits, so that devices and threads
// share the values evenly, however long the segments are. Only if some segments are empty must the totals
// move once more.
#pragma once

#include <skel/detail/patterns/keyed/meaning.hpp>
#include <skel/detail/patterns/reduce/meaning.hpp>
#include <skel/detail/patterns/scan/meaning.hpp>

#include <algorithm>

namespace skel::detail {

/// What some segments turn out to be.
struct SegmentSurvey {
  static constexpr std::size_t none = SIZE_MAX;
  /// Twice the position of the first bad offset, and one more if it falls rather than lying outside the
  /// values.
  std::size_t fault;
  std::size_t begin;
  std::size_t end;
};

struct SurveySegment {
  template <class Offset> SegmentSurvey operator()(std::size_t segment, Offset from, Offset to) const {
    // A negative offset becomes one that is too large.
    const auto begin = static_cast<std::size_t>(from);
    const auto end = static_cast<std::size_t>(to);
    const std::size_t fault = begin > values ? 2 * segment
                              : end > values ? 2 * segment + 2
                              : end < begin  ? 2 * segment + 3
                                             : SegmentSurvey::none;
    return {fault, begin, end};
  }

  std::size_t values;
};

struct JoinSurveys {
  SegmentSurvey operator()(const SegmentSurvey& a, const SegmentSurvey& b) const {
    return {std::min(a.fault, b.fault), a.begin, b.end};
  }
};

/// An empty segment sets the bit of the next that is not, or the one after the last value.
struct MarkStart {
  template <class Offset> void operator()(Offset offset) const {
    const std::size_t bit = static_cast<std::size_t>(offset) - begin;
    starts[bit / bitsPerWord] |= StartBits{1} << bit % bitsPerWord;
  }

  std::size_t begin;
  Vector<StartBits>& starts;
};

/// Finds the starts of runs in bits.
struct MarkedBits {
  template <class A> bool operator()(const Runs<A, StartBits>& runs, std::size_t index) const {
    return (runs.keys[index / bitsPerWord] >> index % bitsPerWord & 1) != 0;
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

/// Throws unless the offsets, of which there is at least one, rise within the values.
template <class Site, class Offsets> SegmentSurvey surveySegments(Where where, std::size_t values,
                                                                  const Offsets& offsets) {
  const SurveySegment surveyOne{values};
  static constexpr JoinSurveys join;
  // A lone offset is checked as an empty segment.
  const std::size_t segments = std::max<std::size_t>(detail::segmentCount(offsets), 1);
  const SegmentSurvey survey = detail::reduceAll<Site>(
      where, surveyOne, join, NoInit{}, IndexView<1>{{segments}}, detail::partOf(offsets, 0, segments),
      detail::partOf(offsets, offsets.shape.count - segments, segments));
  if (survey.fault == SegmentSurvey::none) return survey;
  fail(where, "offsets[" + std::to_string(survey.fault / 2) + "] " +
                  (survey.fault % 2 != 0
                       ? "is less than the offset before it"
                       : "is negative or passes the end of the " + std::to_string(values) + " values"));
}

/// The values that the segments cover, and a bit for each.
struct SegmentMarks {
  std::size_t begin;
  std::size_t end;
  Vector<StartBits> starts;
};

template <class Site, class Offsets> SegmentMarks markSegments(Where where, std::size_t values,
                                                               const Offsets& offsets) {
  const SegmentSurvey survey = detail::surveySegments<Site>(where, values, offsets);
  SegmentMarks marks{survey.begin, survey.end, {}};
  if (survey.begin == survey.end) return marks;
  marks.starts.resize((survey.end - survey.begin) / bitsPerWord + 1);
  const MarkStart mark{survey.begin, marks.starts};
  detail::visitAll<Site>(where, mark, detail::partOf(offsets, 0, detail::segmentCount(offsets)));
  return marks;
}

/// The totals of the segments that are not empty.
template <class Site, class A, class Op, class Values, class Offsets>
Vector<A> reduceFilledSegments(Where where, Op& op, const std::optional<A>& start, const Values& values,
                               const Offsets& offsets) {
  const SegmentMarks marks = detail::beforeMainJob<Site>(
      [&] { return detail::markSegments<Auxiliary<Site>>(where, values.shape.count, offsets); });
  Vector<A> totals;
  if (marks.begin == marks.end) {
    executeNothing<Site>();
    return totals;
  }
  const auto covered = detail::partOf(values, marks.begin, marks.end - marks.begin);
  using Keyed =
      KeyedCall<A, MarkedBits, StorageView<const StartBits>, std::remove_const_t<decltype(covered)>>;
  const Keyed keyed(detail::readView(marks.starts), covered, start);
  keyed.template checkOnSamples<Site>(where, op);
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
  constexpr bool areIntegers = std::is_integral_v<Offset> && sizeof(Offset) <= sizeof(std::size_t);
  static_assert(areIntegers, "the offsets must be integers of up to 64 bits; they follow the values");
  if constexpr (areIntegers && checkOperator<Op, typename Values::Value, Init>()) {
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
    detail::scanTerms<Auxiliary<Site>, Produce<const CountFilled, std::size_t, const Offset, const Offset>>(
        where, countFilled, add, std::size_t{0}, detail::viewOf(filledBefore), from, to);
    const TotalOfSegment<A> totalOf{totals, static_cast<A>(init)};
    return detail::mapToNew<Auxiliary<Site>>(where, totalOf, from, to, detail::readView(filledBefore));
  } else {
    return mistaken<Vector<A>>();
  }
}

}  // namespace skel::detail
