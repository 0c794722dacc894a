// The things in memory that an entry can reach, and the pointers that each holds.
#pragma once

#include "analysis/Pointees.h"
#include "model/Symbols.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/GlobalVariable.h>

#include <deque>
#include <set>

namespace skelc {

struct Object {
  enum class Kind : std::uint8_t {
    local,
    operand,  ///< An element or the result; `value` is the entry's argument.
    table,    ///< A constant that is known when the file is translated.
    function,
    host,          ///< The callable, a global, or what a reference in one refers to. Copied at each call.
    elements,      ///< Of a captured container.
    supplied,      ///< Of a container that the library has put in the Uniform; one for each of its pointers.
    hostFunction,  ///< Whatever a function pointer in a host object points to.
    unusable,      ///< Host memory that cannot be copied; `field` says why, if there is one.
    null,
    ignored,  ///< Comes from something that is refused already.
  };
  Kind kind = Kind::ignored;
  const llvm::Value* value = nullptr;
  HostTypeRef type = nullptr;
  const Symbol* global = nullptr;
  /// If a pointer in a host object leads here, these are that object and that pointer.
  unsigned parent = 0;
  const PointerField* field = nullptr;
  /// Raw pointers that are compared with each other have the same number here. It is zero for all else.
  unsigned comparedSet = 0;

  [[nodiscard]] bool isBehindPointer() const {
    return field != nullptr && field->kind == PointerField::Kind::raw;
  }
  [[nodiscard]] bool isPointersArray() const { return kind == Kind::elements && isBehindPointer(); }
};

/// What an entry's raw pointers lead to. They go by Objects::pathOf. Any other is never followed.
struct PointerTargets {
  /// Each has its Object::comparedSet.
  std::map<std::string, unsigned> arrays;
  std::set<std::string> objects;
  /// While the uses are not yet known, every pointer but the `arrays` is taken to lead to one object.
  bool isGuess = false;
};

/// A pointer in memory, and where it may point.
struct Cell {
  Position position;
  Pointees pointees;
  /// False if a subscript put it there, so that it may as well lie elsewhere.
  bool isCertain = true;
};

class Objects {
 public:
  Objects(const llvm::DataLayout& layout, const Symbols& symbols, PointerTargets targets);

  static constexpr unsigned null = 0;
  static constexpr unsigned ignored = 1;
  static constexpr unsigned unknown = 2;
  /// What the pointers in a container's elements lead to.
  static constexpr unsigned nested = 3;

  [[nodiscard]] const Object& operator[](unsigned object) const { return objects_[object]; }
  [[nodiscard]] unsigned size() const { return objects_.size(); }

  /// Returns the number of the object for `object.value`, and adds the object if it is new.
  unsigned add(Object object);
  [[nodiscard]] std::optional<unsigned> find(const llvm::Value& value) const;
  /// Returns the object behind a pointer in a host object, if anything has loaded that pointer.
  [[nodiscard]] std::optional<unsigned> findBehind(unsigned parent, const PointerField& field) const;

  /// Returns the object behind the pointer at this offset of the Uniform.
  unsigned suppliedAt(std::int64_t offset);

  /// Spells the pointers that lead to a host object or container. Unlike its number, this outlasts the
  /// analysis.
  [[nodiscard]] std::string pathOf(unsigned object) const;

  /// Returns whether a host object lies behind a pointer that may be null, or a subscript that may be too
  /// large.
  [[nodiscard]] bool mayBeAbsent(unsigned object) const;

  /// Returns the way to a place in a host object, without a description.
  [[nodiscard]] HostPath wayTo(unsigned object, std::uint64_t offset) const;

  Pointees pointeesOf(const llvm::Constant& constant);

  /// Returns the pointers in the `size` bytes at `start`, at positions relative to `start`.
  std::vector<Cell> read(Pointee start, std::optional<std::uint64_t> size);
  /// Records that the pointers may be stored at `place`. Returns whether that is new.
  bool write(Pointee place, const Pointees& pointers);

 private:
  unsigned objectOf(const llvm::GlobalVariable& global);
  unsigned behind(unsigned parent, const PointerField& field);
  void addTableCells(const llvm::Constant& constant, std::int64_t offset, std::vector<Cell>& cells);

  const llvm::DataLayout& layout_;
  const Symbols& symbols_;
  PointerTargets targets_;
  std::deque<Object> objects_;
  llvm::DenseMap<const llvm::Value*, unsigned> byValue_;
  std::map<std::pair<unsigned, std::uint64_t>, unsigned> byField_;
  std::map<std::int64_t, unsigned> supplied_;
  std::map<unsigned, std::vector<Cell>> cells_;
};

/// Where a member of a struct, or an element of an array or vector, starts.
std::uint64_t offsetOfPart(llvm::Type& whole, unsigned part, const llvm::DataLayout& layout);

/// A vtable or type_info: stored when a polymorphic object is made, and never followed on a device.
bool isRuntimeTypeData(const llvm::GlobalVariable& global);

}  // namespace skelc
