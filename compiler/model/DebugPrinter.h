// Implements --print-after, which shows what a step of the translation has made.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Twine.h>
#include <llvm/Support/raw_ostream.h>

#include <string>
#include <vector>

namespace skelc {

class DebugPrinter {
 public:
  /// This name selects every step.
  static constexpr llvm::StringLiteral all = "all";

  DebugPrinter() = default;
  explicit DebugPrinter(std::vector<std::string> steps) : steps_(std::move(steps)) {}

  [[nodiscard]] const std::vector<std::string>& steps() const { return steps_; }

  /// If the user asked for `step`, writes a heading to stderr and lets `print` write the rest. `subject`
  /// names what the step worked on, such as a file. The driver only accepts the steps in `printableSteps()`.
  void after(llvm::StringRef step, const llvm::Twine& subject,
             llvm::function_ref<void(llvm::raw_ostream&)> print) const {
    if (!llvm::is_contained(steps_, step) && !llvm::is_contained(steps_, all)) return;
    llvm::buffer_ostream out(llvm::errs());
    out << "*** after " << step << ": " << subject << " ***\n";
    print(out);
  }

 private:
  std::vector<std::string> steps_;
};

}  // namespace skelc
