// Writes an entry for several elements at once. A value that differs between them is an array, and each block
// is a loop over the lanes. The branches that all lanes take alike stay branches.
#pragma once

#include "emit/FunctionWriter.h"

namespace skelc {

class LockstepWriter final : public FunctionWriter {
 public:
  LockstepWriter(EntryScope& scope, const LockstepPlan& plan);

 private:
  using FunctionWriter::declare;

  std::string headFor(const std::string& parameters) override;
  void defineArgument(const llvm::Argument& argument, const std::string& name) override;
  void writeBlock(const llvm::BasicBlock& block) override;
  std::string declare(const llvm::Instruction& instruction, const std::string& name) override;
  void assign(const llvm::Instruction& instruction, const std::string& expression) override;
  std::string jump(const llvm::BasicBlock& from, const llvm::BasicBlock& to) override;
  [[nodiscard]] const char* laneArgument() const override { return ", lane"; }

  [[nodiscard]] bool takesValueDirectly(const llvm::PHINode& phi) const override;

  void writeOutgoing(const llvm::BasicBlock& block);
  void writeLanes(const llvm::BasicBlock& block, const std::string& guard);
  void writeRegion(const Divergence::Region& region);
  void writeFlatBranch(const llvm::BasicBlock& block);
  [[nodiscard]] std::string maskOf(const llvm::BasicBlock& block) const;

  const LockstepPlan& plan_;
  /// The region that is being written, if any.
  const Divergence::Region* region_ = nullptr;
  /// Statements that set the variables of its current block to zero.
  std::string clearing_;
};

}  // namespace skelc
