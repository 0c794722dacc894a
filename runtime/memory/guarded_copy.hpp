// Makes an error in a footprint show on a `sim` device. A step works on a copy of the footprint alone: the
// other pages of the container fault, and the rest of the footprint's own pages is poison.
#pragma once

#include "device/backend.hpp"
#include "plan/footprint.hpp"

namespace skel::detail {

class GuardedCopy : NonCopyable {
 public:
  /// Returns null unless the device is a `sim` device of this process.
  static std::unique_ptr<GuardedCopy> ifSimulated(const Backend& device, const Binding& binding);

  explicit GuardedCopy(const Binding& binding);
  ~GuardedCopy();

  /// Where the step finds the container's first element.
  [[nodiscard]] std::byte* base() const { return mapping_ + page_; }
  /// `real` is where the device has, or would have, that element.
  void open(const std::byte* real, const Footprint& footprint);
  void close(std::byte* real, const Footprint& footprint);

 private:
  std::size_t elementSize_;
  std::size_t page_;
  std::size_t bytes_;
  std::byte* mapping_;
};

}  // namespace skel::detail
