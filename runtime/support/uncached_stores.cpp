#include "support/uncached_stores.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace skel::detail {

#ifdef __SSE2__
std::size_t leastUncachedBytes() {
  static const std::size_t bytes = [] {
    // A virtual machine may report no cache, or all those of a socket of which it has a few cores.
    constexpr long least = 16L << 20;
    constexpr long most = 128L << 20;
#ifdef _SC_LEVEL3_CACHE_SIZE
    return std::clamp(sysconf(_SC_LEVEL3_CACHE_SIZE), least, most);
#else
    return most;
#endif
  }();
  return bytes;
}

void copyUncached(std::byte* target, const std::byte* source, std::size_t bytes) {
  constexpr std::size_t width = sizeof(__m128i);
  std::size_t done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(target) % width);
  if (done != 0) std::memcpy(target, source, done);
#pragma GCC unroll 4
  for (; done + width <= bytes; done += width) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(target + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + done)));
  }
  if (done != bytes) std::memcpy(target + done, source + done, bytes - done);
}

void finishUncachedStores() { _mm_sfence(); }
#else
std::size_t leastUncachedBytes() { return SIZE_MAX; }
void copyUncached(std::byte* target, const std::byte* source, std::size_t bytes) {
  std::memcpy(target, source, bytes);
}
void finishUncachedStores() {}
#endif

}  // namespace skel::detail
