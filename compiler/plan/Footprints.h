// Fits an entry's formula to its argument block, and says in words where its containers go.
#pragma once

#include "lowering/Passes.h"

namespace skelc {

struct FormulaPlan {
  /// Its containers are numbered as the argument block lists them, and it has only the nodes that are needed.
  DraftFormula formula;
  /// For each container: whether a device holds exactly its block's part, and so needs no formula.
  std::vector<bool> isSplitByBlock;

  [[nodiscard]] bool covers(std::size_t container) const {
    return llvm::any_of(formula.touches,
                        [&](const Formula::Touch& touch) { return touch.container == container; });
  }
  [[nodiscard]] bool mustBeApart() const {
    return !llvm::all_of(formula.rivals, std::mem_fn(&Formula::Rivals::commute));
  }
  [[nodiscard]] bool readsUniform() const {
    return !formula.touches.empty() && llvm::any_of(formula.inputs, [](const Formula::Input& input) {
      return input.kind == Formula::Input::Kind::uniform;
    });
  }
  [[nodiscard]] bool loads() const {
    return llvm::any_of(formula.nodes, [](const Formula::Node& node) {
      return node.op == Formula::Op::element || node.op == Formula::Op::operand;
    });
  }
};

FormulaPlan planFormula(const LoweredEntry& lowered);

/// For --report: how a container is used, where, and what a device gets of it.
std::string describeFootprint(const LoweredEntry& lowered, const FormulaPlan& plan, unsigned object);

}  // namespace skelc
