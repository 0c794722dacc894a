#include "parse/Mistakes.h"

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnostic.h>

#include <set>

namespace skelc {
namespace {

using clang::DiagnosticsEngine;
using clang::StoredDiagnostic;

/// Holds each error until all its notes are there.
class MistakePrinter : public clang::DiagnosticConsumer {
 public:
  explicit MistakePrinter(clang::CompilerInstance& compiler)
      : compiler_(compiler), printer_(llvm::errs(), compiler.getLangOpts(), compiler.getDiagnosticOpts()) {}

  void HandleDiagnostic(DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    if (level != DiagnosticsEngine::Note) finish();
    held_.emplace_back(level, diagnostic);
  }

  void finish() override {
    if (held_.empty()) return;
    const std::vector<StoredDiagnostic> all = std::exchange(held_, {});
    // The errors at each use of a constant that Clang cannot compute would say nothing more.
    if (lacksConstant_ &&
        (all.front().getMessage().contains("constant") || all.front().getMessage().contains("captured")))
      return;
    const auto inLibrary = [&](const StoredDiagnostic& each) { return isInLibrary(each.getLocation()); };
    const auto last = llvm::find_if(llvm::reverse(all), inLibrary);
    // The notes lead outwards, so the user's call follows the last one in the library.
    const auto call = std::find_if(last.base(), all.end(), isRequest);
    const StoredDiagnostic& error = all.front();
    const bool isUsers =
        error.getLocation().isInvalid() || (!inLibrary(error) && !error.getLocation().isInSystemHeader());
    if (last != all.rend() && call != all.end() && !isUsers)
      return reportAt(*call, error, {call + 1, all.end()});
    // Clang takes a function whose check has failed for one that does not match.
    if (calls_.contains(lineOf(error))) return;
    if (llvm::any_of(all, [&](const StoredDiagnostic& each) { return isInMathHeader(each.getLocation()); }) &&
        error.getMessage().contains("constant expression")) {
      print(error, error.getLevel(), error.getMessage());
      print(bare(error), DiagnosticsEngine::Note, constantMath);
      lacksConstant_ = true;
      return;
    }
    for (const StoredDiagnostic& each : all) {
      if (&each == &error || !inLibrary(each)) print(each, each.getLevel(), each.getMessage());
    }
    if (last != all.rend() && llvm::is_contained({clang::diag::err_ovl_no_viable_function_in_call,
                                                  clang::diag::err_ovl_ambiguous_call},
                                                 error.getID()))
      print(bare(error), DiagnosticsEngine::Note, argumentOrder);
  }

 private:
  static constexpr const char* argumentOrder =
      "a skeleton takes its functions, then a stencil's radius and edge, then its inputs as whole "
      "containers, then a start value, and "
      "last skel::into(out); skel::map takes one input, and skel::zipWith several";

  static constexpr const char* constantMath =
      "only g++ computes the functions of <cmath> in constant expressions, which C++20 does not allow; make "
      "the variable "
      "'const' instead of 'constexpr', or write its value, such as std::numbers::sqrt2";

  /// A note at the same place, with no ranges, does not quote the line again.
  static StoredDiagnostic bare(const StoredDiagnostic& error) {
    return {DiagnosticsEngine::Note, 0, "", error.getLocation(), {}, {}};
  }

  static bool isRequest(const StoredDiagnostic& note) {
    return note.getLevel() == DiagnosticsEngine::Note && note.getLocation().isValid() &&
           !note.getLocation().isInSystemHeader() &&
           (note.getMessage().ends_with("requested here") ||
            note.getMessage().starts_with("while substituting"));
  }

  [[nodiscard]] llvm::StringRef fileOf(clang::SourceLocation location) const {
    const clang::SourceManager& sources = compiler_.getSourceManager();
    return location.isValid() ? sources.getFilename(sources.getFileLoc(location)) : "";
  }
  [[nodiscard]] bool isInLibrary(clang::SourceLocation location) const {
    return fileOf(location).contains("include/skel/");
  }
  [[nodiscard]] bool isInMathHeader(clang::SourceLocation location) const {
    return fileOf(location).ends_with("/cmath") || fileOf(location).ends_with("/mathcalls.h");
  }

  [[nodiscard]] std::pair<clang::FileID, unsigned> lineOf(const StoredDiagnostic& diagnostic) const {
    if (diagnostic.getLocation().isInvalid()) return {};
    const clang::FullSourceLoc location = diagnostic.getLocation().getFileLoc();
    return {location.getFileID(), location.getLineNumber()};
  }

  void reportAt(const StoredDiagnostic& call, const StoredDiagnostic& error,
                const std::vector<StoredDiagnostic>& outer) {
    if (!calls_.insert(lineOf(call)).second) return;
    llvm::StringRef text = error.getMessage();
    if (text.starts_with("static assertion failed"))
      text = text.split(text.contains("': ") ? "': " : ": ").second;
    print(call, error.getLevel(), text.empty() ? error.getMessage() : text);
    for (const StoredDiagnostic& note : llvm::make_filter_range(outer, isRequest))
      print(note, note.getLevel(), note.getMessage());
  }

  void print(const StoredDiagnostic& place, DiagnosticsEngine::Level level, llvm::StringRef text) {
    printer_.emitDiagnostic(place.getLocation(), level, text, place.getRanges(), place.getFixIts());
  }

  clang::CompilerInstance& compiler_;
  clang::TextDiagnostic printer_;
  std::vector<StoredDiagnostic> held_;
  /// The lines of the calls that have been reported.
  std::set<std::pair<clang::FileID, unsigned>> calls_;
  bool lacksConstant_ = false;
};

}  // namespace

std::unique_ptr<clang::DiagnosticConsumer> makeMistakePrinter(clang::CompilerInstance& compiler) {
  compiler.getDiagnostics().setTemplateBacktraceLimit(0);
  return std::make_unique<MistakePrinter>(compiler);
}

}  // namespace skelc
