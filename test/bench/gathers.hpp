// What both sides share in the rows whose functions read many elements for each result.
#pragma once

#include "data.hpp"

#include <cmath>

namespace bench {

inline constexpr std::size_t pictureSide = 16384;
inline constexpr std::size_t cubeSide = 640;

template <int RowRadius, int ColRadius> struct Weights {
  static constexpr int width = 2 * ColRadius + 1;
  static constexpr int count = (2 * RowRadius + 1) * width;

  Weights() {
    for (int k = 0; k < count; ++k) values[k] = Random<float>{2}(k) / count;
  }

  float values[count];
};

// Rigid docking: each pose moves a small molecule, and scores it against a large one.
inline constexpr std::size_t poseCount = std::size_t{1} << 18;
inline constexpr std::size_t proteinSize = 938;
inline constexpr std::size_t ligandSize = 26;
inline constexpr std::size_t kindCount = 34;

struct Atom {
  float x, y, z;
  int kind;
};
struct AtomKind {
  float radius, charge, grease;
  int isDonor;
};
struct Pose {
  float a, b, c, x, y, z;
};

BENCH_ANYWHERE inline float centred(std::size_t i, std::uint64_t seed, float width) {
  return (Random<float>{seed}(i)-0.5F) * width;
}

struct RandomAtom {
  std::uint64_t seed;
  float width;
  BENCH_ANYWHERE Atom operator()(std::size_t i) const {
    return {centred(i, seed, width), centred(i, seed + 1, width), centred(i, seed + 2, width),
            static_cast<int>(Random<std::uint32_t>{seed + 3}(i) % kindCount)};
  }
};
inline constexpr RandomAtom proteinAtom{10, 30};
inline constexpr RandomAtom ligandAtom{20, 8};

struct RandomKind {
  BENCH_ANYWHERE AtomKind operator()(std::size_t i) const {
    return {1.5F + centred(i, 30, 1), centred(i, 31, 2), centred(i, 32, 1), centred(i, 33, 1) < 0 ? 1 : 0};
  }
};
struct RandomPose {
  BENCH_ANYWHERE Pose operator()(std::size_t i) const {
    return {centred(i, 1, 4), centred(i, 2, 4), centred(i, 3, 4),
            centred(i, 4, 8), centred(i, 5, 8), centred(i, 6, 8)};
  }
};

struct Motion {
  float sinA, cosA, sinB, cosB, sinC, cosC, x, y, z;

  BENCH_ANYWHERE static Motion of(const Pose& p) {
    return {std::sin(p.a), std::cos(p.a), std::sin(p.b),
            std::cos(p.b), std::sin(p.c), std::cos(p.c),
            p.x,           p.y,           p.z};
  }
  BENCH_ANYWHERE Atom operator()(const Atom& atom) const {
    const float y1 = cosA * atom.y - sinA * atom.z;
    const float z1 = sinA * atom.y + cosA * atom.z;
    const float x2 = cosB * atom.x + sinB * z1;
    const float z2 = cosB * z1 - sinB * atom.x;
    return {cosC * x2 - sinC * y1 + x, sinC * x2 + cosC * y1 + y, z2 + z, atom.kind};
  }
};

/// What depends on the kinds of two atoms alone.
struct Contact {
  float distance, perDistance, charge, perReach, grease;

  BENCH_ANYWHERE static Contact of(const AtomKind& a, const AtomKind& b) {
    const float distance = a.radius + b.radius;
    return {distance, 1 / distance, 45 * a.charge * b.charge, a.isDonor != 0 && b.isDonor != 0 ? 0.25F : 0.5F,
            a.grease * b.grease < 0 ? -std::fabs(a.grease - b.grease) : a.grease + b.grease};
  }
  [[nodiscard]] BENCH_ANYWHERE float energy(const Atom& a, const Atom& b) const {
    const float dx = a.x - b.x;
    const float dy = a.y - b.y;
    const float dz = a.z - b.z;
    const float apart = std::sqrt(dx * dx + dy * dy + dz * dz);
    const float gap = apart - distance;
    if (gap < 0) return 76 * (1 - apart * perDistance) + charge + grease;
    return charge * std::fmax(0.F, 1 - gap * perReach) + grease * std::fmax(0.F, 1 - gap * 0.2F);
  }
};

}  // namespace bench
