// --build: compiles the translations and the other inputs in a temporary folder, and links them.
#pragma once

#include "Translate.h"
#include "driver/Commands.h"
#include "driver/Cuda.h"
#include "driver/Installation.h"
#include "driver/Options.h"
#include "driver/Units.h"

#include <llvm/Support/Error.h>

namespace skelc {

/// This goes before the user's flags, so that any -O among them wins.
inline constexpr const char* defaultOptimisation = "-O3";

class Builder {
 public:
  /// Finds the tools and libraries, so that a missing one is named before anything is translated.
  static llvm::Expected<Builder> create(const Options& options, const Installation& installation);

  /// Takes a unit and a translation for each C++ input, in order.
  [[nodiscard]] llvm::Error build(llvm::ArrayRef<Compilation> units, llvm::ArrayRef<Translation> translations,
                                  const std::string& output) const;

 private:
  class Plan;

  Builder(const Options& options, const Installation& installation)
      : options_(&options), installation_(&installation) {}

  llvm::Error planTranslation(Plan& plan, const Compilation& unit, const Translation& translation) const;
  llvm::Error planCudaInput(Plan& plan, const std::string& path) const;
  llvm::Error planOtherInput(Plan& plan, const std::string& path) const;
  [[nodiscard]] Command linkCommand(const Plan& plan, llvm::ArrayRef<Compilation> units,
                                    const std::string& program) const;

  const Options* options_;
  const Installation* installation_;
  /// These are the compiler flags that follow "--".
  Flags flags_;
  Words hostCompiler_;
  /// This starts each nvcc command and names the architectures. It is empty if nothing needs CUDA.
  Words nvcc_;
  Words libraries_;
};

}  // namespace skelc
