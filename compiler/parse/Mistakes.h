// An error inside the library's headers comes from a call of the user's that is not valid. This reports it
// there, once, and leaves out the way through the headers.
#pragma once

#include <memory>

namespace clang {
class CompilerInstance;
class DiagnosticConsumer;
}  // namespace clang

namespace skelc {

/// Returns a printer of diagnostics that holds each back until the next one comes, or it is told to `finish`.
std::unique_ptr<clang::DiagnosticConsumer> makeMistakePrinter(clang::CompilerInstance& compiler);

}  // namespace skelc
