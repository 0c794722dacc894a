// Raw host memory for elements of a size known at run time.
#pragma once

#include <cstddef>
#include <cstring>
#include <new>
#include <utility>

namespace skel::detail {

/// Host buffers start on a cache line, or on the element's alignment if that is larger.
constexpr std::align_val_t hostAlignment(std::size_t elementAlign) {
  constexpr std::size_t cacheLine = 64;
  return std::align_val_t{elementAlign > cacheLine ? elementAlign : cacheLine};
}

/// Owns uninitialised host memory.
class HostBytes {
 public:
  constexpr HostBytes() = default;
  HostBytes(std::size_t bytes, std::size_t align)
      : align_(hostAlignment(align)), data_(static_cast<std::byte*>(::operator new(bytes, align_))) {}
  HostBytes(HostBytes&& other) noexcept : align_(other.align_), data_(std::exchange(other.data_, nullptr)) {}
  HostBytes& operator=(HostBytes&& other) noexcept {
    std::swap(align_, other.align_);
    std::swap(data_, other.data_);
    return *this;
  }
  ~HostBytes() {
    if (data_ != nullptr) ::operator delete(data_, align_);
  }

  [[nodiscard]] std::byte* get() const { return data_; }

 private:
  std::align_val_t align_ = hostAlignment(1);
  std::byte* data_ = nullptr;
};

inline bool isOneByteRepeated(const std::byte* value, std::size_t size) {
  return std::memcmp(value, value + 1, size - 1) == 0;
}

/// Writes `count` copies of the `size` bytes at `value`, which lie outside the target.
inline void fillBytes(std::byte* target, std::size_t count, const std::byte* value, std::size_t size) {
  const std::size_t total = count * size;
  if (total == 0) return;
  if (isOneByteRepeated(value, size)) {
    std::memset(target, static_cast<int>(*value), total);
    return;
  }
  // The block stops doubling while it still fits the first-level cache.
  constexpr std::size_t largestBlock = 8192;
  std::memcpy(target, value, size);
  for (std::size_t done = size, block = size; done < total;) {
    const std::size_t bytes = block < total - done ? block : total - done;
    std::memcpy(target + done, target, bytes);
    done += bytes;
    if (block < largestBlock) block = done;
  }
}

}  // namespace skel::detail
