// Hands a container's memory on a device to other code, and takes theirs.
#pragma once

#include <skel/detail/front/views.hpp>
#include <skel/error.hpp>

#include <memory>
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

inline void checkDeviceNumber(const char* function, std::size_t device, std::size_t count, Where where) {
  if (device < count) return;
  fail(where, function + (" was given device " + std::to_string(device)) +
                  ", but skel::devices() lists only " + std::to_string(count));
}

/// Makes the user's memory the elements of a Storage.
void borrow(Storage& storage, const Loan& loan, Where where);

/// What skel::fromDevice returns. It is a view that also keeps its Storage alive.
template <class T> class BorrowedView : public StorageView<T> {
 public:
  BorrowedView(std::span<T> memory, std::size_t device, Where where)
      : StorageView<T>{nullptr, 0, {memory.size()}},
        held_(new Held{{reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(memory.data())),
                        memory.size(), device}}) {
    static_assert(checkElement<std::remove_const_t<T>>());
    this->storage = &held_->storage;
    borrow(held_->storage, held_->loan, where);
  }

 private:
  struct Held {
    Loan loan;
    Storage storage{sizeof(T), alignof(T)};
  };
  std::shared_ptr<Held> held_;
};

namespace no_adl {
#ifdef SKEL_TRANSLATED
inline namespace translated_calls {
#else
inline namespace plain_calls {
#endif

/// Memory of your own on `devices()[device]`, as an input or a target for `into`. Your work on it must have
/// finished before a call, and the call's has when it returns.
template <class T, std::size_t Extent>
[[nodiscard]] auto fromDevice(std::span<T, Extent> memory, std::size_t device = 0,
                              Where where = Where::caller()) {
#ifdef SKEL_TRANSLATED
  return BorrowedView<T>(memory, device, where);
#else
  checkDeviceNumber("fromDevice", device, 1, where);
  return std::span<T>(memory);
#endif
}

}  // inline namespace
}  // namespace no_adl

}  // namespace detail

using namespace detail::no_adl;  // NOLINT(google-build-using-namespace)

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
  detail::checkDeviceNumber("onDevice", device, 1, where);
  return std::span<Element>(container.data(), container.size());
#endif
}

}  // inline namespace
}  // namespace skel
