// Sets of the places that a pointer may point to.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <numeric>
#include <optional>

namespace skelc {

/// `offset` plus any multiple of `stride`. Exact if the stride is zero.
struct Position {
  std::int64_t offset = 0;
  std::int64_t stride = 0;

  bool operator==(const Position&) const = default;
  [[nodiscard]] bool isExact() const { return stride == 0; }

  [[nodiscard]] Position operator+(Position other) const {
    const auto sum = static_cast<std::int64_t>(static_cast<std::uint64_t>(offset) +
                                               static_cast<std::uint64_t>(other.offset));
    const std::int64_t step = std::gcd(stride, other.stride);
    return {step == 0 ? sum : (sum % step + step) % step, step};
  }
  [[nodiscard]] Position operator-(Position other) const {
    return *this + Position{-other.offset, other.stride};
  }
  [[nodiscard]] Position covering(Position other) const {
    return *this + Position{0, std::gcd(other.stride, offset - other.offset)};
  }

  /// Where this may lie in the `size` bytes from `start`, relative to it.
  [[nodiscard]] std::optional<Position> within(Position start, std::optional<std::uint64_t> size) const {
    const Position relative = *this - start;
    if (relative.offset < 0 || (size && static_cast<std::uint64_t>(relative.offset) >= *size))
      return std::nullopt;
    const bool once = size && static_cast<std::uint64_t>(relative.offset + relative.stride) >= *size;
    return once ? Position{relative.offset} : relative;
  }
};

/// The bytes of an object from `begin` up to `end`.
struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  bool operator==(const ByteRange&) const = default;
  [[nodiscard]] bool contains(ByteRange other) const { return begin <= other.begin && other.end <= end; }
  [[nodiscard]] bool overlaps(ByteRange other) const { return begin < other.end && other.begin < end; }
};

struct Pointee {
  unsigned object = 0;
  Position position = {};
  /// The outermost array that the pointer was derived from, and so stays in. Only for objects that are
  /// copied.
  std::optional<ByteRange> array = std::nullopt;

  [[nodiscard]] bool isAtEnd() const { return array && position == Position{array->end}; }
  [[nodiscard]] Pointee operator+(Position shift) const { return {object, position + shift, array}; }
};

class Pointees {
 public:
  Pointees() = default;
  explicit Pointees(Pointee pointee) : all_{pointee} {}

  [[nodiscard]] auto begin() const { return all_.begin(); }
  [[nodiscard]] auto end() const { return all_.end(); }
  [[nodiscard]] bool empty() const { return all_.empty(); }

  /// Whether the set grew. Many positions in one array or object become one with a stride, so that loops
  /// settle.
  bool add(Pointee added) {
    constexpr int mostExact = 8;
    const auto isAlike = [&](const Pointee& known) {
      return known.object == added.object && known.array == added.array;
    };
    int count = 0;
    bool widens = !added.position.isExact();
    Position all = added.position;
    for (const Pointee& known : all_) {
      if (!isAlike(known)) continue;
      if (known.position.covering(added.position) == known.position) return false;
      // A search gives an element or the end, and only an element is then read.
      widens =
          widens || !known.position.isExact() || ++count == mostExact || known.isAtEnd() || added.isAtEnd();
      all = all.covering(known.position);
    }
    if (widens) {
      llvm::erase_if(all_, isAlike);
      added.position = all;
    }
    all_.push_back(added);
    return true;
  }

  bool add(const Pointees& others, Position shift = {}) {
    bool grew = false;
    for (const Pointee& other : others) grew |= add(other + shift);
    return grew;
  }

 private:
  llvm::SmallVector<Pointee, 2> all_;
};

}  // namespace skelc
