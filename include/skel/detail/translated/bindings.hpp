// Reads a captured container from its bytes, for the generated code that describes it to the runtime.
// skelc has checked that a std::vector is three pointers, a std::string starts with a pointer and a size, and
// a std::span is a pointer and perhaps a size.
#pragma once

#include <skel/detail/contract/call.hpp>
#include <skel/detail/contract/uniforms.hpp>
#include <skel/detail/contract/uses.hpp>
#include <skel/tensor.hpp>

namespace skel::detail {

struct Captured {
  Storage* storage = nullptr;
  std::byte* host = nullptr;
  std::size_t count = 0;
  /// The extents of a matrix or tensor, but for the outermost.
  Grid inner = {0};
  unsigned rank = 1;
  std::size_t capacity = 0;
};

template <class T> T wordAt(const std::byte* object, std::size_t offset) {
  T word;
  __builtin_memcpy(static_cast<void*>(&word), object + offset, sizeof word);
  return word;
}

/// Where the containers have their members, whatever the element type.
struct ContainerLayout {
  static constexpr std::size_t storage = offsetof(Vector<std::byte>, storage_);
  static constexpr std::size_t elements = offsetof(Matrix<std::byte>, elements_);
  static constexpr std::size_t cols = offsetof(Matrix<std::byte>, cols_);
  template <std::size_t Rank> using AnyTensor = Tensor<std::byte, Rank>;
  template <std::size_t Rank> static constexpr std::size_t tensorElements =
      offsetof(AnyTensor<Rank>, elements_);
  template <std::size_t Rank> static constexpr std::size_t extents = offsetof(AnyTensor<Rank>, extents_);
};

inline Captured vectorAt(const std::byte* object) {
  auto* const storage = reinterpret_cast<Storage*>(const_cast<std::byte*>(object + ContainerLayout::storage));
  // It may only stand in for an object that is not there.
  return {.storage = storage->size() != 0 ? storage : nullptr, .count = storage->size()};
}

inline Captured matrixAt(const std::byte* object) {
  Captured matrix = vectorAt(object + ContainerLayout::elements);
  matrix.rank = 2;
  matrix.inner.cols = wordAt<std::size_t>(object, ContainerLayout::cols);
  return matrix;
}

template <std::size_t Rank> Captured tensorAt(const std::byte* object) {
  Captured tensor = vectorAt(object + ContainerLayout::tensorElements<Rank>);
  const auto extents = wordAt<std::array<std::size_t, Rank>>(object, ContainerLayout::extents<Rank>);
  tensor.rank = Rank;
  tensor.inner = {extents[Rank - 1], extents[Rank - 2], Rank == 4 ? extents[1] : 1};
  return tensor;
}

inline Captured stdVectorAt(const std::byte* object, std::size_t elementSize) {
  auto* const begin = wordAt<std::byte*>(object, 0);
  const auto countTo = [&](std::size_t word) {
    return static_cast<std::size_t>(wordAt<std::byte*>(object, word * sizeof begin) - begin) / elementSize;
  };
  return {.host = begin, .count = countTo(1), .capacity = countTo(2)};
}

inline Captured spanAt(const std::byte* object, std::size_t count) {
  auto* const first = wordAt<std::byte*>(object, 0);
  return {nullptr, first, first != nullptr ? count : 0};
}
inline Captured spanAt(const std::byte* object) {
  return spanAt(object, wordAt<std::size_t>(object, sizeof(void*)));
}

/// The terminator may be read too.
inline Captured stringAt(const std::byte* object) {
  return spanAt(object, wordAt<std::size_t>(object, sizeof(void*)) + 1);
}
inline Captured stringViewAt(const std::byte* object) {
  return spanAt(object + sizeof(std::size_t), wordAt<std::size_t>(object, 0));
}

/// Returns null if the subscript that has led to `element` is out of range, where the function may never use
/// it.
inline const void* ifWithin(const void* element, const Captured& container, std::size_t elementSize) {
  const std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(element) - reinterpret_cast<std::uintptr_t>(container.host);
  return offset < container.count * elementSize ? element : nullptr;
}

/// A skel container has no pointer until the host needs its elements, but its `data()` is null only if it is
/// empty.
inline void standInForElements(std::byte* inArgBlock, const Captured& container) {
  if (wordAt<void*>(inArgBlock, 0) == nullptr && container.count != 0)
    __builtin_memcpy(inArgBlock, static_cast<const void*>(&container.storage), sizeof(void*));
}

/// Completes what skelc knew of a container with what it is at this call. `uniform` is the call's Grid, if a
/// function takes indices of several dimensions.
inline Binding bound(Binding binding, Captured container, Subscript subscript, const void* uniform) {
  binding.elements.storage = container.storage;
  binding.elements.host = container.host;
  binding.count = container.count;
  binding.capacity = container.capacity;
  const Grid& inner = container.inner;
  if (subscript == Subscript::ownCell) {
    // Cells of a container of another width are still the function's own, but are not those of its block.
    const Grid& grid = *static_cast<const Grid*>(uniform);
    const bool isSameShape = grid.cols == inner.cols && (container.rank < 3 || grid.rows == inner.rows) &&
                             (container.rank < 4 || grid.planes == inner.planes);
    if (!isSameShape) return binding;
  }
  if (subscript != Subscript::any)
    binding.extent = {Extent::Kind::scaled, 1,
                      subscript == Subscript::ownRow ? inner.cols * inner.rows * inner.planes : 1};
  return binding;
}

}  // namespace skel::detail
