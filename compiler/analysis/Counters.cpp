#include "analysis/Counters.h"

#include "analysis/Marks.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

namespace skelc {
namespace {

void addFacts(const llvm::Value& condition, bool outcome, llvm::SmallVector<Fact>& facts) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  constexpr std::size_t mostFacts = 16;
  const llvm::Value* first = nullptr;
  const llvm::Value* second = nullptr;
  if (facts.size() == mostFacts) return;
  if (match(&condition, m_Not(m_Value(first)))) return addFacts(*first, !outcome, facts);
  if (outcome ? !match(&condition, m_LogicalAnd(m_Value(first), m_Value(second)))
              : !match(&condition, m_LogicalOr(m_Value(first), m_Value(second))))
    return facts.push_back({&condition, outcome});
  addFacts(*first, outcome, facts);
  addFacts(*second, outcome, facts);
}

/// Returns whether a value is the same in every round. LLVM leaves loads of captures inside the loop.
bool isSameInEachRound(const llvm::Value& value, const llvm::Loop& loop, int depth = 0) {
  constexpr int deepest = 6;
  const auto* const instruction = llvm::dyn_cast<llvm::Instruction>(&value);
  return loop.isLoopInvariant(&value) ||
         (depth < deepest && !llvm::isa<llvm::PHINode>(instruction) &&
          llvm::all_of(
              instruction->operand_values(),
              [&](const llvm::Value* operand) { return isSameInEachRound(*operand, loop, depth + 1); }));
}

bool steps(const llvm::Instruction& next, const llvm::PHINode& phi, const llvm::Loop& loop) {
  const unsigned opcode = next.getOpcode();
  if (!llvm::is_contained({llvm::Instruction::Add, llvm::Instruction::Sub}, opcode) &&
      !llvm::isa<llvm::GetElementPtrInst>(next))
    return false;
  const unsigned own = opcode == llvm::Instruction::Add && next.getOperand(1) == &phi ? 1 : 0;
  return next.getOperand(own) == &phi && llvm::all_of(next.operands(), [&](const llvm::Use& operand) {
           return operand.getOperandNo() == own || isSameInEachRound(*operand, loop);
         });
}

std::optional<Counter::Test> testIn(Fact fact, const llvm::PHINode& phi, const llvm::Instruction& next) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  const auto* const comparison = llvm::dyn_cast<llvm::ICmpInst>(fact.condition);
  if (comparison == nullptr || fact.value != nullptr) return std::nullopt;
  const llvm::CmpInst::Predicate predicate =
      fact.outcome ? comparison->getPredicate() : comparison->getInversePredicate();
  for (const unsigned side : {0, 1}) {
    const llvm::Value* tested = comparison->getOperand(side);
    Counter::Test test{.predicate = side == 0 ? predicate : llvm::CmpInst::getSwappedPredicate(predicate),
                       .bound = comparison->getOperand(1 - side),
                       .isZeroExtended = llvm::isa<llvm::ZExtInst>(tested)};
    if (llvm::isa<llvm::ZExtInst, llvm::SExtInst>(tested))
      tested = llvm::cast<llvm::Instruction>(tested)->getOperand(0);
    test.isOfNext = tested == &next;
    const llvm::APInt* lead = nullptr;
    if (!test.isOfNext && match(tested, m_Add(m_Specific(&phi), m_APInt(lead))) && lead->isSignedIntN(32))
      test.lead = lead->getSExtValue();
    if ((tested == &phi || test.isOfNext || test.lead != 0) && predicate != llvm::CmpInst::ICMP_EQ)
      return test;
  }
  return std::nullopt;
}

}  // namespace

