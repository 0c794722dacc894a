#include "plan/Footprints.h"

#include "lowering/Rules.h"
#include "model/Text.h"
#include "plan/SubscriptText.h"

namespace skelc {
namespace {

/// Copies what some touches need of a draft, with the places of an argument block.
class FormulaFitter {
 public:
  explicit FormulaFitter(const LoweredEntry& lowered) : lowered_(lowered), draft_(lowered.uses.formula) {
    fitted.rank = draft_.rank;
    fitted.inputs.assign(draft_.inputs.begin(), draft_.inputs.begin() + draft_.rank - 1);
    for (const unsigned object : llvm::make_first_range(lowered.argBlock.containers))
      fitted.containers.push_back(lowered.pointsTo->objects().pathOf(object));
  }

  /// Returns `none` for a container that the optimiser has found not to be used after all.
  [[nodiscard]] Formula::Id containerOf(std::int64_t drafted) const {
    const auto found = llvm::find(fitted.containers, draft_.containers[drafted]);
    return found != fitted.containers.end() ? found - fitted.containers.begin() : Formula::none;
  }

  Formula::Id add(Formula::Touch touch) {
    fitted.touches.push_back({containerOf(touch.container), nodeOf(touch.address), nodeOf(touch.length),
                              guardOf(touch.guard), touch.writes, touch.fills});
    return fitted.touches.size() - 1;
  }

  DraftFormula fitted;

 private:
  Formula::Id nodeOf(Formula::Id drafted) {
    if (drafted == Formula::none) return drafted;
    if (const auto known = nodes_.find(drafted); known != nodes_.end()) return known->second;
    Formula::Node node = draft_.nodes[drafted];
    if (node.op == Formula::Op::input || node.op == Formula::Op::element) {
      node.value = node.op == Formula::Op::input ? inputOf(node.value) : containerOf(node.value);
      if (node.value == Formula::none) node = {.bits = node.bits};
    }
    for (Formula::Id* operand : {&node.a, &node.b, &node.c}) *operand = nodeOf(*operand);
    fitted.nodes.push_back(node);
    return nodes_[drafted] = fitted.nodes.size() - 1;
  }

  Formula::Id guardOf(Formula::Id drafted) {
    if (drafted == Formula::none) return drafted;
    if (const auto known = guards_.find(drafted); known != guards_.end()) return known->second;
    const auto [outer, condition, outcome] = draft_.guards[drafted];
    const Formula::Guard guard{guardOf(outer), nodeOf(condition), outcome};
    fitted.guards.push_back(guard);
    return guards_[drafted] = fitted.guards.size() - 1;
  }

  /// Returns `none` if the launch does not carry it.
  Formula::Id inputOf(std::int64_t drafted) {
    if (drafted + 1 < draft_.rank) return drafted;
    DraftFormula::Input input = draft_.inputs[drafted];
    if (input.kind == Formula::Input::Kind::argument) {
      const auto& regions = lowered_.argBlock.regions;
      const auto region = llvm::find_if(regions, [&](const auto& each) {
        return lowered_.pointsTo->objects().pathOf(each.first) == input.object;
      });
      const auto holdsInput = [&](const auto& range) {
        return range.first <= input.place && input.place + input.bits / 8 <= range.second;
      };
      if (region == regions.end() || llvm::none_of(region->second.ranges, holdsInput)) return Formula::none;
      input.place += region->second.base;
    }
    fitted.inputs.push_back(std::move(input));
    return fitted.inputs.size() - 1;
  }

