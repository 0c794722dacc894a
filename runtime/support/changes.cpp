#include "support/changes.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace skel::detail {
namespace {

template <class Word> void storeWords(std::byte* target, const std::byte* source, const std::byte* original,
                                      std::size_t bytes) {
  Word unwanted = 0;
  for (std::size_t at = 0; at < bytes; at += sizeof(Word)) {
    // A branch would be mispredicted wherever the data decides what is written.
    void* const place = std::memcmp(source + at, original + at, sizeof(Word)) != 0
                            ? static_cast<void*>(target + at)
                            : &unwanted;
    std::memcpy(place, source + at, sizeof(Word));
  }
}

/// `first` is where this level starts, counted from `target`.
void storeRuns(std::byte* target, const std::byte* source, std::ptrdiff_t bytes, const Lattice& lattice,
               std::size_t level, std::ptrdiff_t first) {
  if (level == lattice.levels.size()) {
    const std::ptrdiff_t begin = std::max<std::ptrdiff_t>(first, 0);
    const std::ptrdiff_t end = std::min(first + static_cast<std::ptrdiff_t>(lattice.run), bytes);
    if (begin < end) std::memcpy(target + begin, source + begin, end - begin);
    return;
  }
  const auto pitch = static_cast<std::ptrdiff_t>(lattice.levels[level].pitch);
  for (std::ptrdiff_t k = first < 0 ? -first / pitch : 0;
       std::cmp_less(k, lattice.levels[level].count) && first + k * pitch < bytes; ++k)
    storeRuns(target, source, bytes, lattice, level + 1, first + k * pitch);
}

}  // namespace

void storeChanges(std::byte* target, const std::byte* source, Changes changes, std::size_t bytes) {
  if (changes.areAll()) return static_cast<void>(std::memcpy(target, source, bytes));
  if (changes.lattice != nullptr) {
    return storeRuns(
        target, source, static_cast<std::ptrdiff_t>(bytes), *changes.lattice, 0,
        static_cast<std::ptrdiff_t>(changes.lattice->first - reinterpret_cast<std::uintptr_t>(target)));
  }
  switch (changes.wordSize) {
    case sizeof(std::uint64_t): return storeWords<std::uint64_t>(target, source, changes.original, bytes);
    case sizeof(std::uint32_t): return storeWords<std::uint32_t>(target, source, changes.original, bytes);
    case sizeof(std::uint16_t): return storeWords<std::uint16_t>(target, source, changes.original, bytes);
    default: return storeWords<std::uint8_t>(target, source, changes.original, bytes);
  }
}

}  // namespace skel::detail
