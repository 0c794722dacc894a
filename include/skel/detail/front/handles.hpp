// The vectors behind the MultiSkel interface's handles.
#pragma once

#include <skel/detail/front/views.hpp>

#include <cstdint>
#include <map>
#include <mutex>

namespace skel::detail {

class Handles {
 public:
  /// Never destroyed, so that handles work during exit.
  static Handles& all() {
    static auto* const handles = new Handles;
    return *handles;
  }

  template <class T> T* allocate(Where where, std::size_t count) {
    static_assert(checkElement<T>());
    if (count > PTRDIFF_MAX / sizeof(T)) fail(where, "cannot allocate " + countText(count) + " elements");
    Storage storage(sizeof(T), alignof(T));
    const Fresh<T> zero{};
    storage.assign(count, &zero);

    const std::lock_guard guard(mutex_);
    // Handles are never reused and lie further apart than their lengths, so neither a freed one nor one
    // that was offset can pass for another.
    const std::uintptr_t handle = next_;
    next_ += (count * sizeof(T) / spacing + 1) * spacing;
    vectors_.emplace(handle, std::move(storage));
    return reinterpret_cast<T*>(handle);  // NOLINT(performance-no-int-to-ptr)
  }

  void release(Where where, const void* handle) {
    const std::lock_guard guard(mutex_);
    vectors_.erase(find(where, handle));
  }

  void releaseAll() {
    const std::lock_guard guard(mutex_);
    vectors_.clear();
  }

  /// The first `count` elements.
  template <class T> StorageView<T> view(Where where, T* handle, std::size_t count) {
    const std::lock_guard guard(mutex_);
    Storage& storage = find(where, handle)->second;
    if (storage.elementSize() != sizeof(T)) fail(where, "the handle was allocated for another element type");
    if (count > storage.size()) {
      fail(where, "n is " + countText(count) + ", but the vector has " + std::to_string(storage.size()) +
                      " elements");
    }
    return {&storage, 0, {count}};
  }

 private:
  static constexpr std::uintptr_t spacing = 4096;

  /// Shows a negative count as the caller wrote it.
  static std::string countText(std::size_t count) {
    return std::to_string(static_cast<std::ptrdiff_t>(count));
  }

  std::map<std::uintptr_t, Storage>::iterator find(Where where, const void* handle) {
    const auto found = vectors_.find(reinterpret_cast<std::uintptr_t>(handle));
    if (found == vectors_.end()) fail(where, "the handle did not come from cuAlloc, or has been freed");
    return found;
  }

  std::mutex mutex_;
  std::map<std::uintptr_t, Storage> vectors_;
  /// No memory has such an address, so dereferencing a handle faults.
  std::uintptr_t next_ = std::uintptr_t{1} << 62;
};

template <class T> StorageView<const T> readHandle(Where where, const T* handle, std::size_t count) {
  return Handles::all().view(where, handle, count);
}

template <class T> StorageView<T> writeHandle(Where where, T* handle, std::size_t count) {
  return Handles::all().view(where, handle, count);
}

/// Checks a host address that the caller passed.
template <class T> T* hostPointer(Where where, T* pointer) {
  if (pointer == nullptr) fail(where, "the host pointer is null");
  if (reinterpret_cast<std::uintptr_t>(pointer) >> 62 == 1)
    fail(where, "a handle was given where a host pointer belongs");
  return pointer;
}

}  // namespace skel::detail
