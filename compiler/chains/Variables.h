// The objects that a walk through the code has met, and the buffers that they hold.
#pragma once

#include "chains/Timeline.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <deque>
#include <map>

namespace clang {
class FunctionDecl;
}

namespace skelc {

/// A pointer or a reference is taken for what it leads to.
struct Variable {
  struct Part {
    Variable* variable;
    /// It ends, and moves, with the whole.
    bool isOwned;
  };
  std::optional<Buffer> buffer;
  /// Members by name, and elements by their subscripts' text.
  std::map<std::string, Part> parts;
  bool isHostMemory = false;
  /// If it stands for a function or a closure.
  const clang::FunctionDecl* function = nullptr;
};

/// Every member takes null for a value that holds no container.
class Variables {
 public:
  explicit Variables(Timeline& timeline) : timeline_(timeline) {}

  Variable* make() { return &all_.emplace_back(); }
  Variable* partOf(Variable* whole, const std::string& name, bool isOwned);
  Buffer bufferOf(Variable& container);
  Variable* sliceOf(Variable& container, const std::string& bounds);
  /// Visits each container that can be reached from `variable` and has been given a buffer.
  static void forEachContainer(const Variable* variable, llvm::function_ref<void(const Variable&)> visit);

  void touch(const Variable* variable, Happening::Kind kind, const Note& note);
  void destroy(Variable* variable);
  /// Leaves `from` empty. What `to` held must have been destroyed.
  void move(Variable* to, Variable* from);
  /// What a copy of `from` shares with it.
  Variable* copyOf(const Variable* from);
  void swap(Variable* first, Variable* second);
  /// Marks the buffers from `first` on that have not ended as needed.
  void keepSince(Buffer first);

  /// Moves can be taken back, for a branch that leaves its function or loop.
  [[nodiscard]] std::size_t checkpoint() const { return undo_.size(); }
  void rollBack(std::size_t checkpoint);

 private:
  Variable& change(Variable* variable);

  Timeline& timeline_;
  std::deque<Variable> all_;
  std::vector<std::pair<Variable*, Variable>> undo_;
  std::map<std::pair<Buffer, std::string>, Variable*> slices_;
  std::vector<bool> hasEnded_;
};

}  // namespace skelc
