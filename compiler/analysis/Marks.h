// Marks keep facts of the C++ source visible through LLVM's optimisations. Each is a call that stands for its
// first argument, and that no pass can see through. skel/detail/storage/subscripts.hpp declares those that
// the containers make themselves.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/InstrTypes.h>

#include <cstdint>
#include <optional>

namespace skelc {

enum class Mark : std::uint8_t {
  element,  ///< (address, index): one element of a container. Arithmetic on it may lead to any other.
  row,      ///< (address, row, length, element size): a row of a matrix.
  cell,     ///< (address, subscripts...): one element of a matrix or tensor. Those that it lacks are -1.
  array,    ///< (address, bytes): an array, which arithmetic on the address does not leave.
  span,     ///< (address, first, bytes): an element of this std::span, as its subscripts must stay in it.
  own,      ///< (address, bytes, slot): the own element or row, which helpers test against. This one stays.
};

std::optional<Mark> markOf(const llvm::Value& value);

/// Whether this is the address of a window's neighbour: a call that takes the input, and the distance in
/// rows, columns, planes and volumes. Unlike a mark, it stays until the entry is written.
bool isNeighbour(const llvm::Value& value);

/// One coordinate of the function's element, `first + position * step`. This call stays too.
struct Coordinate {
  const llvm::Value* position;
  /// Axis 0 is the innermost.
  unsigned axis;
  const llvm::Value* first;
  const llvm::Value* step;
};
std::optional<Coordinate> coordinateOf(const llvm::Value& value);

/// Whether this divides by an extent of the call's shape, on the way to a coordinate.
bool findsCoordinate(const llvm::Value& value);

/// Returns the address that a mark stands for. Any other value is returned as it is.
const llvm::Value& unmarked(const llvm::Value& value);

/// Marks each subscript of an array, and each array that decays to a pointer. Only Clang's own IR shows them.
void markArrays(llvm::Function& function);

/// Marks the address that a call into the standard library returns, unless that has been done. `isInSpan` if
/// the call is a subscript, or the like, of the span that it is a member of.
void markElement(llvm::CallBase& call, bool isInSpan);

/// Marks a step from a raw pointer by `index` elements.
void markElement(llvm::Instruction& address, llvm::Value& index);

/// Adds a Mark::own on the mark of an element or row.
void markOwn(llvm::CallBase& owner, std::uint64_t elementSize, unsigned slot);

/// Removes the marks that `isUnwanted` picks. Returns whether there were any.
bool removeMarks(llvm::Function& function, llvm::function_ref<bool(const llvm::CallBase&)> isUnwanted);

/// Removes the marks that tell nothing, as they keep variables out of registers. Returns whether it did.
bool removeIdleMarks(llvm::Function& function);

}  // namespace skelc
