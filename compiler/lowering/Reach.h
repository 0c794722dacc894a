// Everything that an entry may run and every place that it may touch, by following its pointers to a fixed
// point. The order of statements is ignored, so the answer may say too much but never too little.
#pragma once

#include "Model.h"
#include "lowering/Objects.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>

#include <functional>

namespace llvm {
class CallBase;
class Function;
class Instruction;
}  // namespace llvm

namespace skelc {

struct MemoryAccess {
  const llvm::Instruction* instruction;
  const llvm::Value* pointer;
  /// Unknown for a string, or a copy of a length computed at run time.
  std::optional<std::uint64_t> size;
  bool writes;
};

std::vector<MemoryAccess> accessesOf(const llvm::Instruction& instruction);

class Reach {
 public:
  struct Hooks {
    /// Called on each function before it is read.
    std::function<void(llvm::Function&)> finish;
    /// The functions that a host pointer of this type may lead to and that can run on a device.
    std::function<std::vector<llvm::Function*>(const HostType&)> candidates;
  };

  /// Without an `entry`, `root` is any function and nothing is known of its arguments.
  Reach(llvm::Function& root, const Entry* entry, const Symbols& symbols, Hooks hooks);

  /// The root's, after the callable.
  [[nodiscard]] llvm::ArrayRef<Parameter> parameters() const { return parameters_; }
  /// The one that an operand stands for.
  [[nodiscard]] const Parameter& parameterOf(const Object& operand) const;
  [[nodiscard]] const llvm::Function& root() const { return *callers_.front().first; }
  /// The root first. Only functions with bodies.
  [[nodiscard]] auto functions() const { return llvm::make_first_range(callers_); }
  [[nodiscard]] const Objects& objects() const { return objects_; }
  [[nodiscard]] const Pointees& pointeesOf(const llvm::Value& value) const;
  [[nodiscard]] llvm::ArrayRef<const llvm::Function*> calleesOf(const llvm::CallBase& call) const;

  /// The instruction, then one call that leads to each one's function, up to the root.
  [[nodiscard]] std::vector<const llvm::Instruction*> pathTo(const llvm::Instruction& instruction) const;
  /// Whether the function may call itself.
  [[nodiscard]] bool isRecursive(const llvm::Function& function) const;

  /// Calls `visit` on every instruction.
  void forEachInstruction(llvm::function_ref<void(const llvm::Instruction&)> visit) const;

 private:
  Pointees evaluate(const llvm::Value& value);
  void flow(const llvm::Value& into, const Pointees& pointees, Position shift = {});
  void step(const llvm::Instruction& instruction);
  void stepArithmetic(const llvm::Instruction& instruction);
  void stepCall(const llvm::CallBase& call);
  void stepCopy(const llvm::CallBase& copy);
  void enter(const llvm::CallBase& call, const llvm::Function& callee);

  llvm::ArrayRef<Parameter> parameters_;
  Hooks hooks_;
  Objects objects_;
  llvm::MapVector<const llvm::Function*, const llvm::CallBase*> callers_;
  llvm::DenseMap<const llvm::Value*, Pointees> pointees_;
  llvm::DenseMap<const llvm::Function*, Pointees> results_;
  llvm::DenseMap<const llvm::CallBase*, llvm::SetVector<const llvm::Function*>> callees_;
  bool changed_ = true;
};

}  // namespace skelc
