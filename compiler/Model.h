// The skeleton calls of a source file, as the front end finds them.
#pragma once

#include "Diagnostics.h"
#include "HostType.h"

#include <map>
#include <optional>

namespace clang {
class CallExpr;
class DeclRefExpr;
class FunctionDecl;
class Type;
}  // namespace clang

namespace skelc {

struct Parameter {
  enum class Role : std::uint8_t { given, index, input, changeable, result };
  Role role = Role::input;
  ValueType type;
};

/// An instance of one of the `call` functions in skel/detail/entries.hpp.
struct Entry {
  const clang::FunctionDecl* function = nullptr;
  /// Its first parameter: the user's callable.
  HostTypeRef callable;
  /// The others.
  std::vector<Parameter> parameters;
  /// Its last product may be rounded together with the sum that the kernel makes of it.
  bool feedsSum = false;
  /// It takes a Window, whose offsets must be constants for a kernel to keep it in registers.
  bool takesWindow = false;
  /// The callable is the library's stand-in, not an argument of the call.
  bool isIdentity = false;
  /// If the callable is a function pointer, the type that it points to.
  HostTypeRef pointee;
  /// The function that it points to, if the call says.
  const clang::FunctionDecl* constant = nullptr;
};

/// What the kernel of a stencil is built for.
struct StencilShape {
  ValueType neighbour;
  bool isGrid = false;
  /// An enumerator of skel::detail::Edge.
  std::string edge;
  /// As the call gives them, or a guess.
  std::uint64_t rowRadius = 1;
  std::uint64_t colRadius = 1;
};

/// One pass over the data.
struct Job {
  const clang::Type* type = nullptr;
  /// An enumerator of skel::detail::Pattern.
  std::string pattern;
  bool hasInit = false;
  /// The element's entry, then the operator's if there is one.
  std::vector<Entry> entries;
  std::optional<StencilShape> stencil = std::nullopt;
};

/// A skeleton call in the text. In a template it may have a job for each instance.
struct CallSite {
  const clang::DeclRefExpr* callee = nullptr;
  std::string skeleton;
  Place place;
  std::vector<Job> jobs;
  /// The job of each instance that has only one.
  std::map<const clang::CallExpr*, std::size_t> onlyJobs = {};
};

}  // namespace skelc
