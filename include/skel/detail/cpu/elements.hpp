// A Body bound to the operands and argument block of one step, for the host kernels.
#pragma once

#include <skel/detail/cpu/loops.hpp>
#include <skel/detail/cpu/vectors.hpp>

#include <cstring>
#include <utility>

namespace skel::detail::cpu {

// Memory holds the user's types, which a Body's types only stand in for, so it is accessed as bytes.
template <class T> [[gnu::always_inline]] inline T load(const void* array, std::size_t i) {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(array) + i * sizeof(T), sizeof(T));
  return value;
}

template <class T> [[gnu::always_inline]] inline void store(void* array, std::size_t i, const T& value) {
  std::memcpy(static_cast<std::byte*>(array) + i * sizeof(T), &value, sizeof(T));
}

/// Asks for `Bytes` bytes some way ahead of `offset`, further than a core looks by itself. They need not
/// exist.
template <std::size_t Bytes> [[gnu::always_inline]] inline void prefetchAhead(const void* array,
                                                                              std::size_t offset) {
  constexpr std::size_t distance = 2048;
  constexpr std::size_t line = 64;
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(array) + offset + distance;
  for (std::size_t k = 0; k != (Bytes + line - 1) / line; ++k)
    __builtin_prefetch(reinterpret_cast<const void*>(first + k * line));
}

/// Whether a kernel may hold several copies of the element function, and gains by it.
template <class Body> inline constexpr bool hasShortElement =
    Body::traits.unrolls && !Body::traits.heavyElement && !Body::traits.busyElement && !isFallback<Body>;

/// One operand of one call of `element`: loaded when constructed, and stored when destroyed.
template <class Operand, bool Stores> class Argument {
  using T = typename Operand::Type;
  static constexpr Access access = Operand::access;
  /// A function may read little of a large element, so that one is not copied.
  static constexpr bool inPlace = access == Access::read && sizeof(T) > 64;

 public:
  [[gnu::always_inline]] Argument(void* array, std::uint64_t first, std::size_t i) : array_(array), i_(i) {
    if constexpr (access == Access::index) {
      value_ = first + i;
    } else if constexpr (access != Access::write && !inPlace) {
      value_ = load<T>(array, i);
    }
  }
  [[gnu::always_inline]] ~Argument() {
    if constexpr (Stores && (access == Access::write || access == Access::update)) store(array_, i_, value_);
  }
  Argument(const Argument&) = delete;
  Argument& operator=(const Argument&) = delete;

  [[gnu::always_inline]] T* get() {
    if constexpr (inPlace) {
      return static_cast<T*>(array_) + i_;
    } else {
      return &value_;
    }
  }

 private:
  void* array_;
  std::size_t i_;
  std::conditional_t<inPlace, std::byte, T> value_{};
};

/// The same for several neighbouring elements in lockstep.
template <class Operand, std::size_t Lanes> class Arguments {
  using T = typename Operand::Type;
  static constexpr Access access = Operand::access;

 public:
  [[gnu::always_inline]] Arguments(void* array, std::uint64_t first, std::size_t i) : array_(array), i_(i) {
    if constexpr (access == Access::index) {
      forEachLane<Lanes>([&](std::size_t lane) { values_[lane] = first + i + lane; });
    } else if constexpr (access == Access::update) {
      forEachLane<Lanes>([&](std::size_t lane) { values_[lane] = load<T>(array, i + lane); });
    }
  }
  [[gnu::always_inline]] ~Arguments() {
    if constexpr (access == Access::write || access == Access::update)
      forEachLane<Lanes>([&](std::size_t lane) { store(array_, i_ + lane, values_[lane]); });
  }
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;

  /// Results are stored afterwards, so an input can stay where it is.
  [[gnu::always_inline]] T* get() { return access == Access::read ? static_cast<T*>(array_) + i_ : values_; }

 private:
  void* array_;
  std::size_t i_;
  T values_[Lanes];
};

template <class Body, class Operands = typename Body::Operands> class Elements;

