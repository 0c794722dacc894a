// What the passes over LLVM IR need to know about the C++ type of an object in host memory.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace clang {
class CXXRecordDecl;
}

namespace skelc {

class HostType;
using HostTypeRef = std::shared_ptr<const HostType>;

/// An element or accumulator type, as kernels see it.
struct ValueType {
  std::uint64_t size = 0;
  std::uint64_t align = 0;
  /// The arithmetic type with the same bits; empty for a class.
  std::string scalar;
  /// C++ lets a pointer to a part of a std::complex go on to its neighbours in an array.
  bool isComplex = false;
};

/// A container whose elements can travel with a launch.
struct Container {
  /// How many elements lie behind a `pointer` is only found at the call.
  enum class Kind : std::uint8_t { vector, matrix, tensor, stdVector, string, span, stringView, pointer };
  Kind kind = Kind::vector;
  ValueType element;
  /// For a span whose type says how long it is.
  std::optional<std::uint64_t> length;
  /// Such pointers lead to host memory.
  bool holdsPointers = false;
  /// Where it has the pointer to its first element.
  std::uint64_t beginOffset = 0;
  unsigned rank = 1;
  HostTypeRef elementType = nullptr;

  [[nodiscard]] bool isSkels() const {
    return kind == Kind::vector || kind == Kind::matrix || kind == Kind::tensor;
  }
  [[nodiscard]] bool isView() const { return kind == Kind::span || kind == Kind::stringView || isPointer(); }
  [[nodiscard]] bool isPointer() const { return kind == Kind::pointer; }
};

/// An array inside an object, seen as a span of its innermost elements.
struct MemberArray {
  std::uint64_t offset = 0;
  Container elements;
};

/// A pointer or reference inside an object.
struct PointerField {
  enum class Kind : std::uint8_t {
    reference,  ///< To one object of a known type, which can travel with a launch.
    self,       ///< A captured `this`, likewise.
    function,
    elements,  ///< Into the elements of a container.
    raw,       ///< To one object or into an array, as its uses show. It may be null.
    opaque,    ///< It cannot be followed, as one in a union, which may not be the active member.
    vtable,
  };
  Kind kind = Kind::raw;
  std::uint64_t offset = 0;
  /// The capture or member that the user knows it by, after the members that hold it, as in "grid.cells".
  std::string name;
  /// For `reference`, `self`, `function` and `raw`.
  HostTypeRef target;
  /// For `elements` and `raw`: the container, and how far this pointer is from the one to its first element.
  std::optional<Container> container = std::nullopt;
  std::uint64_t offsetInContainer = 0;

  /// The same for all pointers of one container.
  [[nodiscard]] std::uint64_t start() const { return offset - offsetInContainer; }
};

class HostType {
 public:
  virtual ~HostType() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  /// Zero if the type is incomplete.
  [[nodiscard]] virtual std::uint64_t size() const = 0;
  [[nodiscard]] virtual std::uint64_t align() const = 0;

  [[nodiscard]] virtual bool isClosure() const = 0;
  /// As ValueType::isComplex.
  [[nodiscard]] virtual bool isComplex() const = 0;
  /// Equal for equal function types, in any file.
  [[nodiscard]] virtual std::string signature() const = 0;
  /// In order of offset.
  [[nodiscard]] virtual const std::vector<PointerField>& pointerFields() const = 0;
  /// The capture or member that holds this byte; empty if there is none.
  [[nodiscard]] virtual std::string memberAt(std::uint64_t offset) const = 0;
  /// Whether these bytes are one number, and not several members or part of one.
  [[nodiscard]] virtual bool hasNumberAt(std::uint64_t offset, std::uint64_t size) const = 0;
  /// The outermost array that holds this byte.
  [[nodiscard]] virtual std::optional<MemberArray> arrayAt(std::uint64_t offset) const = 0;
  /// The closure types that are part of this one, whose layouts the host compiler must agree on.
  [[nodiscard]] virtual std::vector<const clang::CXXRecordDecl*> closures() const = 0;
};

}  // namespace skelc
