#include "memory/host_watch.hpp"

#include <algorithm>

namespace skel::detail {

void HostWatch::start(const Storage& storage) {
  if (mayHavePointers_ && remembered_.empty())
    remembered_.assign(storage.data_, storage.data_ + storage.size() * storage.elementSize());
}

void HostWatch::noteWritten(const Storage& storage, Range range) noexcept {
  if (remembered_.empty()) return;
  const std::size_t first = range.begin * storage.elementSize();
  std::copy_n(storage.data_ + first, range.size() * storage.elementSize(), remembered_.data() + first);
}

void HostWatch::compare(const Storage& storage, Range range) {
  const std::size_t size = storage.elementSize();
  const std::byte* const end = storage.data_ + range.end * size;
  const std::byte* const first = storage.data_ + range.begin * size;
  const std::byte* const changed = std::mismatch(first, end, remembered_.data() + range.begin * size).first;
  if (changed == end) return;
  pause();
  throw Error(
      "element " + std::to_string(static_cast<std::size_t>(changed - storage.data_) / size) +
      " of a container was written through a pointer, reference or iterator from before a skeleton call, "
      "so the devices would miss it; take the pointer again after the call");
}

}  // namespace skel::detail
