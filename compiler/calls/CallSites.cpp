#include "calls/CallSites.h"

#include "calls/Jobs.h"
#include "calls/Wrappers.h"
#include "model/Text.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/MapVector.h>

#include <set>

namespace skelc {
namespace {

class Finder {
 public:
  Finder(const Unit& unit, Diagnostics& diagnostics) : unit_(unit), diagnostics_(diagnostics) {}

  void add(const clang::CallExpr& call, const clang::FunctionDecl* caller) {
    const std::vector<ExecuteCall> executed = findExecuteCalls(*call.getDirectCallee());
    if (executed.empty()) return;  // Never evaluated.

    const auto* const callee = llvm::dyn_cast<clang::DeclRefExpr>(call.getCallee()->IgnoreParenImpCasts());
    if (callee == nullptr || callee->hasExplicitTemplateArgs()) {
      diagnostics_.refuse(
          {{Fault::user, "a skeleton must be called by its name alone", "leave out the template arguments"},
           unit_.placeOf(call.getBeginLoc())});
      return;
    }
    CallSite& site = sites_[callee->getLocation()];
    if (site.callee == nullptr)
      site = {callee, callee->getDecl()->getNameAsString(), unit_.placeOf(call.getBeginLoc()), {}};
    std::set<std::size_t> jobs;
    for (const ExecuteCall& one : executed) {
      Job job = readJob(one, call);
      refusePointers(job, site.place);
      if (const clang::CXXRecordDecl* const lambda = wrappedLambda(job, caller)) {
        const Place place = unit_.placeOf(lambda->getLocation());
        job.origin = format("{0}:{1}", place.file, place.line);
      }
      const std::size_t number = merge(site, std::move(job));
      if (!one.isAuxiliary) jobs.insert(number);
    }
    if (jobs.size() == 1)
      site.mainJobs[&call] = {*jobs.begin(), llvm::any_of(executed, std::mem_fn(&ExecuteCall::isAuxiliary))};
  }

  std::vector<CallSite> take() {
    std::vector<CallSite> sites;
    for (auto& entry : sites_) sites.push_back(std::move(entry.second));
    llvm::stable_sort(sites, [&](const CallSite& a, const CallSite& b) {
      return unit_.sources().isBeforeInTranslationUnit(a.callee->getLocation(), b.callee->getLocation());
    });
    return sites;
  }

 private:
  /// Instances with one job type cannot be told apart, so they must agree on a function for it to be
  /// constant. Returns the job's number.
  static std::size_t merge(CallSite& site, Job job) {
    const auto same = llvm::find_if(site.jobs, [&](const Job& other) { return other.type == job.type; });
    if (same == site.jobs.end()) {
      site.jobs.push_back(std::move(job));
      return site.jobs.size() - 1;
    }
    for (auto [kept, added] : llvm::zip(same->entries, job.entries)) {
      if (kept.constant != added.constant) kept.constant = nullptr;
      kept.hasUnitSteps &= added.hasUnitSteps;
      if (kept.argument != added.argument) kept.argument.reset();
      if (kept.window && added.window) {
        kept.window->isRadiusKnown &= added.window->isRadiusKnown &&
                                      kept.window->rowRadius == added.window->rowRadius &&
                                      kept.window->colRadius == added.window->colRadius;
      }
    }
    return same - site.jobs.begin();
  }

  void refusePointers(const Job& job, const Place& place) {
    for (const Entry& entry : job.entries) {
      for (const Parameter& parameter : entry.parameters) {
        if (!parameter.element || parameter.element->pointerFields().empty()) continue;
        diagnostics_.refuse(
            {{Fault::user,
              format("the element type '{0}' holds a pointer, which means nothing on a device",
                     parameter.element->name()),
              "store an index instead; if it is an expression template, give the function a return type"},
             place});
      }
    }
  }

  const Unit& unit_;
  Diagnostics& diagnostics_;
  llvm::MapVector<clang::SourceLocation, CallSite> sites_;
};

}  // namespace

std::vector<CallSite> findCallSites(const Unit& unit, const Survey& survey, Diagnostics& diagnostics) {
  Finder finder(unit, diagnostics);
  for (const auto& [call, caller] : survey.skeletonCalls) finder.add(*call, caller);
  return finder.take();
}

}  // namespace skelc