  const LoweredEntry& lowered_;
  const DraftFormula& draft_;
  std::map<Formula::Id, Formula::Id> nodes_;
  std::map<Formula::Id, Formula::Id> guards_;
};

/// Returns whether a value is a plain sum with an unknown number in it, and so may be anything.
bool isUnbounded(const DraftFormula& formula, Formula::Id node, std::set<Formula::Id>& visited) {
  using enum Formula::Op;
  if (node == Formula::none || !visited.insert(node).second) return false;
  const Formula::Node& own = formula.nodes[node];
  if (own.op == unknown) return own.bits >= 32;
  return llvm::is_contained({add, subtract, multiply, shiftLeft, convert, either, when}, own.op) &&
         (isUnbounded(formula, own.b, visited) || (own.op != when && isUnbounded(formula, own.a, visited)));
}

/// Returns whether a touch may lie anywhere, in any call.
bool isAnywhere(const DraftFormula& formula, const Formula::Touch& touch) {
  std::set<Formula::Id> visited;
  return touch.guard == Formula::none && isUnbounded(formula, touch.address, visited);
}

std::string verbFor(const ContainerUse& use) {
  if (!use.isWritten) return "read";
  if (use.needsOneDevice) return "changed by atomic operations";
  if (use.worksInPlace) return "updated in place";
  if (use.subscript != Subscript::any) return "read and written";
  return use.isScattered ? "scattered to" : "accumulated into";
}

}  // namespace

FormulaPlan planFormula(const LoweredEntry& lowered) {
  const DraftFormula& draft = lowered.uses.formula;
  FormulaFitter fitter(lowered);
  FormulaPlan plan;
  std::vector<bool> isCovered;
  for (const auto& [object, path] :
       llvm::zip(llvm::make_first_range(lowered.argBlock.containers), fitter.fitted.containers)) {
    const Subscript subscript = lowered.uses.captured.at(path).subscript;
    plan.isSplitByBlock.push_back((subscript == Subscript::ownIndex || subscript == Subscript::ownRow) &&
                                  !ownsByRange(*lowered.pointsTo) &&
                                  !lowered.pointsTo->objects()[object].isPointersArray());
    isCovered.push_back(!plan.isSplitByBlock.back() &&
                        llvm::none_of(draft.touches, [&](const Formula::Touch& touch) {
                          return draft.containers[touch.container] == path && isAnywhere(draft, touch);
                        }));
  }
  for (const Formula::Rivals& rivals : draft.rivals) {
    const Formula::Id container = fitter.containerOf(draft.touches[rivals.write].container);
    if (container != Formula::none) isCovered[container] = true;
  }
  std::map<Formula::Id, Formula::Id> touches;
  for (const auto [k, touch] : llvm::enumerate(draft.touches)) {
    const Formula::Id container = fitter.containerOf(touch.container);
    if (container != Formula::none && isCovered[container]) touches[k] = fitter.add(touch);
  }
  for (const auto [write, other, commute] : draft.rivals) {
    if (touches.contains(write)) fitter.fitted.rivals.insert({touches[write], touches[other], commute});
  }
  plan.formula = std::move(fitter.fitted);
  return plan;
}

std::string describeFootprint(const LoweredEntry& lowered, const FormulaPlan& plan, unsigned object) {
  using enum Formula::Op;
  const Objects& objects = lowered.pointsTo->objects();
  const ContainerUse& use = lowered.uses.captured.at(objects.pathOf(object));
  const DraftFormula& formula = plan.formula;
  const std::size_t number =
      llvm::find(formula.containers, objects.pathOf(object)) - formula.containers.begin();
  const std::string start = format("{0} is {1} at ", describe(objects, object), verbFor(use));
  if (use.needsOneDevice) return start + "any index, so the call runs on one device";
  if (plan.isSplitByBlock[number])
    return start + "the function's own index, so it is split between the devices";

  const char* const merged = use.isWritten ? ", and what several have written is merged" : "";
  const auto touches = llvm::make_filter_range(
      formula.touches, [&](const Formula::Touch& touch) { return touch.container == number; });
  const auto depends = [&](llvm::ArrayRef<Formula::Op> kinds) {
    return llvm::any_of(touches,
                        [&](const Formula::Touch& touch) { return formula.dependsOn(touch.address, kinds); });
  };
  if (!plan.covers(number) || depends({unknown}))
    return format("{0}any index, so every device may get all of it{1}", start, merged);
  if (depends({element, operand}))
    return format(
        "{0}subscripts that are read from memory, so a device gets the span from its least to its "
        "greatest{1}",
        start, merged);

  constexpr std::size_t mostShown = 8;
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> subscripts;
  for (const Formula::Touch& touch : touches)
    subscripts.insert('[' + spellSubscript(formula, touch, objects[object].field->container->element.size) +
                      ']');
  const std::string shown = commaList(subscripts.getArrayRef().take_front(mostShown)) +
                            (subscripts.size() > mostShown ? " and others" : "");
  return format("{0}{1}, so {2}{3}", start, shown,
                depends({position}) ? "a device gets what its own indices reach"
                                    : "every device gets all that these reach",
                merged);
}

}  // namespace skelc
