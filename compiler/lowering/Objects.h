// The things in memory that an entry can reach, and the pointers that each holds.
#pragma once

#include "Symbols.h"
#include "lowering/Pointees.h"

#include <llvm/ADT/DenseMap.h>

#include <deque>

namespace llvm {
class Constant;
class DataLayout;
class GlobalVariable;
class Type;
class Value;
}  // namespace llvm

namespace skelc {

struct Object {
  enum class Kind : std::uint8_t {
    local,
    operand,  ///< An element or the result; `value` is the entry's argument.
    table,    ///< A constant that is known when the file is translated.
    function,
    host,          ///< The callable, a global, or what a reference in one refers to. Copied at each call.
    elements,      ///< Of a captured container.
    supplied,      ///< Of a container that the library has put in the Given.
    hostFunction,  ///< Whatever a function pointer in a host object points to.
    unusable,      ///< Host memory that cannot be copied; `slot` says why, if there is one.
    null,
    ignored,  ///< Comes from something that is refused already.
  };
  Kind kind = Kind::ignored;
  const llvm::Value* value = nullptr;
  HostTypeRef type = nullptr;
  const Symbol* global = nullptr;
  /// For what a host object points to: that object, and the pointer in it.
  unsigned parent = 0;
  const PointerSlot* slot = nullptr;
};

/// A pointer in memory, and where it may point.
struct Cell {
  Position position;
  Pointees pointees;
};

class Objects {
 public:
  Objects(const llvm::DataLayout& layout, const Symbols& symbols);

  static constexpr unsigned null = 0;
  static constexpr unsigned ignored = 1;
  static constexpr unsigned unknown = 2;
  static constexpr unsigned supplied = 3;

  [[nodiscard]] const Object& operator[](unsigned object) const { return objects_[object]; }
  [[nodiscard]] unsigned size() const { return objects_.size(); }

  /// The object for `object.value`, made if it is new.
  unsigned add(Object object);
  [[nodiscard]] std::optional<unsigned> find(const llvm::Value& value) const;
  /// The object behind a pointer in a host object, if anything has loaded that pointer.
  [[nodiscard]] std::optional<unsigned> findBehind(unsigned parent, const PointerSlot& slot) const;

  /// How a host object or a container is reached, which is the same in every analysis of an entry.
  [[nodiscard]] std::string pathOf(unsigned object) const;

  Pointees pointeesOf(const llvm::Constant& constant);

  /// The pointers in `size` bytes at `start`, at positions relative to it.
  std::vector<Cell> read(Pointee start, std::optional<std::uint64_t> size);
  /// Whether memory may now hold something new.
  bool write(Pointee place, const Pointees& pointers);

 private:
  unsigned objectOf(const llvm::GlobalVariable& global);
  unsigned behind(unsigned parent, const PointerSlot& slot);
  void addTableCells(const llvm::Constant& constant, std::int64_t offset, std::vector<Cell>& cells);

  const llvm::DataLayout& layout_;
  const Symbols& symbols_;
  std::deque<Object> objects_;
  llvm::DenseMap<const llvm::Value*, unsigned> byValue_;
  std::map<std::pair<unsigned, std::uint64_t>, unsigned> bySlot_;
  std::map<unsigned, std::vector<Cell>> cells_;
};

/// The slots of `type` that an access may read. An index known only at run time is taken to stay in an array.
std::vector<const PointerSlot*> slotsWithin(const HostType& type, Position start,
                                            std::optional<std::uint64_t> size);

/// Where a member of a struct, or an element of an array or vector, starts.
std::uint64_t offsetOfPart(llvm::Type& whole, unsigned part, const llvm::DataLayout& layout);

/// A vtable or type_info: stored when a polymorphic object is made, and never followed on a device.
bool isRuntimeTypeData(const llvm::GlobalVariable& global);

}  // namespace skelc
