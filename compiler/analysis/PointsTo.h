// The points-to analysis finds everything that an entry may run and every place that it may touch. It ignores
// the order of statements, so the answer may say too much but never too little.
#pragma once

#include "analysis/Objects.h"
#include "model/Model.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PassManager.h>

#include <functional>

namespace skelc {

struct MemoryAccess {
  const llvm::Instruction* instruction;
  const llvm::Value* pointer;
  /// The size is unknown for a string, and for a copy whose length is computed at run time.
  std::optional<std::uint64_t> size;
  bool writes;
};

/// Returns the size of the access as a value in the IR, or null if it reads a string.
llvm::Value* lengthOf(const MemoryAccess& access);

std::vector<MemoryAccess> accessesOf(const llvm::Instruction& instruction);

/// A call that cannot run on a device is redirected to an undefined function whose name starts with this.
inline constexpr llvm::StringLiteral refusedName = "skel.refused";
bool isRefusedCall(const llvm::CallBase& call);

class PointsTo {
 public:
  struct Hooks {
    /// The analysis calls this on each function before it reads it.
    std::function<void(llvm::Function&)> finish;
    /// Returns the functions that a host pointer of this type may lead to and that can run on a device.
    std::function<std::vector<llvm::Function*>(const HostType&)> candidates;
  };

  /// Without an `entry`, `root` is any function and nothing is known of its arguments.
  PointsTo(llvm::Function& root, const Entry* entry, const Symbols& symbols, Hooks hooks,
           PointerTargets targets);

  /// Returns the root's parameters after the first, which is the callable.
  [[nodiscard]] llvm::ArrayRef<Parameter> parameters() const { return parameters_; }
  /// Returns the parameter that an operand stands for.
  [[nodiscard]] const Parameter& parameterOf(const Object& operand) const;
  [[nodiscard]] const llvm::Function& root() const { return *callers_.front().first; }
  /// Returns the root, and then every function with a body that it may call.
  [[nodiscard]] auto functions() const { return llvm::make_first_range(callers_); }
  [[nodiscard]] const Objects& objects() const { return objects_; }
  [[nodiscard]] const Pointees& pointeesOf(const llvm::Value& value) const;
  /// A copy, or a load of a number, may be certain to read the bytes of some pointers. This returns where
  /// they lead.
  [[nodiscard]] const Pointees& pointersReadBy(const llvm::Instruction& instruction) const;
  [[nodiscard]] bool isAccessed(unsigned object) const { return writes_.contains(object); }
  [[nodiscard]] bool isWritten(unsigned object) const { return writes_.lookup(object); }
  /// Returns the size of a local, a table, an operand or a host object, and zero for any other object.
  [[nodiscard]] std::int64_t sizeOf(unsigned object) const;
  [[nodiscard]] llvm::ArrayRef<const llvm::Function*> calleesOf(const llvm::CallBase& call) const;

  /// Returns the instruction, a call of its function, a call of that call's function, and so on to the root.
  [[nodiscard]] std::vector<const llvm::Instruction*> pathTo(const llvm::Instruction& instruction) const;
  /// Returns whether the function may call itself.
  [[nodiscard]] bool isRecursive(const llvm::Function& function) const;

  /// Calls `visit` on every instruction.
  void forEachInstruction(llvm::function_ref<void(const llvm::Instruction&)> visit) const;
  /// Calls `visit` on every access, once for each place that it may touch.
  void forEachAccess(llvm::function_ref<void(const MemoryAccess&, const Pointee&)> visit) const;

 private:
  Pointees evaluate(const llvm::Value& value);
  void flow(const llvm::Value& into, const Pointees& pointees, Position shift = {});
  void step(const llvm::Instruction& instruction);
  void stepArithmetic(const llvm::Instruction& instruction);
  void stepAddress(const llvm::GEPOperator& address);
  void stepLoad(const llvm::LoadInst& load);
  void stepMark(const llvm::CallBase& mark);
  void stepCall(const llvm::CallBase& call);
  void stepCopy(const llvm::CallBase& copy);
  void enter(const llvm::CallBase& call, const llvm::Function& callee);
  void notePointersRead(const MemoryAccess& access, const Pointee& source);

  llvm::ArrayRef<Parameter> parameters_;
  Hooks hooks_;
  Objects objects_;
  llvm::MapVector<const llvm::Function*, const llvm::CallBase*> callers_;
  llvm::DenseMap<const llvm::Value*, Pointees> pointees_;
  llvm::DenseMap<const llvm::Function*, Pointees> results_;
  llvm::DenseMap<const llvm::CallBase*, llvm::SetVector<const llvm::Function*>> callees_;
  llvm::DenseMap<const llvm::Value*, llvm::SmallVector<Position>> shifts_;
  llvm::DenseMap<const llvm::Value*, Pointees> pointersRead_;
  /// For each object that is accessed, whether it is written.
  llvm::DenseMap<unsigned, bool> writes_;
  bool changed_ = true;
};

/// Returns whether two values of one function are equal wherever both are defined.
bool isSameValue(const llvm::Value& a, const llvm::Value& b, const PointsTo& pointsTo);

/// Lets LLVM's analysis manager keep the result until a pass invalidates it. This needs a manager of its own:
/// the hooks run passes on callees, and a manager cannot take on other functions while it computes a result.
struct PointsToAnalysis : llvm::AnalysisInfoMixin<PointsToAnalysis> {
  using Result = std::unique_ptr<PointsTo>;
  static inline llvm::AnalysisKey Key;  // NOLINT(readability-identifier-naming)

  Result run(llvm::Function& root, llvm::FunctionAnalysisManager& /*manager*/) const {
    return std::make_unique<PointsTo>(root, &entry, symbols, hooks, targets);
  }

  const Entry& entry;
  const Symbols& symbols;
  PointsTo::Hooks hooks;
  const PointerTargets& targets;
};

}  // namespace skelc
