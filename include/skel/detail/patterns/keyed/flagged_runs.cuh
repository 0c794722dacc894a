// Where a warp of a keyed scan keeps its terms (as in scan/runs.cuh), and what it makes of their prefixes.
// Only the values wait in shared memory. A bit in a register says whether each starts a run of keys.
#pragma once

#include <skel/detail/cuda/run.cuh>
#include <skel/detail/cuda/tuning.cuh>
#include <skel/detail/cuda/warp.cuh>
#include <skel/detail/patterns/keyed/descriptor.hpp>

namespace skel::detail::gpu {

template <class Body> class FlaggedRuns {
  using Pattern = typename Body::Pattern;
  using Scan = AsScan<Body>;
  using Value = typename Body::Accumulator;
  using Total = typename Scan::Accumulator;
  static constexpr bool reduces = scheduleOf<Body> == ScheduleKind::scanAndFilter;
  static constexpr bool inclusive = reduces || !Pattern::hasStart;
  static constexpr std::size_t largest = greater(Footprint<typename Body::Operands>::largest, sizeof(Value));

 public:
  /// Neighbouring elements of one lane. A single one stays with its thread, and so may have any size.
  static constexpr unsigned run =
      Body::traits.heavyElement || Body::traits.heavyCombine ? 1 : fitting(largest, registerBytes, warpLanes);

 private:
  static constexpr unsigned rows = fitting(largest, 32, lesser(8U, run));
  static constexpr unsigned leaf = lesser<unsigned>(run, widestAccess / accessWidth(sizeof(Value)));
  static constexpr unsigned width = accessWidth(run * sizeof(Value));
  static constexpr unsigned stride = (run * sizeof(Value) / width | 1) * width;
  static constexpr std::uint32_t runMask = ~0U >> (warpLanes - run);

 public:
  static constexpr unsigned bytesPerWarp = run == 1 ? 0 : warpLanes * stride;

  struct Output {
    explicit Output(const Step& step)
        : count(step.count),
          carry(step.first == 0 ? nullptr : static_cast<const Total*>(step.totals)),
          results(static_cast<Value*>(reduces ? step.kept[0] : step.out)),
          labels(Pattern::hasLabels ? step.kept[1] : nullptr),
          counts(static_cast<std::uint64_t*>(step.out)),
          done(step.done),
          ticket(step.ticket) {}

    std::uint64_t count;
    /// The total of all elements before the step, if there are any.
    const Total* carry;
    Value* results;
    void* labels;
    std::uint64_t* counts;
    std::uint32_t* done;
    std::uint32_t ticket;
  };

  SKEL_DEVICE FlaggedRuns(std::byte* shared, unsigned count) : shared_(shared), count_(count) {}

  SKEL_DEVICE void load(const Elements<Scan>& elements, std::uint64_t begin, Alignment /*alignment*/) {
    first_ = elements.first();
    begin_ = begin;
    SKEL_UNROLL(1)
    for (unsigned row = 0; row * warpLanes < count_; row += rows) {
      if (rows > 1 && count_ == warpLanes * run) {
        loadRows(elements, row, rows * warpLanes);
      } else {
        loadRows(elements, row, count_ - row * warpLanes);
      }
    }
    syncWarp();
  }

  SKEL_DEVICE void total(const Operator<Scan>& op, Partial<Total>& total) const {
    if (laneIndex() >= count_ / run) return;
    if constexpr (run == 1) {
      copyValue(&total.value.value, &single_.value);
    } else {
      const InLane inLane{op.context};
      total.value.value = reduceRun<run, leaf>(inLane, 0, [&](unsigned i) {
                            return reducePacket(inLane, termsFrom(i));
                          }).value;
    }
    total.value.starts = bitCount(starts_);
  }

  SKEL_DEVICE void finish(const Operator<Scan>& op, const Partial<Total>& prefix, bool hasPrefix,
                          const Output& out, std::uint64_t /*begin*/) {
    if (laneIndex() * run < count_) scanOwnRun({op.context}, prefix.value.value, hasPrefix);
    syncWarp();
    if constexpr (reduces) {
      keepTotals(op.context, out, hasPrefix ? prefix.value.starts : 0);
    } else {
      SKEL_UNROLL(lesser(run, 8U))
      for (unsigned row = 0; row < run; ++row) {
        const unsigned i = row * warpLanes + laneIndex();
        const bool isEmpty = !inclusive && isSet(starts_, i);
        if (i < count_) storeResult(op.context, out.results + begin_ + i, i, isEmpty);
      }
    }
  }

 private:
  /// Within a lane, the starts need not be counted in 64 bits.
  struct InLane {
    using T = RunTotal<Value, std::uint32_t>;
    SKEL_DEVICE T operator()(const T& left, const T& right) const {
      T result;
      Scan::combine(context, &left, &right, &result);
      return result;
    }
    Context context;
  };
  using Values = Packet<Value, leaf, (run > 1)>;
  using Terms = Packet<typename InLane::T, leaf, false>;

  [[nodiscard]] SKEL_DEVICE const void* place(unsigned i) const {
    if constexpr (run == 1) return &single_.value;
    return shared_ + std::size_t{i / run * stride + i % run * unsigned{sizeof(Value)}};
  }
  SKEL_DEVICE void* place(unsigned i) {
    return const_cast<void*>(static_cast<const FlaggedRuns*>(this)->place(i));
  }

  /// Bit `i` of the warp's, of which each lane has a run. The whole warp calls it.
  SKEL_DEVICE static bool isSet(std::uint32_t bits, unsigned i) {
    return (shuffleWord(bits, i / run) >> i % run & 1) != 0;
  }

  /// Nothing is stored until all is loaded, so that the loads of the keys overlap too.
  SKEL_DEVICE void loadRows(const Elements<Scan>& elements, unsigned first, unsigned count) {
    Partial<Total> terms[rows];
    SKEL_UNROLL(rows)
    for (Partial<Total>& term : terms) term.value.starts = 0;
    elements.template run<NarrowPiece<rows>>(
        elements.context(), begin_ + std::uint64_t{first} * warpLanes, count,
        [&](unsigned row, const auto& term) { copyValue(&terms[row].value, term.values); });
    SKEL_UNROLL(rows)
    for (unsigned row = 0; row < rows; ++row) {
      copyBytes<sizeof(Value), accessWidth(alignof(Value))>(place((first + row) * warpLanes + laneIndex()),
                                                            &terms[row].value.value);
      const std::uint32_t starts = ballot(terms[row].value.starts != 0);
      if (laneIndex() * run / warpLanes == first + row)
        starts_ = starts >> laneIndex() * run % warpLanes & runMask;
    }
  }

  /// The lane's terms from its `i`th on.
  [[nodiscard]] SKEL_DEVICE Terms termsFrom(unsigned i) const {
    Values values;
    values.load(place(laneIndex() * run + i));
    Terms terms;
    SKEL_UNROLL(leaf)
    for (unsigned e = 0; e < leaf; ++e) terms.values[e] = {values.values[e], starts_ & 1U << (i + e)};
    return terms;
  }

  SKEL_DEVICE void scanOwnRun(const InLane& op, const Value& prefix, bool hasPrefix) {
    const unsigned count = count_ - laneIndex() * run;
    scanRun<run, leaf>(op, 0, count, typename InLane::T{prefix, 0}, hasPrefix,
                       [&](unsigned i, const auto& before, bool hasBefore) {
                         Terms terms = termsFrom(i);
                         const auto total = scanPacket<inclusive>(op, terms, count - i, before, hasBefore);
                         Values values;
                         SKEL_UNROLL(leaf)
                         for (unsigned e = 0; e < leaf; ++e) values.values[e] = terms.values[e].value;
                         values.store(place(laneIndex() * run + i));
                         return total;
                       });
  }

  SKEL_DEVICE void storeResult(const Context& context, Value* target, unsigned i, bool isEmpty) const {
    Value total;
    copyBytes<sizeof(Value), accessWidth(alignof(Value))>(&total, place(i));
    const Value result = resultFor<Body>(context, total, isEmpty);
    copyValue(target, &result);
  }

  /// `startsBefore` counts the call's runs that start before this lane's elements.
  SKEL_DEVICE void keepTotals(const Context& context, const Output& out, std::uint64_t startsBefore) const {
    const unsigned last = count_ - 1;
    std::uint32_t ends = starts_ >> 1;
    const std::uint32_t next = shuffleWord(starts_, laneIndex() + 1);
    if (laneIndex() < last / run) ends |= (next & 1) << (run - 1);
    if (laneIndex() == last / run && endsRun<Body>(context, first_ + begin_ + last)) ends |= 1U << last % run;

    const auto ownBefore = static_cast<std::uint32_t>(startsBefore);
    Partial<std::uint64_t> earlier;
    earlier.value = startsBefore;
    earlier.shuffle(earlier, 0);
    const std::uint32_t sinceEarlier = ownBefore - static_cast<std::uint32_t>(earlier.value);
    if (out.carry != nullptr) earlier.value -= out.carry->starts;
    // A run that began before the step has its total here, but not its key.
    const unsigned unlabelled = out.carry == nullptr || startsRun<Body>(context, first_) ? 0 : 1;

    const std::uint32_t busy = ballot((starts_ | ends) != 0 || laneIndex() == last / run);
    constexpr unsigned lanesOfRow = warpLanes / run;
    SKEL_UNROLL(1)
    for (unsigned row = 0; row < run; ++row) {
      if ((busy >> row * lanesOfRow & ~0U >> (warpLanes - lanesOfRow)) == 0) continue;
      const unsigned i = row * warpLanes + laneIndex();
      const std::uint32_t upTo = shuffleWord(starts_, i / run) << (warpLanes - 1 - i % run);
      const std::uint64_t labels = earlier.value + shuffleWord(sinceEarlier, i / run) + bitCount(upTo);
      const bool isEnd = isSet(ends, i);
      if (i > last) continue;
      const std::uint64_t totals = labels + unlabelled;
      if (isEnd && fits(out, totals - 1)) storeResult(context, out.results + (totals - 1), i, false);
      if constexpr (Pattern::hasLabels) {
        const std::uint64_t index = first_ + begin_ + i;
        if (upTo >> (warpLanes - 1) != 0 && fits(out, labels - 1))
          Body::label(context, &index, static_cast<LabelOf<Body>*>(out.labels) + (labels - 1));
      }
      if (begin_ + i + 1 == out.count) report(out, isEnd ? totals : totals - 1, labels);
    }
  }

  /// After a failed check, the counts of starts may contradict each other.
  SKEL_DEVICE static bool fits(const Output& out, std::uint64_t position) {
    return !Body::traits.mayFail || position < out.count;
  }

  SKEL_DEVICE static void report(const Output& out, std::uint64_t totals, std::uint64_t labels) {
    out.counts[0] = lesser(totals, out.count);
    if constexpr (Pattern::hasLabels) out.counts[1] = lesser(labels, out.count);
    if (out.done != nullptr) signalHost(out.done, out.ticket);
  }

  std::byte* shared_;
  unsigned count_;
  /// The call's index of the step's first element, and the step's index of the warp's.
  std::uint64_t first_ = 0;
  std::uint64_t begin_ = 0;
  std::uint32_t starts_ = 0;
  Partial<std::conditional_t<run == 1, Value, char>> single_;
};

}  // namespace skel::detail::gpu
