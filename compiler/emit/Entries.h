// Compiles the entries of one file: for each, its functions for the devices and the function that fills its
// image on the host.
#pragma once

#include "emit/Addresses.h"
#include "emit/Functions.h"

namespace skelc {

/// How much work a function is for each element.
struct Effort {
  static constexpr unsigned heavyCost = 300;

  /// Roughly, in a GPU's instructions.
  unsigned cost = 0;
  bool loops = false;
  /// It reads a container of the library's. With several neighbouring results a thread, a warp's reads would
  /// lie far apart.
  bool strides = false;

  [[nodiscard]] bool isHeavy() const { return loops || cost > heavyCost || strides; }
  [[nodiscard]] bool isBusy() const { return !isHeavy() && cost > heavyCost / 4; }
  [[nodiscard]] bool unrolls() const { return !loops && cost <= 10 * heavyCost; }
};

struct CompiledEntry {
  /// If there are any, nothing else is set.
  std::vector<Refusal> refusals;

  WrittenFunctions functions;
  /// `void name(const void* callable, std::byte* image)`; empty if the image is.
  std::string capture;
  std::string captureText;
  Image image;

  /// `void name(const void* callable, const void* given, Binding* bindings, std::size_t imageOffset)`, which
  /// fills one Binding for each of `merges`.
  std::string bind;
  std::string bindText;
  /// The Body of each container's merge; empty for one that is only read.
  std::vector<std::string> merges;
  /// The Body's Caches, in terms of its `imageOffset`.
  std::vector<std::string> caches;

  /// For each parameter, whether the function may write to it.
  std::vector<bool> writes;
  Effort effort;
  /// It scatters to, accumulates into or otherwise changes a captured container.
  bool writesContainer = false;
  bool usesGiven = false;
  /// It ends and cannot fault, whatever values it is given.
  bool isHarmless = false;
  /// Closure types whose layout the image depends on.
  std::vector<const clang::CXXRecordDecl*> closures;
  /// What travels with the launch and how containers are placed, for --report.
  std::vector<std::string> carried;
};

std::string spell(const ValueType& type);
/// The name of one of CompiledEntry::merges.
std::string mergeName(const std::string& merge);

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
  void writeBind(const LoweredEntry& lowered, CompiledEntry& compiled);
  std::string hostAddress(const Reach& reach, unsigned object);
  std::string numbering(const HostType& type);

  Lowering& lowering_;
  const GeneratedCode& code_;
  Addresses& addresses_;
  std::size_t unit_;
  FileScope file_;
  std::map<std::pair<const clang::FunctionDecl*, std::string>, CompiledEntry> compiled_;
};

}  // namespace skelc
