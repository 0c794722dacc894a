// A container's elements as bytes, wherever they are. The same code in every build.
//
// Without a Residence the elements are in host memory, or all equal a pending fill value, or both, or are
// unspecified. The runtime library attaches a Residence when a skeleton uses the container; from then on only
// the Residence knows which memory holds what. Taking a pointer for writing detaches it again.
//
// Calls may still be waiting to use the elements. Each member first runs those that it could notice, and
// elements that are moved or destroyed take their calls along.
//
// Threads may use the const members at once, and `forWriting` and `write` for distinct elements. The rest
// need the container to themselves, as std::vector's do.
#pragma once

#include <skel/detail/storage/fork_safe_mutex.hpp>
#include <skel/detail/storage/host_bytes.hpp>
#include <skel/detail/storage/waiters.hpp>
#include <skel/distribution.hpp>
#include <skel/error.hpp>

#include <atomic>
#include <cstdint>
#include <mutex>

namespace skel::detail {

class Storage;
struct ContainerLayout;

/// The runtime library's record of a container. Storage calls it with itself locked.
class Residence {
 public:
  virtual ~Residence() = default;

  /// Makes host memory hold every element.
  virtual void bringToHost(Storage&) = 0;
  virtual void read(Storage&, std::size_t first, std::size_t count, void* target) = 0;
  virtual void write(Storage&, std::size_t first, std::size_t count, const void* source) = 0;
  /// Gives the elements to `copy`, which has the same size and no contents yet.
  virtual void copyTo(Storage&, Storage& copy) = 0;
  /// Called before the size changes. New elements equal `value`, which is null if there are none.
  virtual void resize(Storage&, std::size_t size, const void* value) = 0;
};

/// Attaches a Residence to a locked Storage that has none. Null unless the runtime library is linked.
inline constinit std::atomic<void (*)(Storage&)> attachResidence{nullptr};

/// Which host pointers into a container may be in use. Any lease means that host memory is current.
enum class Lease : std::uint8_t { none, read, write };

/// The profiler's note of the call that last wrote a container, or else first read it.
struct ProfileMark {
  std::uint32_t line : 31 = 0;
  std::uint32_t wrote : 1 = 0;
};

/// Memory of the user's on a device, which stands in for a container's own.
struct Loan {
  std::byte* address;
  std::size_t count;
  /// A place in skel::devices().
  std::size_t device;
};

class Storage {
 public:
  // Public, because they are all that user functions see of a container on a device. skelc finds `data_`
  // by its name.
  /// Host memory: null until needed, and current only under a lease.
  std::byte* data_ = nullptr;  // NOLINT(readability-identifier-naming)
  std::size_t size_ = 0;       // NOLINT(readability-identifier-naming)

  constexpr Storage(std::size_t elementSize, std::size_t elementAlign) noexcept
      : elementSize_(elementSize), elementAlign_(elementAlign) {}
  Storage(const Storage& other) : Storage(other.elementSize_, other.elementAlign_) { *this = other; }
  Storage(Storage&& other) noexcept : Storage(other.elementSize_, other.elementAlign_) { swap(other); }
  ~Storage() {
    leaveToWaiters();
    delete residence_;
  }

  Storage& operator=(const Storage& other) {
    if (this == &other) return *this;
    other.settle(false);
    settle(true);
    const std::lock_guard guard(other.mutex_);
    if (other.residence_ != nullptr) {
      Storage copy(elementSize_, elementAlign_);
      copy.reset(other.size_);
      other.residence_->copyTo(other.shared(), copy);
      swap(copy);
    } else if (other.fillValue() != nullptr) {
      assign(other.size_, other.fillValue());
    } else if (other.onHost_ && other.size_ != 0) {
      std::memcpy(overwrite(other.size_), other.data_, other.size_ * elementSize_);
    } else {
      reset(other.size_);
    }
    distribution_ = other.distribution_;
    return *this;
  }

  Storage& operator=(Storage&& other) noexcept {
    Storage taken(std::move(other));
    swap(taken);
    return *this;
  }

