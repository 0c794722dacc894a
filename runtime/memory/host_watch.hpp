// For --check: notices a write to a container's host memory through a pointer that was taken before a
// skeleton call. The devices would never see such a write. Every member needs the container locked.
#pragma once

#include "support/range.hpp"

#include <skel/detail/storage/storage.hpp>

#include <vector>

namespace skel::detail {

class HostWatch {
 public:
  /// Made as a skeleton first uses the container, which ends the right to write through its pointers.
  explicit HostWatch(const Storage& storage) : mayHavePointers_(storage.lease() == Lease::write) {}

  /// Remembers the host memory, unless it is remembered already or nobody has a pointer to it.
  void start(const Storage& storage);
  /// Forgets it until the next `start`.
  void pause() { remembered_ = {}; }
  /// For when the user's pointers are no longer good for anything, or are good for writing again.
  void stop() {
    pause();
    mayHavePointers_ = false;
  }

  /// The runtime itself has written these elements.
  void noteWritten(const Storage& storage, Range range) noexcept;
  /// Throws, once, if these elements have changed otherwise.
  void verify(const Storage& storage, Range range) {
    if (!remembered_.empty()) compare(storage, range);
  }

 private:
  void compare(const Storage& storage, Range range);

  bool mayHavePointers_;
  std::vector<std::byte> remembered_;
};

}  // namespace skel::detail
