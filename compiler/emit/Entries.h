// Compiles the entries of one file: for each, its functions for the devices and the function that fills its
// argument block on the host.
#pragma once

#include "emit/Addresses.h"
#include "emit/Functions.h"
#include "emit/Values.h"

namespace skelc {

struct CompiledEntry : EntryPlan {
  /// If there are any, nothing else is set.
  std::vector<Refusal> refusals;

  std::vector<Refusal> warnings;

  WrittenFunctions functions;
  /// `void name(const void* callable, std::byte* argBlock)`; empty if the argument block is.
  std::string capture;
  /// The initialiser of Program::effects; may be empty.
  std::string effects;
  /// Defines what both refer to.
  std::string captureText;

  /// `void name(const void* callable, const void* uniform, Binding* bindings, std::size_t argBlockOffset)`,
  /// which fills one Binding for each of the argument block's containers.
  std::string bind;
  std::string bindText;
  /// The Bodies of the library's that the bindings refer to.
  std::vector<std::string> helpers;

  /// Closure types whose layout the argument block depends on.
  std::vector<const clang::CXXRecordDecl*> closures;
  /// What travels with the launch and how containers are placed, for --report.
  std::vector<std::string> carried;
};

/// The name of one of CompiledEntry::helpers.
std::string helperName(const std::string& helper);

class Entries {
 public:
  Entries(Lowering& lowering, const GeneratedCode& code, Addresses& addresses, std::size_t unit)
      : lowering_(lowering), code_(code), addresses_(addresses), unit_(unit) {}

  /// `pointee` is the name in the module of the function that the callable points to, if it is a pointer.
  const CompiledEntry& compile(const Entry& entry, const std::string& pointee);

  [[nodiscard]] FileScope& file() { return file_; }

 private:
  CompiledEntry compileAnew(const Entry& entry, const std::string& pointee);
  void writeCapture(const LoweredEntry& lowered, CompiledEntry& compiled);
  void writeBind(const Entry& entry, const LoweredEntry& lowered, CompiledEntry& compiled);
  std::string writeOverlaps(const LoweredEntry& lowered, CompiledEntry& compiled);
  std::string writeVariables(const LoweredEntry& lowered, CompiledEntry& compiled);
  std::string addressAt(const HostPath& path);
  std::string referenceTo(const Pick& pick);
  std::string declareHostObjects(const LoweredEntry& lowered);
  std::string hostAddress(const PointsTo& pointsTo, unsigned object);
  std::string numbering(const HostType& type);

  Lowering& lowering_;
  const GeneratedCode& code_;
  Addresses& addresses_;
  std::size_t unit_;
  FileScope file_;
  std::map<std::tuple<const clang::FunctionDecl*, std::string, bool>, CompiledEntry> compiled_;
};

}  // namespace skelc
