#include "model/Diagnostics.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

namespace skelc {

void Diagnostics::refuse(const Refusal& refusal) {
  failed_ = true;
  report(Level::error, refusal);
}

void Diagnostics::warn(const Refusal& warning) { report(Level::warning, warning); }

void Diagnostics::report(Level level, const Refusal& refusal) {
  const Cause& cause = refusal.cause;
  const Place place = cause.isOfDeclaration ? Place() : refusal.place;
  if (!said_.emplace(place.file, place.line, cause.what).second) return;

  const char* const prefix = cause.fault == Fault::limit      ? "not supported: "
                             : cause.fault == Fault::compiler ? "internal error in skelc: "
                                                              : "";
  print(level, {refusal.place, prefix + cause.what}, true);
  for (const Note& note : refusal.notes) print(Level::note, note, note.place != refusal.place);
  const std::string wayOut =
      cause.fault == Fault::compiler ? "this is a bug; please report it with the source file" : cause.wayOut;
  if (!wayOut.empty()) print(Level::note, {refusal.place, wayOut}, false);
}

void Diagnostics::remark(const Note& remark, const std::vector<Note>& notes) {
  print(Level::remark, remark, false);
  for (const Note& note : notes) print(Level::note, note, false);
}

void Diagnostics::print(Level level, const Note& message, bool quote) const {
  const Place& place = message.place;
  const auto kind = level == Level::error     ? llvm::SourceMgr::DK_Error
                    : level == Level::warning ? llvm::SourceMgr::DK_Warning
                    : level == Level::remark  ? llvm::SourceMgr::DK_Remark
                                              : llvm::SourceMgr::DK_Note;
  const std::string line = quote ? lineAt(place) : "";
  const unsigned column = std::max(place.column, 1U);
  if (column <= line.size()) {
    const llvm::SourceMgr none;
    llvm::SMDiagnostic(none, {}, place.file, static_cast<int>(place.line), static_cast<int>(column - 1), kind,
                       message.text, line, {})
        .print(nullptr, llvm::errs());
  } else {
    llvm::SMDiagnostic(place.text() + ':' + std::to_string(column), kind, message.text)
        .print(nullptr, llvm::errs());
  }
}

std::string Diagnostics::lineAt(const Place& place) const {
  for (const std::string& directory : directories_) {
    llvm::SmallString<256> path(place.file);
    llvm::sys::path::make_absolute(directory, path);
    const auto file = llvm::MemoryBuffer::getFile(path);
    if (!file) continue;
    llvm::StringRef rest = (*file)->getBuffer();
    for (unsigned line = 1; line < place.line && !rest.empty(); ++line) rest = rest.split('\n').second;
    return rest.split('\n').first.rtrim('\r').str();
  }
  return "";
}

}  // namespace skelc
