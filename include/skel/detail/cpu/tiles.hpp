// Reduces or scans a few kilobytes of neighbouring terms in vectors, grouped as the fixed tree (tree.hpp)
// says.
//
// A vector holds neighbouring subtrees of one size. The even and the odd lanes of two vectors are the left
// and right halves of one vector of subtrees twice that size. A run of eight vectors of terms becomes one of
// twigs, subtrees of eight, without leaving the registers. A Pyramid joins the twigs.
#pragma once

#include <skel/detail/contract/tree.hpp>
#include <skel/detail/cpu/pyramid.hpp>

namespace skel::detail::cpu {

/// Clang leaves most loops over lanes scalar, and then the sequential tree is faster.
#ifdef __clang__
inline constexpr bool vectorisesLanes = false;
#else
inline constexpr bool vectorisesLanes = true;
#endif

/// Lowered code moves the fields of a user's small struct together, as the calling convention does, so planes
/// would only make it pack and unpack them.
template <class T> inline constexpr bool hasPackedFields = false;
template <std::size_t Size, std::size_t Align>
inline constexpr bool hasPackedFields<Bytes<Size, Align>> = Size <= 16 && Align < 8 && Size != Align;

/// Whether a Body's accumulator is small, and its operator short, enough for tiles to pay.
template <class Body, class T = typename Body::Accumulator> inline constexpr bool usesTiles =
    vectorisesLanes && !isFallback<Body> && !Body::traits.heavyCombine && !hasPackedFields<T> &&
    sizeof(T) <= 8 * sizeof(WordOf<T>) && sizeof(T) <= 64;

template <class Body> class Tile {
  using T = typename Body::Accumulator;
  static constexpr bool scans = scheduleOf<Body> == ScheduleKind::scan;
  static constexpr bool inclusive = requires { requires Body::Pattern::isInclusive; };
  /// A run has a copy of a short element function for each vector. A long one fills `terms_` beforehand.
  static constexpr bool buffersTerms = !hasShortElement<Body>;

 public:
  /// What a tile keeps for each element must stay in the first-level cache.
  static constexpr std::size_t size = std::bit_floor((scans || buffersTerms ? 8192 : 32768) / sizeof(T));

  explicit Tile(const Step& step) : step_(step) {}

  /// Builds the tree over `count` elements of the step, at most `size`, and returns its root.
  T build(std::size_t first, std::size_t count) {
    return compiledFor<Body>([=, this] { return buildTree(first, count); });
  }

  /// Writes the prefixes of the tile last built, which uses it up. `carry` is null if nothing precedes it.
  void scan(const T* carry, void* out) {
    compiledFor<Body>([=, this] { writePrefixes(carry, out); });
  }

 private:
  T buildTree(std::size_t first, std::size_t count) {
    const Elements<Body> elements(step_);
    const auto op = elements.template op<T>();
    const auto compute = [&](std::size_t i) { return elements.template term<T>(first + i); };
    if constexpr (buffersTerms)
      forEachIndependent(0, count, [&](std::size_t i) { terms_.set(i, compute(i)); });
    const auto term = [&](std::size_t i) {
      if constexpr (buffersTerms) {
        return terms_.get(i);
      } else {
        return compute(i);
      }
    };

    count_ = count;
    std::size_t at = 0;
    for (; count - at >= run; at += run) {
      elements.template prefetch<run>(first + at);
      climb<twig>(at / twig, term, op,
                  [&](std::size_t i, const T& total) { twigs_.setLeaf(at / twig + i, total); });
    }
    for (; at < count; at += twig) {
      const auto keptTerm = [&](std::size_t i) {
        const T value = term(at + i);
        if constexpr (scans) halves_.set(placeOfTerm(at + i), value);
        return value;
      };
      twigs_.setLeaf(at / twig, treeReduce<T, 1>(lesser(count - at, twig), keptTerm, op));
    }
    return twigs_.climb((count - 1) / twig + 1, op);
  }

  void writePrefixes(const T* carry, void* out) {
    const Elements<Body> elements(step_);
    const auto op = elements.template op<T>();
    const std::size_t count = count_;
    twigs_.descend((count - 1) / twig + 1, carry, op);
    for (std::size_t at = 0; at < count;) {
      if (at % run == 0 && count - at >= run && (at != 0 || carry != nullptr)) {
        prefetchAhead<run * sizeof(T)>(out, at * sizeof(T));
        descend<twig>(at / twig, [&](std::size_t i) { return twigs_.leaf(at / twig + i); }, op, out);
        at += run;
      } else {
        const T prefix = twigs_.leaf(at / twig);
        treeScan<inclusive, T, 1>(
            lesser(count - at, twig), at != 0 || carry != nullptr ? &prefix : nullptr,
            [&](std::size_t i) { return halves_.get(placeOfTerm(at + i)); }, op,
            [&](std::size_t i, const T& result) { storeWords(out, at + i, result); });
        at += twig;
      }
    }
  }

  static constexpr std::size_t lanes = lanesOf<T>;
  static constexpr std::size_t twig = 8;
  static constexpr std::size_t run = lanes * twig;

  // `halves_` holds the right half of every pair, then the left half of every subtree of 2, 4 and 8.
  static constexpr std::size_t leftHalves(std::size_t subtree) {
    return size / 2 + size - 2 * size / subtree;
  }
  static constexpr std::size_t placeOfTerm(std::size_t i) { return (i % 2 == 0 ? leftHalves(2) : 0) + i / 2; }

  /// Calls `take(lane, total)` for a vector of the tile's subtrees of `Size` terms, from number `first` on.
  template <std::size_t Size, class Term, class Op, class Take>
  [[gnu::always_inline]] void climb(std::size_t first, const Term& term, const Op& op, const Take& take) {
    if constexpr (Size == 1) {
      forEachLane<lanes>([&](std::size_t i) { take(i, term(first + i)); });
    } else {
      Planes<T, 2 * lanes> below;
      climb<Size / 2>(2 * first, term, op, Filler{below, 0});
      climb<Size / 2>(2 * first + lanes, term, op, Filler{below, lanes});
      forEachLane<lanes>([&](std::size_t i) {
        const T left = below.get(2 * i);
        const T right = below.get(2 * i + 1);
        if constexpr (scans) halves_.set(leftHalves(Size) + first + i, left);
        if constexpr (scans && Size == 2) halves_.set(first + i, right);
        take(i, op(left, right));
      });
    }
  }

  /// Writes the results within such a vector of subtrees, given the prefix before each.
  template <std::size_t Size, class Before, class Op>
  [[gnu::always_inline]] void descend(std::size_t first, const Before& before, const Op& op,
                                      void* out) const {
    [[maybe_unused]] Planes<T, 2 * lanes> below;
    forEachLane<lanes>([&](std::size_t i) {
      const T prefix = before(i);
      const T middle = op(prefix, halves_.get(leftHalves(Size) + first + i));
      if constexpr (Size == 2) {
        storeWords(out, 2 * (first + i), inclusive ? middle : prefix);
        storeWords(out, 2 * (first + i) + 1, inclusive ? op(middle, halves_.get(first + i)) : middle);
      } else {
        below.set(2 * i, prefix);
        below.set(2 * i + 1, middle);
      }
    });
    if constexpr (Size != 2) {
      descend<Size / 2>(2 * first, Reader{below, 0}, op, out);
      descend<Size / 2>(2 * first + lanes, Reader{below, lanes}, op, out);
    }
  }

  // Named types, since each lambda would instantiate the levels below it again.
  struct Filler {
    Planes<T, 2 * lanes>& vectors;
    std::size_t first;
    void operator()(std::size_t lane, const T& value) const { vectors.set(first + lane, value); }
  };
  struct Reader {
    const Planes<T, 2 * lanes>& vectors;
    std::size_t first;
    T operator()(std::size_t lane) const { return vectors.get(first + lane); }
  };

  Pyramid<T, size / twig> twigs_;
  Planes<T, buffersTerms ? size : 1> terms_;
  Planes<T, scans ? leftHalves(2 * twig) : 1> halves_;
  const Step& step_;
  std::size_t count_ = 0;
};

}  // namespace skel::detail::cpu
