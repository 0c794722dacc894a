// The skeleton calls of a source file, as the front end finds them.
#pragma once

#include "model/Diagnostics.h"
#include "model/HostType.h"

#include <skel/detail/contract/pattern.hpp>

#include <map>
#include <optional>

namespace clang {
class CallExpr;
class DeclRefExpr;
class FunctionDecl;
class Type;
}  // namespace clang

namespace skelc {

using skel::detail::Fusion;
using skel::detail::ScheduleKind;

struct Parameter {
  enum class Role : std::uint8_t { uniform, index, input, changeable, result };
  Role role = Role::input;
  ValueType type;
  /// Of an index, the number of its dimensions.
  unsigned rank = 0;
  /// Of an input or a result, the type as the user knows it.
  HostTypeRef element = nullptr;
  /// It is an index that need not count from zero, or in steps of one.
  bool isRange = false;
};

/// What the kernel of a stencil is built for.
struct StencilShape {
  ValueType neighbour;
  unsigned rank = 1;
  skel::detail::Edge edge = {};
  /// As the call gives them, or a guess.
  std::uint64_t rowRadius = 1;
  std::uint64_t colRadius = 1;
  bool isRadiusKnown = false;
};

/// An instance of an entry's `call` (skel/detail/front/entries.hpp).
struct Entry {
  const clang::FunctionDecl* function = nullptr;
  /// Its first parameter: the user's callable.
  HostTypeRef callable;
  /// The others.
  std::vector<Parameter> parameters;
  /// Of its function in the Body.
  std::string name;
  /// As in skel::detail::EntryTraits.
  bool feedsSum = false;
  bool isIndependent = false;
  /// It runs for each element of the call, so its inputs are the operands.
  bool isFirst = false;
  /// It may accumulate into variables, as its job can make sums.
  bool maySum = false;
  /// The text of the call shows that each range takes steps of one.
  bool hasUnitSteps = false;
  /// If it takes a Window.
  std::optional<StencilShape> window;
  /// Which argument of the skeleton the callable is, if it can be traced to one.
  std::optional<unsigned> argument;
  /// The callable is the library's, not an argument of the call.
  bool isLibrarys = false;
  /// If the callable is a function pointer, the type that it points to.
  HostTypeRef pointee;
  /// The function that it points to, if the call says.
  const clang::FunctionDecl* constant = nullptr;

  /// Whether its parameters are the Uniform and then the call's operands.
  [[nodiscard]] bool takesOperands() const {
    return isFirst && !parameters.empty() && parameters.front().role == Parameter::Role::uniform;
  }

  /// Of the call's shape, as far as the function can tell.
  [[nodiscard]] unsigned rank() const {
    unsigned highest = window ? window->rank : 1;
    for (const Parameter& parameter : parameters) highest = std::max(highest, parameter.rank);
    return highest;
  }
};

/// A type in skel::detail::patterns.
struct Pattern : skel::detail::Descriptor {
  std::string name;
  /// In skel/detail/patterns.
  std::string folder;
};

/// One sweep over the data.
struct Job {
  const clang::Type* type = nullptr;
  Pattern pattern;
  bool hasInit = false;
  /// The first runs for each element.
  std::vector<Entry> entries;
  /// If the call stands in a wrapper that was given the user's lambda, where that is, as "file:line".
  std::string origin = {};
  /// The pattern that runs it if its function accumulates into variables.
  std::optional<Pattern> withSums = std::nullopt;

  [[nodiscard]] const std::optional<StencilShape>& stencil() const { return entries.front().window; }
  [[nodiscard]] const std::vector<Parameter>& parameters() const { return entries.front().parameters; }
  /// The parameters from here on are the pattern's terms.
  [[nodiscard]] std::size_t firstTerm() const { return parameters().size() - pattern.terms; }
  [[nodiscard]] const ValueType& term() const { return parameters()[firstTerm()].type; }
};

/// A skeleton call in the text. In a template it may have a job for each instance.
struct CallSite {
  const clang::DeclRefExpr* callee = nullptr;
  std::string skeleton;
  Place place;
  std::vector<Job> jobs;
  struct MainJob {
    std::size_t job = 0;
    bool hasAuxiliaries = false;
  };
  /// For each instance that has only one job that is not auxiliary.
  std::map<const clang::CallExpr*, MainJob> mainJobs = {};
};

}  // namespace skelc
