#include "plan/Print.h"

#include "model/Text.h"

namespace skelc {
namespace {

std::string slotName(const std::optional<std::size_t>& slot) {
  return slot ? format("s{0}", *slot) : "indices";
}

}  // namespace

void print(const std::vector<CallSite>& sites, llvm::raw_ostream& out) {
  for (const auto [number, site] : llvm::enumerate(sites)) {
    out << format("site {0}: {1} on line {2}\n", number, site.skeleton, site.place.line);
    for (const Job& job : site.jobs) {
      out << format("  {0}: {1}, {2}\n", job.pattern.name, spellEnumerator(job.pattern.schedule),
                    spellEnumerator(job.pattern.fusion));
      for (const Entry& entry : job.entries) {
        out << format("    {0} calls {1}{2}\n", entry.name, entry.callable->name(),
                      entry.argument ? format(", argument {0}", *entry.argument) : "");
      }
    }
  }
}

void print(const Groups& groups, const std::vector<CallSite>& sites, llvm::raw_ostream& out) {
  for (const auto [number, group] : llvm::enumerate(groups.all)) {
    out << format("group {0}:\n", number);
    for (const auto [site, isPrivate] : llvm::zip(group.sites, group.makesPrivateResult)) {
      out << format("  line {0}: {1}{2}\n", sites[site].place.line, sites[site].skeleton,
                    isPrivate ? ", with a private result" : "");
    }
  }
}

void print(const Chains& chains, llvm::ArrayRef<File> files, llvm::raw_ostream& out) {
  for (const auto [number, chain] : llvm::enumerate(chains.all)) {
    out << format("chain {0}:\n", number);
    for (const Chain::Call& call : chain.calls) {
      const CallSite& site = files[call.file].sites[call.site];
      out << format("  {0}: {1}{2}({3}){4}\n", site.place.text(),
                    call.output ? slotName(call.output) + " = " : "", site.skeleton,
                    llvm::join(llvm::map_range(call.inputs, slotName), ", "),
                    call.isNew && call.output && chain.slots[*call.output].lastUser ? ", a temporary" : "");
    }
  }
}

void print(const FusionPlan& plan, llvm::raw_ostream& out) {
  for (const FusedKernel& kernel : plan.all) {
    out << format("kernel: calls {0} to {1} as {2}\n", kernel.first, kernel.first + kernel.stages.size() - 1,
                  kernel.traits.pattern->name);
    for (const FusedKernel::Slot& slot : kernel.slots) {
      out << format("  {0}-byte elements:{1}{2}{3}{4}\n", slot.type.size, slot.isLoaded ? " loaded" : "",
                    slot.isGathered ? " gathered" : "", slot.isStored ? " stored" : "",
                    slot.isWritten && !slot.isStored ? " in registers" : "");
    }
  }
  for (const auto [position, obstacle] : llvm::enumerate(plan.obstacles)) {
    if (obstacle) out << format("call {0} starts anew: {1}\n", position, obstacle->text);
  }
}

}  // namespace skelc