  void swap(Storage& other) noexcept {
    if (isWaitedFor() && other.isWaitedFor() && waiters_ != other.waiters_) other.waiters_->letGo(other);
    if (isWaitedFor()) return waiters_->swap(*this, other);
    if (other.isWaitedFor()) return other.waiters_->swap(*this, other);
    swapElements(other);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t elementSize() const { return elementSize_; }
  [[nodiscard]] std::size_t elementAlign() const { return elementAlign_; }
  [[nodiscard]] const Distribution& distribution() const { return distribution_; }
  void setDistribution(Distribution distribution) {
    settle(true);
    distribution_ = distribution;
  }
  [[nodiscard]] std::size_t maxSize() const { return PTRDIFF_MAX / elementSize_; }

  [[nodiscard]] const std::byte* forReading() const {
    if (lease() == Lease::none) [[unlikely]] {
      shared().takeLease(Lease::read);
    }
    return data_;
  }

  [[nodiscard]] std::byte* forWriting() {
    if (lease() != Lease::write) [[unlikely]] {
      takeLease(Lease::write);
    }
    return data_;
  }

  /// Copies some elements out, and moves no others. `count` is not zero.
  void read(std::size_t first, std::size_t count, void* target) const {
    if (lease() == Lease::none) {
      settle(false);
      const std::lock_guard guard(mutex_);
      if (residence_ != nullptr) return residence_->read(shared(), first, count, target);
      if (!onHost_) {
        if (fillValue() == nullptr) std::memset(target, 0, count * elementSize_);
        if (fillValue() != nullptr)
          fillBytes(static_cast<std::byte*>(target), count, fillValue(), elementSize_);
        return;
      }
    }
    std::memmove(target, data_ + first * elementSize_, count * elementSize_);
  }

  /// Replaces some elements, and moves no others. `count` is not zero.
  void write(std::size_t first, std::size_t count, const void* source) {
    if (lease() != Lease::write) {
      settle(true);
      const std::lock_guard guard(mutex_);
      // Only a Residence can record that the other elements still need no upload.
      const auto attach = attachResidence.load();
      if (residence_ == nullptr && attach != nullptr && (fillValue() != nullptr || !onHost_)) attach(*this);
      if (residence_ != nullptr) return residence_->write(*this, first, count, source);
      bringToHost();
      fill_ = {};
    }
    std::memmove(data_ + first * elementSize_, source, count * elementSize_);
  }

  void clear() noexcept {
    leaveToWaiters();
    detach();
    setLease(Lease::none);
    onHost_ = false;
    profileMark_ = {};
    size_ = 0;
  }

  /// Makes this `size` unspecified elements. Allocates nothing.
  void reset(std::size_t size) {
    checkSize(size);
    clear();
    size_ = size;
  }

  /// Makes this `size` elements in host memory, all of which the caller writes at once.
  [[nodiscard]] std::byte* overwrite(std::size_t size) {
    settle(true);
    reserve(size);
    reset(size);
    onHost_ = true;
    return data_;
  }

  /// Makes this `size` copies of `value`, to be written where they are first used.
  void assign(std::size_t size, const void* value) {
    checkSize(size);
    settle(true);
    HostBytes copy = takeFillFor(value);
    reset(size);
    fill_ = std::move(copy);
  }

  /// As `assign`, but pointers stay good.
  void fill(const void* value) {
    settle(true);
    if (lease() == Lease::none) return assign(size_, value);
    HostBytes copy = takeFillFor(value);
    fillBytes(data_, size_, copy.get(), elementSize_);
    if (lease() == Lease::write) return;
    detach();
    onHost_ = true;
    fill_ = std::move(copy);
  }

  /// Elements that are only on devices count too, though they have no host memory yet.
  [[nodiscard]] std::size_t capacity() const { return size_ < capacity_ ? capacity_ : size_; }

  void reserve(std::size_t capacity) {
    settle(true);
    growHostMemory(capacity);
  }

  void shrink(std::size_t size) {
    if (size == 0) return clear();
    settle(true);
    if (residence_ != nullptr) residence_->resize(*this, size, nullptr);
    size_ = size;
  }

  /// Appends copies of `value`, which lies outside the container.
  void grow(std::size_t size, const void* value) {
    checkSize(size);
    if (size_ == 0) return assign(size, value);
    settle(true);
    const auto attach = attachResidence.load();
    if (residence_ == nullptr && attach != nullptr && !onHost_) attach(*this);
    if (residence_ != nullptr && lease() == Lease::none) {
      residence_->resize(*this, size, value);
      size_ = size;
      return;
    }
    const std::size_t added = size - size_;
    fillBytes(append(added), added, static_cast<const std::byte*>(value), elementSize_);
  }

  /// Adds `count` elements in host memory, for the caller to write.
  [[nodiscard]] std::byte* append(std::size_t count) {
    static_cast<void>(forWriting());
    if (count > capacity_ - size_) [[unlikely]] {
      checkSize(count);
      const bool doubles = size_ > count && size_ <= maxSize() / 2;
      reserve(size_ + (doubles ? size_ : count));
    }
    std::byte* const added = data_ + size_ * elementSize_;
    size_ += count;
    return added;
  }

  /// Runs the waiting calls that write the elements, and if these are about to change, those that read them.
  void settle(bool changes) const {
    if ((waitBits() & (changes ? WaitBits::anyUser : WaitBits::anyWriter)) != 0) [[unlikely]]
      waiters_->settle(shared(), changes);
  }

  /// It is null for any container of the user's.
  [[nodiscard]] const Loan* loan() const { return loan_; }
  /// Makes this the elements of a loan, which outlives it. They are unspecified unless the host's cores work
  /// on them.
  void borrow(const Loan& loan, bool isHostMemory) {
    reset(loan.count);
    loan_ = &loan;
    distribution_ = single(loan.device);
    if (!isHostMemory) return;
    data_ = loan.address;
    capacity_ = size_;
    onHost_ = true;
  }

  // These are for the Waiters.

  [[nodiscard]] std::uint64_t waitBits() const { return waitBits_.load(std::memory_order_acquire); }
  [[nodiscard]] bool isOrphan() const { return (waitBits() & WaitBits::orphan) != 0; }
  /// A plug-in may have a runtime of its own. Some bit must be set.
  [[nodiscard]] bool isWaitedForBy(const Waiters& waiters) const { return waiters_ == &waiters; }
  /// Ends the lease that would let the host get round the calls.
  void addWaitBits(std::uint64_t bits, Waiters& waiters) {
    const std::lock_guard guard(mutex_);
    if (waiters_ != &waiters) waiters_ = &waiters;
    waitBits_.fetch_or(bits, std::memory_order_release);
    if ((bits & WaitBits::anyWriter) != 0) setLease(Lease::none);
    if (lease() == Lease::write) setLease(Lease::read);
  }
  /// Returns the bits that are left.
  std::uint64_t removeWaitBits(std::uint64_t bits) {
    return waitBits_.fetch_and(~bits, std::memory_order_acq_rel) & ~bits;
  }
  void swapWithWaitBits(Storage& other) noexcept {
    swapElements(other);
    std::swap(waiters_, other.waiters_);
    const std::uint64_t mine = waitBits();
    waitBits_.store(other.waitBits(), std::memory_order_release);
    other.waitBits_.store(mine, std::memory_order_release);
  }

  // The rest is for the runtime library, which holds the lock.

  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

  [[nodiscard]] Lease lease() const { return lease_.load(std::memory_order_acquire); }
  void setLease(Lease lease) { lease_.store(lease, std::memory_order_release); }

  [[nodiscard]] Residence* residence() const { return residence_; }
  /// Takes ownership. Ends a write lease, as host memory may no longer be the only copy.
  void attach(Residence* residence) {
    residence_ = residence;
    if (lease() == Lease::write) setLease(Lease::read);
  }

  /// Whether host memory holds the elements, when there is no Residence to ask.
  [[nodiscard]] bool onHost() const { return onHost_; }
  [[nodiscard]] const std::byte* fillValue() const { return fill_.get(); }
  void setFillValue(const void* value) { fill_ = copyOf(value); }

  /// Kept here because it must outlast the Residence.
  [[nodiscard]] ProfileMark profileMark() const { return profileMark_; }
  void setProfileMark(ProfileMark mark) { profileMark_ = mark; }

  /// Host memory for every element, current or not.
  [[nodiscard]] std::byte* hostMemory() {
    growHostMemory(size_);
    return data_;
  }

 private:
  /// Where the elements are is not part of a container's value, so const members may change it.
  [[nodiscard]] Storage& shared() const { return const_cast<Storage&>(*this); }

  [[nodiscard]] bool isWaitedFor() const { return (waitBits() & WaitBits::anyUser) != 0; }
  void leaveToWaiters() noexcept {
    if (isWaitedFor()) [[unlikely]]
      waiters_->takeOver(*this);
  }

  void swapElements(Storage& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(onHost_, other.onHost_);
    std::swap(profileMark_, other.profileMark_);
    std::swap(host_, other.host_);
    std::swap(fill_, other.fill_);
    std::swap(residence_, other.residence_);
    std::swap(distribution_, other.distribution_);
    const Lease mine = lease();
    setLease(other.lease());
    other.setLease(mine);
  }

  void growHostMemory(std::size_t capacity) {
    if (capacity <= capacity_) return;
    checkSize(capacity);
    HostBytes larger(capacity * elementSize_, elementAlign_);
    const std::size_t kept = size_ < capacity_ ? size_ : capacity_;
    if (kept != 0 && (onHost_ || residence_ != nullptr))
      std::memcpy(larger.get(), data_, kept * elementSize_);
    host_ = std::move(larger);
    data_ = host_.get();
    capacity_ = capacity;
  }

  void checkSize(std::size_t size) const {
    if (size <= maxSize()) return;
    fail({}, "a container of " + std::to_string(size) + " elements of " + std::to_string(elementSize_) +
                 " bytes is larger than the address space");
  }

  [[nodiscard]] HostBytes copyOf(const void* value) const {
    HostBytes copy(elementSize_, 1);
    std::memcpy(copy.get(), value, elementSize_);
    return copy;
  }

  /// A copy of `value`, in the old fill value's memory if there is one, so that refilling allocates nothing.
  [[nodiscard]] HostBytes takeFillFor(const void* value) {
    if (fillValue() == nullptr) return copyOf(value);
    std::memmove(fill_.get(), value, elementSize_);
    return std::move(fill_);
  }

  void detach() {
    delete std::exchange(residence_, nullptr);
    fill_ = {};
  }

  void bringToHost() {
    if (residence_ != nullptr) {
      residence_->bringToHost(*this);
    } else if (!onHost_) {
      growHostMemory(size_);
      if (fillValue() != nullptr) fillBytes(data_, size_, fillValue(), elementSize_);
    }
    onHost_ = true;
  }

  [[gnu::noinline]] void takeLease(Lease wanted) {
    settle(wanted == Lease::write);
    const std::lock_guard guard(mutex_);
    if (lease() >= wanted) return;
    bringToHost();
    if (wanted == Lease::write) detach();
    // Another thread has just recorded a call that reads the elements, so this access only reads too.
    setLease(isWaitedFor() ? Lease::read : wanted);
  }

  std::atomic<Lease> lease_{Lease::none};
  bool onHost_ = false;
  ProfileMark profileMark_;
  std::size_t capacity_ = 0;
  std::size_t elementSize_;
  std::size_t elementAlign_;
  /// Owns `data_`.
  HostBytes host_;
  HostBytes fill_;
  Residence* residence_ = nullptr;
  std::atomic<std::uint64_t> waitBits_{0};
  Waiters* waiters_ = nullptr;
  Distribution distribution_;
  const Loan* loan_ = nullptr;
  mutable ForkSafeMutex mutex_;
};

}  // namespace skel::detail
