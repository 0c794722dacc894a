// Stores that go past the caches. An ordinary store first reads its line from memory, which is a third of
// the traffic of a map whose results no cache could hold anyway.
#pragma once

#include <cstddef>

namespace skel::detail {

/// The fewest bytes of results for which such stores pay: the size of the last cache. The largest size_t on a
/// processor that has no such stores.
std::size_t leastUncachedBytes();

/// Like memcpy. Other threads may see the bytes only after this one's `finishUncachedStores`.
void copyUncached(std::byte* target, const std::byte* source, std::size_t bytes);
void finishUncachedStores();

}  // namespace skel::detail
