#include "support/changes.hpp"

#include <cstdint>
#include <cstring>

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

}  // namespace

void storeChanges(std::byte* target, const std::byte* source, Original original, std::size_t bytes) {
  switch (original.wordSize) {
    case sizeof(std::uint64_t): return storeWords<std::uint64_t>(target, source, original.bytes, bytes);
    case sizeof(std::uint32_t): return storeWords<std::uint32_t>(target, source, original.bytes, bytes);
    case sizeof(std::uint16_t): return storeWords<std::uint16_t>(target, source, original.bytes, bytes);
    default: return storeWords<std::uint8_t>(target, source, original.bytes, bytes);
  }
}

}  // namespace skel::detail