template <class Body, class... Operands> class Elements<Body, TypeList<Operands...>> {
 public:
  explicit Elements(const Step& step)
      : first_(step.first), argBlock_(step.argBlock), failure_(step.failure), isAlone_(step.isAlone) {
    if constexpr (copiesArgBlock) std::memcpy(copy_, step.argBlock, Body::traits.argBlockSize);
    if (step.operands == nullptr) return;
    for (std::size_t k = 0; k != sizeof...(Operands); ++k) arrays_[k] = step.operands[k];
  }

  [[nodiscard, gnu::always_inline]] Context context() const {
    return contextOf<Body>(
        {.argBlock = copiesArgBlock ? copy_ : argBlock_, .failure = failure_, .isAlone = isAlone_});
  }

  /// From now on, element 0 has the index `first`, and its last operand lies at `results`.
  void aim(std::uint64_t first, void* results) {
    first_ = first;
    arrays_[sizeof...(Operands) - 1] = results;
  }

  /// Runs element `i` of the step. `term` is the pointer that a reduction or scan adds.
  template <class... Term> [[gnu::always_inline]] void run(std::size_t i, Term*... term) const {
    runWith(std::index_sequence_for<Operands...>{}, context(), i, term...);
  }

  /// The same for a map whose kernel has added to the context.
  [[gnu::always_inline]] void runIn(const Context& context, std::size_t i) const {
    runWith(std::index_sequence_for<Operands...>{}, context, i);
  }

  /// Runs `count` elements of a map from `first` on. `place(context, k)` adds what the kernel knows of
  /// element `first + k`, which lies in one row with the others. A compiler vectorises no loop around a loop
  /// or a square root, so such functions run in lockstep.
  template <class Place> [[gnu::always_inline]] void runEach(std::size_t first, std::size_t count,
                                                             Place place) const {
    const auto contextAt = [&](std::size_t k) __attribute__((always_inline)) {
      Context own = context();
      own.across = lockstepLanes;
      place(own, k);
      return own;
    };
    std::size_t done = 0;
    if constexpr (runsInLockstep) {
      for (; count - done >= lockstepLanes; done += lockstepLanes)
        runTogether(std::index_sequence_for<Operands...>{}, contextAt(done), first + done);
    }
    if constexpr (!runsInLockstep && !isFallback<Body> &&
                  requires { Body::isInterior(context(), first, count); }) {
      while (done < count) {
        const std::size_t end = done + runs_.next(count - done, [&](std::size_t length) {
          return Body::isInterior(contextAt(done), first_ + first + done, length - 1);
        });
        forEachIndependent(done, end, [&](std::size_t k) __attribute__((always_inline)) {
          Context own = contextAt(k);
          own.isInterior = true;
          runIn(own, first + k);
        });
        if (end == done) runIn(contextAt(end), first + end);
        done = greater(end, done + 1);
      }
    } else {
      forEachIndependent<hasShortElement<Body> && !Body::traits.gathers && !runsInLockstep>(
          done, count, [&](std::size_t k) __attribute__((always_inline)) { runIn(contextAt(k), first + k); });
    }
  }

  template <class T> [[nodiscard, gnu::always_inline]] T term(std::size_t i) const {
    T value{};
    run(i, &value);
    return value;
  }

  template <class T> [[nodiscard]] auto op() const {
    return [this](const T& left, const T& right) {
      T result{};
      Body::combine(context(), &left, &right, &result);
      return result;
    };
  }

  /// Asks for the memory that lies some way ahead of `Count` elements from `i` on.
  template <std::size_t Count> [[gnu::always_inline]] void prefetch([[maybe_unused]] std::size_t i) const {
    [[maybe_unused]] void* const* array = arrays_;
    (prefetchAhead<Count * streamedSize<Operands>>(*array++, i * streamedSize<Operands>), ...);
  }

 private:
  /// Few lanes stay in registers, and many share the cost of a loop's rounds.
  static constexpr std::size_t lockstepLanes = Body::traits.unrolls ? 16 : 64;
  static constexpr bool runsInLockstep =
      hasLockstep<Body> && (!Body::traits.unrolls || Body::traits.needsLanes) && !isFallback<Body>;
  /// A scan may run an element twice, so it stores no operand.
  static constexpr bool stores =
      scheduleOf<Body> == ScheduleKind::map || scheduleOf<Body> == ScheduleKind::reduce;
  /// A function may read little of a large element.
  template <class Operand> static constexpr std::size_t streamedSize =
      Operand::access == Access::index || sizeof(typename Operand::Type) > 16
          ? 0
          : sizeof(typename Operand::Type);
  /// No store can alias a local copy, so captures stay in registers.
  static constexpr bool copiesArgBlock =
      !Body::traits.argBlockInMemory && Body::traits.argBlockSize > 0 && Body::traits.argBlockSize <= 1024;

  template <std::size_t... K>
  [[gnu::always_inline]] void runTogether(std::index_sequence<K...> /*positions*/, const Context& context,
                                          std::size_t i) const {
    runLanes<Body, lockstepLanes>(context,
                                  Arguments<Operands, lockstepLanes>(arrays_[K], first_, i).get()...);
  }

  template <std::size_t... K, class... Term>
  [[gnu::always_inline]] void runWith(std::index_sequence<K...> /*positions*/, const Context& context,
                                      [[maybe_unused]] std::size_t i, Term*... term) const {
    Body::element(context, Argument<Operands, stores>(arrays_[K], first_, i).get()..., term...);
  }

  alignas(Body::traits.argBlockAlign) std::byte copy_[copiesArgBlock ? Body::traits.argBlockSize : 1]{};
  void* arrays_[sizeof...(Operands) + 1]{};
  std::uint64_t first_;
  const std::byte* argBlock_;
  std::uint32_t* failure_;
  bool isAlone_;
  mutable RunFinder runs_;
};

}  // namespace skel::detail::cpu