llvm::SmallVector<Fact> factsOn(const llvm::BasicBlock& from, const llvm::BasicBlock& to) {
  llvm::SmallVector<Fact> facts;
  if (const auto* const branch = llvm::dyn_cast<llvm::BranchInst>(from.getTerminator())) {
    if (branch->isConditional() && branch->getSuccessor(0) != branch->getSuccessor(1))
      addFacts(*branch->getCondition(), branch->getSuccessor(0) == &to, facts);
  } else if (auto* const choice =
                 llvm::dyn_cast<llvm::SwitchInst>(const_cast<llvm::Instruction*>(from.getTerminator()))) {
    if (const llvm::ConstantInt* const value = choice->findCaseDest(const_cast<llvm::BasicBlock*>(&to)))
      facts.push_back({choice->getCondition(), true, value});
    for (const auto& option : choice->cases()) {
      if (choice->getDefaultDest() == &to && option.getCaseSuccessor() != &to)
        facts.push_back({choice->getCondition(), false, option.getCaseValue()});
    }
  }
  return facts;
}

llvm::SmallVector<Fact> factsIn(const llvm::BasicBlock& block, const llvm::BasicBlock& above,
                                const llvm::DominatorTree& dominators) {
  llvm::SmallVector<Fact> facts;
  for (const auto* node = dominators.getNode(&block); node != nullptr && node->getBlock() != &above;
       node = node->getIDom()) {
    const llvm::BasicBlock* const from = node->getIDom()->getBlock();
    if (!llvm::is_contained(llvm::successors(from), node->getBlock()) ||
        !dominators.dominates(llvm::BasicBlockEdge(from, node->getBlock()), node->getBlock()))
      continue;
    const llvm::SmallVector<Fact> own = factsOn(*from, *node->getBlock());
    facts.insert(facts.begin(), own.begin(), own.end());
  }
  return facts;
}

std::optional<Counter> counterOf(const llvm::PHINode& phi, FunctionAnalyses& analyses) {
  const llvm::Loop* const loop = analyses.loopsOf(*phi.getFunction()).getLoopFor(phi.getParent());
  if (loop == nullptr || loop->getHeader() != phi.getParent()) return std::nullopt;
  llvm::SmallPtrSet<const llvm::Value*, 2> starts;
  llvm::SmallPtrSet<const llvm::Value*, 2> nexts;
  for (const auto [value, from] : llvm::zip(phi.incoming_values(), phi.blocks()))
    (loop->contains(from) ? nexts : starts).insert(value);
  const auto* const next = llvm::dyn_cast<llvm::Instruction>(*nexts.begin());
  if (starts.size() != 1 || nexts.size() != 1 || next == nullptr || !steps(*next, phi, *loop))
    return std::nullopt;

  Counter counter{*starts.begin(), next, std::nullopt};
  llvm::SmallVector<llvm::BasicBlock*> latches;
  llvm::SmallVector<llvm::Loop::Edge> exits;
  loop->getLoopLatches(latches);
  loop->getExitEdges(exits);
  llvm::erase_if(exits, [](llvm::Loop::Edge exit) {
    return llvm::isa<llvm::UnreachableInst>(exit.second->getTerminator());
  });
  const llvm::DominatorTree& dominators = analyses.dominatorsOf(*phi.getFunction());
  for (const llvm::BasicBlock* from : llvm::make_first_range(exits)) {
    if (from->getTerminator()->getNumSuccessors() != 2 ||
        !llvm::all_of(latches,
                      [&](const llvm::BasicBlock* latch) { return dominators.dominates(from, latch); }))
      continue;
    const llvm::BasicBlock* const to =
        from->getTerminator()->getSuccessor(loop->contains(from->getTerminator()->getSuccessor(0)) ? 0 : 1);
    const llvm::SmallVector<Fact> facts = factsOn(*from, *to);
    for (const Fact fact : facts) {
      counter.test = testIn(fact, phi, *next);
      // A bound that moves could be stepped over.
      if (!counter.test || (counter.test->predicate == llvm::CmpInst::ICMP_NE &&
                            !isSameInEachRound(*counter.test->bound, *loop)))
        continue;
      counter.test->from = from;
      counter.test->to = to;
      counter.test->isOnlyExit = exits.size() == 1 && facts.size() == 1;
      return counter;
    }
  }
  counter.test.reset();
  return counter;
}

}  // namespace skelc
