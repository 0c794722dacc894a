// Reads a captured container from its bytes, for the generated code that describes it to the runtime.
// skelc has checked that a std::vector is three pointers, and a std::span a pointer and perhaps a size.
#pragma once

#include <skel/detail/call.hpp>
#include <skel/detail/givens.hpp>
#include <skel/detail/storage.hpp>

namespace skel::detail {

/// How a function finds the elements that it uses.
enum class Subscript : std::uint8_t { any, ownIndex, ownRow, ownCell };

struct Captured {
  Storage* storage = nullptr;
  std::byte* host = nullptr;
  std::size_t count = 0;
  std::size_t cols = 0;
};

template <class T> T wordAt(const std::byte* object, std::size_t offset) {
  T word;
  __builtin_memcpy(static_cast<void*>(&word), object + offset, sizeof word);
  return word;
}

inline Captured vectorAt(const std::byte* object) {
  auto* const storage = reinterpret_cast<Storage*>(const_cast<std::byte*>(object));
  return {storage, nullptr, storage->size()};
}

inline Captured matrixAt(const std::byte* object) {
  Captured matrix = vectorAt(object);
  matrix.cols = wordAt<std::size_t>(object, sizeof(Storage) + sizeof(std::size_t));
  return matrix;
}

inline Captured stdVectorAt(const std::byte* object, std::size_t elementSize) {
  auto* const begin = wordAt<std::byte*>(object, 0);
  return {nullptr, begin,
          static_cast<std::size_t>(wordAt<std::byte*>(object, sizeof begin) - begin) / elementSize};
}

inline Captured spanAt(const std::byte* object, std::size_t count) {
  return {nullptr, wordAt<std::byte*>(object, 0), count};
}
inline Captured spanAt(const std::byte* object) {
  return spanAt(object, wordAt<std::size_t>(object, sizeof(void*)));
}

/// Completes what skelc knew of a container with what it is at this call. `given` is the call's Grid, if a
/// function takes two-dimensional indices.
inline Binding bound(Binding binding, Captured container, Subscript subscript, const void* given) {
  binding.elements.storage = container.storage;
  binding.elements.host = container.host;
  binding.count = container.count;
  // Cells of a matrix of another width are still the function's own, but do not lie in a run.
  if (subscript == Subscript::ownCell && static_cast<const Grid*>(given)->cols != container.cols)
    subscript = Subscript::any;
  if (subscript != Subscript::any) {
    binding.extent = {Extent::Kind::scaled, 1, subscript == Subscript::ownRow ? container.cols : 1};
  }
  return binding;
}

}  // namespace skel::detail
