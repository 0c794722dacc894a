#include "emit/FusedPrograms.h"

#include "emit/FusedBodies.h"
#include "model/Text.h"

#include <llvm/ADT/StringSet.h>

namespace skelc {
namespace {

class Fuser {
 public:
  Fuser(llvm::ArrayRef<Groups> groups, std::deque<Programs>& programs)
      : groups_(groups), programs_(programs) {}

  void add(const Chain& chain, llvm::function_ref<void(const FusionPlan&)> show) {
    for (const std::vector<const Body*>& bodies : choicesFor(chain)) {
      const FusionPlan plan = planFusion(chain, {bodies.begin(), bodies.end()});
      show(plan);
      for (const FusedKernel& kernel : plan.all) {
        const std::size_t length = kernel.stages.size();
        add(kernel, llvm::ArrayRef(chain.calls).slice(kernel.first, length),
            llvm::ArrayRef(bodies).slice(kernel.first, length));
      }
      for (std::size_t k = 1; k < chain.calls.size(); ++k)
        note(chain.calls[k - 1], chain.calls[k], plan.obstacles[k]);
    }
  }

  void add(const Chains::Break& gap) {
    const std::map<std::size_t, Note>& ofGroups = groups_[gap.after.file].notes;
    const auto unproved =
        gap.why || gap.before.file != gap.after.file ? ofGroups.end() : ofGroups.find(gap.after.site);
    if (unproved != ofGroups.end()) return programs_[gap.after.file].note(gap.after.site, unproved->second);
    note(gap.before, gap.after,
         gap.why.value_or(Note{{}, "the first must be complete before the second can start"}));
  }

 private:
  [[nodiscard]] const CallSite& siteOf(const CallName& call) const {
    return programs_[call.file].site(call.site);
  }

  /// A function pointer that is chosen at run time gives a call several Bodies. Beyond a few combinations, it
  /// gets none.
  std::vector<std::vector<const Body*>> choicesFor(const Chain& chain) {
    constexpr std::size_t mostChoices = 16;
    std::vector<std::vector<const Body*>> choices(1);
    for (const Chain::Call& call : chain.calls) {
      std::vector<const Body*> bodies = programs_[call.file].bodiesOf(siteOf(call).jobs[call.job]);
      if (bodies.empty() || bodies.size() * choices.size() > mostChoices) bodies = {nullptr};
      std::vector<std::vector<const Body*>> longer;
      for (const Body* body : bodies) {
        for (const std::vector<const Body*>& choice : choices) longer.emplace_back(choice).push_back(body);
      }
      choices = std::move(longer);
    }
    return choices;
  }

  void add(const FusedKernel& kernel, llvm::ArrayRef<Chain::Call> calls, llvm::ArrayRef<const Body*> bodies) {
    for (const auto [call, next] : llvm::zip(calls, calls.drop_front())) {
      if (call.group && call.group == next.group)
        programs_[call.file].enableGroup(groups_[call.file], call.site);
    }
    std::vector<std::string> names;
    for (const Body* body : bodies) names.push_back(std::to_string(body->id));
    const FusedText anonymous = writeFused(kernel, bodies, names);
    if (!written_.insert(anonymous.body + anonymous.tables).second) return;

    Programs& home = programs_[calls.front().file];
    for (auto [name, body, call] : llvm::zip(names, bodies, calls))
      name = home.nameOf(*body, programs_[call.file]);
    home.addChain(writeFused(kernel, bodies, names));
  }

  void note(const CallName& before, const CallName& after, const std::optional<Note>& obstacle) {
    const CallSite& earlier = siteOf(before);
    const Place& place = siteOf(after).place;
    const std::string line = earlier.place.file == place.file ? format("on line {0}", earlier.place.line)
                                                              : "at " + earlier.place.text();
    programs_[after.file].note(
        after.site, {obstacle && obstacle->place.line != 0 ? obstacle->place : place,
                     format("it is {0}fused with '{1}' {2}{3}", obstacle ? "not " : "", earlier.skeleton,
                            line, obstacle ? ": " + obstacle->text : "")});
  }

  llvm::ArrayRef<Groups> groups_;
  std::deque<Programs>& programs_;
  llvm::StringSet<> written_;
};

}  // namespace

void addFusedPrograms(const Chains& chains, llvm::ArrayRef<Groups> groups, std::deque<Programs>& programs,
                      llvm::function_ref<void(const FusionPlan&)> show) {
  Fuser fuser(groups, programs);
  for (const Chain& chain : chains.all) fuser.add(chain, show);
  for (const Chains::Break& gap : chains.breaks) fuser.add(gap);
}

}  // namespace skelc
