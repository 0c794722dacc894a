// Hands a container's memory on a device to other code.
#pragma once

#include <skel/error.hpp>
#include <skel/tensor.hpp>

#include <span>

namespace skel {
namespace detail {

template <class> inline constexpr bool isLendable = false;
template <class T> inline constexpr bool isLendable<Vector<T>> = true;
template <class T> inline constexpr bool isLendable<Matrix<T>> = true;
template <class T, std::size_t Rank> inline constexpr bool isLendable<Tensor<T, Rank>> = true;

/// Makes all of a container current on a device, and returns its address there. `writes` discards the other
/// copies.
std::byte* lend(Storage& storage, std::size_t device, bool writes, Where where);

inline void checkDeviceNumber(std::size_t device, std::size_t count, Where where) {
  if (device < count) return;
  fail(where, "onDevice was given device " + std::to_string(device) + ", but skel::devices() lists only " +
                  std::to_string(count));
}

}  // namespace detail

#ifdef SKEL_TRANSLATED
inline namespace translated {
#else
inline namespace plain {
#endif

/// All of a container in the memory of `devices()[device]`, with no work pending. The span is good
/// until the container is next used, and your own work on it must have finished by then.
template <class Container>
  requires detail::isLendable<std::remove_const_t<Container>>
[[nodiscard]] auto onDevice(Container& container, std::size_t device = 0,
                            detail::Where where = detail::Where::caller()) {
  using Element = std::remove_pointer_t<decltype(container.data())>;
#ifdef SKEL_TRANSLATED
  std::byte* const first =
      detail::lend(detail::storageOf(container), device, !std::is_const_v<Element>, where);
  return std::span(reinterpret_cast<Element*>(first), container.size());
#else
  detail::checkDeviceNumber(device, 1, where);
  return std::span<Element>(container.data(), container.size());
#endif
}

}  // inline namespace
}  // namespace skel
