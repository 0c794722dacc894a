#include "analysis/Trace.h"

#include "model/Text.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instruction.h>
#include <llvm/Support/Path.h>

namespace skelc {
namespace {

struct StackFrame {
  Place place;
  const llvm::DISubprogram* function;
};

std::string fileOf(const llvm::DIScope& scope) {
  const llvm::StringRef directory = scope.getDirectory();
  if (directory.empty() || directory == "." || llvm::sys::path::is_absolute(scope.getFilename()))
    return scope.getFilename().str();
  return (directory + "/" + scope.getFilename()).str();
}

/// Innermost first.
void addFrames(const llvm::Instruction& instruction, std::vector<StackFrame>& frames) {
  for (const llvm::DILocation* location = instruction.getDebugLoc(); location != nullptr;
       location = location->getInlinedAt()) {
    const llvm::DISubprogram* const function = location->getScope()->getSubprogram();
    // An instruction that stands for several has no line of its own.
    const unsigned line = location->getLine() != 0 ? location->getLine() : function->getLine();
    frames.push_back({{fileOf(*location->getScope()), line, location->getColumn()}, function});
  }
}

std::string nameOf(const llvm::DISubprogram& function) {
  const llvm::StringRef name = function.getName();
  if (name.starts_with("operator()") || name == "__invoke") return "the function object";
  return format("'{0}'", name.starts_with("operator") ? name : name.split('<').first);
}

}  // namespace

Refusal Tracer::explain(Cause cause, llvm::ArrayRef<const llvm::Instruction*> path) const {
  std::vector<StackFrame> frames;
  for (const llvm::Instruction* instruction : path) addFrames(*instruction, frames);

  Refusal refusal{std::move(cause), {}};
  for (const auto [depth, frame] : llvm::enumerate(frames)) {
    if (systemHeaders_.contains(frame.place.file)) continue;
    if (refusal.place.line != 0) {
      refusal.notes.push_back({frame.place, nameOf(*frames[depth - 1].function) + " is called here"});
      continue;
    }
    refusal.place = frame.place;
    if (depth == 0) continue;
    refusal.notes.push_back({frames.front().place, format("it happens here, on behalf of {0}",
                                                          nameOf(*frames[depth - 1].function))});
  }

  constexpr std::ptrdiff_t keptAtEachEnd = 8;
  const std::ptrdiff_t skipped = std::ssize(refusal.notes) - 2 * keptAtEachEnd;
  if (skipped > 1) {
    const auto first = refusal.notes.begin() + keptAtEachEnd;
    first->text = format("and so on through {0} calls", skipped);
    refusal.notes.erase(first + 1, first + skipped);
  }
  return refusal;
}

Place Tracer::userPlace(const llvm::Instruction& instruction) const {
  std::vector<StackFrame> frames;
  addFrames(instruction, frames);
  for (const StackFrame& frame : frames) {
    if (!systemHeaders_.contains(frame.place.file)) return frame.place;
  }
  return frames.empty() ? Place{} : frames.front().place;
}

bool Tracer::isUserCode(const llvm::Function& function) const {
  return function.getSubprogram() != nullptr && !systemHeaders_.contains(fileOf(*function.getSubprogram()));
}

bool Tracer::passesThrough(const llvm::Instruction& instruction, llvm::StringRef mangledPart) {
  std::vector<StackFrame> frames;
  addFrames(instruction, frames);
  return llvm::any_of(frames, [&](const StackFrame& frame) {
    return frame.function->getLinkageName().contains(mangledPart);
  });
}

}  // namespace skelc
