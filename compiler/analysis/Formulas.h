// Turns the arithmetic that leads to an entry's subscripts into a Formula (skel/detail/contract/formula.hpp).
#pragma once

#include "analysis/Counters.h"
#include "analysis/Subscripts.h"

#include <skel/detail/contract/formula.hpp>

#include <set>

namespace skelc {

using skel::detail::Formula;

/// A Formula whose places are not yet those of an argument block. Objects go by Objects::pathOf.
struct DraftFormula {
  struct Input : Formula::Input {
    /// For an argument, the host object that `place` is an offset in.
    std::string object;
    /// For the user, who knows a step or first index of a range by none.
    std::string name;
    bool isStep = false;
  };

  unsigned rank = 1;
  std::vector<std::string> containers;
  std::vector<Input> inputs;
  std::vector<Formula::Node> nodes;
  std::vector<Formula::Guard> guards;
  std::vector<Formula::Touch> touches;
  std::set<Formula::Rivals> rivals;

  /// Has no inputs and no rivals, which an Evaluation does not read.
  [[nodiscard]] Formula view() const {
    return {.rank = rank, .nodes = nodes, .guards = guards, .touches = touches};
  }
  /// Returns whether a node's value comes from one of these kinds of node, its conditions aside.
  [[nodiscard]] bool dependsOn(Formula::Id node, llvm::ArrayRef<Formula::Op> kinds) const;
};

class FormulaBuilder {
 public:
  using Id = Formula::Id;

  FormulaBuilder(const Entry& entry, const PointsTo& pointsTo, FunctionAnalyses& analyses);

  /// Returns the touches that stand for an access to a container.
  llvm::SmallVector<Id, 1> add(const MemoryAccess& access, unsigned container, const Ownership& ownership);

  DraftFormula formula;

 private:
  using Node = Formula::Node;
  using Op = Formula::Op;
  using Block = llvm::BasicBlock;

  /// Equal nodes become one, and so must have one value in each call.
  Id shared(Node node);
  Id distinct(Node node);
  Id constant(std::int64_t value, unsigned bits = 64);
  Id binary(Op op, Id a, Id b, std::uint8_t flags = 0);
  Id converted(Id value, unsigned bits, bool isUnsigned);
  /// The optimiser may load several members as one number. If `value` is such a load, perhaps shifted, this
  /// returns a load of its low `bits` alone, or a few more. Otherwise it returns `value`.
  Id lowPart(Id value, unsigned bits);
  Id joined(Op op, llvm::ArrayRef<Id> options);
  Id unknown(unsigned bits);
  Id input(DraftFormula::Input input);
  Id numberOf(unsigned container);

  /// Returns the node for a value as the block `user` sees it. Within a condition, that is `none` if the
  /// value needs a load or an unknown that no subscript needs, as finding those out would cost more than it
  /// saves.
  Id of(const llvm::Value& value, const Block& user);
  Id ofInstruction(const llvm::Instruction& instruction, const Block& user);
  Id ofAddress(const llvm::GEPOperator& address, Id base, const Block& user);
  Id ofCall(const llvm::CallBase& call, const Block& user);
  Id ofComparison(const llvm::ICmpInst& comparison, const Block& user);
  Id ofLoad(const llvm::LoadInst& load, const Block& user);
  Id ofFixedPlace(const llvm::LoadInst& load, const Pointee& place);
  Id ofArgument(unsigned object, std::int64_t offset, unsigned bits);
  /// A select, or a phi that heads no loop. It leaves out the options for which `counts` does not hold.
  Id ofChoice(const llvm::Instruction& choice, const Block& user,
              llvm::function_ref<bool(const llvm::Value&)> counts);
  /// As Formula::Touch::fills, which only matters behind a pointer.
  bool fills(const MemoryAccess& write, unsigned container, const Ownership& ownership);
  /// An access may choose between a container and something else, as in `isThere ? c[k] : otherwise`.
  Id addressIn(unsigned container, const llvm::Value& pointer, const Block& user);
  Id ofCounter(const llvm::PHINode& phi, const Counter& counter, const Block& user);
  Id ofFollower(const llvm::PHINode& phi, const Counter& counter, const Block& user);
  Id stepOf(const llvm::PHINode& phi, const Counter& counter);
  /// The condition is `none` if the fact is of no use.
  Formula::Guard ofFact(Fact fact, const Block& user);
  Id when(llvm::ArrayRef<Fact> facts, Id value, const Block& user);
  Id guardOf(const Block& block);

  bool hasOperands_;
  const PointsTo& pointsTo_;
  const Objects& objects_;
  FunctionAnalyses& analyses_;
  std::map<Node, Id> shared_;
  std::map<Formula::Guard, Id> guards_;
  std::map<Formula::Touch, Id> touches_;
  std::map<std::pair<const llvm::Value*, const Block*>, Id> known_;
  /// What was found to be of no use in the present condition.
  std::set<std::pair<const llvm::Value*, const Block*>> useless_;
  /// For each counter with a test, its values once that has passed.
  std::map<const llvm::PHINode*, Id> passed_;
  bool isInCondition_ = false;
  int depth_ = 0;
};

}  // namespace skelc
