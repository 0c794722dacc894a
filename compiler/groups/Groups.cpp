#include "groups/Groups.h"

#include "calls/HostTypes.h"
#include "groups/Events.h"
#include "groups/SourceText.h"
#include "model/Text.h"

#include <skel/detail/contract/fusion.hpp>

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/ExprCXX.h>

namespace skelc {
namespace {

constexpr std::size_t mostInGroup = skel::detail::Member::mostInGroup;

/// A call, after the calls in its arguments that make its inputs.
using Tree = std::vector<const Event*>;

/// What has happened since some place in the code.
struct Changes {
  std::vector<const clang::VarDecl*> variables;
  bool hasCheck = false;
};

class Wirer {
 public:
  Wirer(const clang::ASTContext& ast, const Mentions& mentions) : ast_(ast), mentions_(mentions) {}

  void add(const Event& event) {
    const FusableCall& call = event.call;
    Wiring::Call wired{call.site, call.job, {}, std::nullopt, false};
    for (const clang::Expr* input : call.inputs) {
      const bool isIndices = isNamed(input->getType()->getAsCXXRecordDecl(), "skel::detail", "IndexView");
      wired.inputs.push_back(isIndices ? std::nullopt : std::optional(slotOf(*input)));
    }
    if (call.target != nullptr) {
      wired.output = slotOf(*call.target);
    } else if (!call.reduces && !call.expression->getType()->isVoidType()) {
      const Mentions::Counts counts = mentions_.variables.lookup(event.variable);
      wired.output = made_[call.expression] = made_[event.variable] = wiring.slots.size();
      wired.isNew = true;
      // A result that is handed on has a user that is not in the group.
      wiring.slots.push_back({event.variable != nullptr ? counts.all - counts.ofShape : 1});
    }
    wiring.calls.push_back(std::move(wired));
  }

  Wiring wiring;

 private:
  /// Equal expressions nearly always name one container; the runtime makes sure.
  std::size_t slotOf(const clang::Expr& expression) {
    const clang::Expr& named = bare(expression);
    const auto* const reference = llvm::dyn_cast<clang::DeclRefExpr>(&named);
    const auto result =
        made_.find(reference != nullptr ? static_cast<const void*>(reference->getDecl()) : &named);
    if (result != made_.end()) return result->second;
    llvm::FoldingSetNodeID identity;
    named.Profile(identity, ast_, true);
    // A profile numbers parameters by their places, which two functions' parameters may share.
    identity.AddPointer(reference != nullptr ? reference->getDecl() : nullptr);
    const auto [known, isNew] = named_.try_emplace(identity, wiring.slots.size());
    if (isNew) wiring.slots.emplace_back();
    return known->second;
  }

  const clang::ASTContext& ast_;
  const Mentions& mentions_;
  std::map<const void*, std::size_t> made_;
  std::map<llvm::FoldingSetNodeID, std::size_t> named_;
};

class Grouper {
 public:
  Grouper(const Unit& unit, const Survey& survey, const std::vector<CallSite>& sites)
      : unit_(unit), survey_(survey), sites_(sites), finder_(unit, sites) {}

  void add(const clang::Stmt& code, const clang::FunctionDecl* function) {
    mentions_ = mentionsIn(code);
    text_ = textBetween(unit_, code.getBeginLoc(), code.getEndLoc());
    isConstexpr_ = function != nullptr && function->isConstexpr() && !clang::isLambdaCallOperator(function);
    const Events events = finder_.find(code, function, mentions_);
    previous_ = nullptr;
    for (const Event& event : events) {
      if (event.kind == Event::Kind::call) {
        tree_.push_back(&event);
        if (event.consumer == nullptr) endTree();
      } else if (event.kind == Event::Kind::barrier) {
        endRun(&event);
      } else if (event.kind == Event::Kind::change) {
        changedInStatement_.variables.push_back(event.variable);
        changed_.variables.push_back(event.variable);
      } else if (event.kind == Event::Kind::check) {
        changedInStatement_.hasCheck = changed_.hasCheck = true;
      } else {
        statement_ = event.location;
        changedInStatement_ = {};
      }
    }
    endRun(nullptr);
  }

  [[nodiscard]] bool hasSeen(const clang::CallExpr& call) const { return finder_.hasSeen(call); }

  Groups take() {
    llvm::erase_if(groups_.all, [&](const Group& group) {
      // Every instance of each call must be in this very group.
      const auto differs = [&](std::size_t site) { return occurrences_[site] != group.instances.size(); };
      if (llvm::none_of(group.text.sites, differs)) return false;
      note(group.text.sites.back(),
           {sites_[group.text.sites.back()].place,
            "it is not fused, as the instances of its template or pack differ in what could be"});
      return true;
    });
    return std::move(groups_);
  }

  /// For a call that cannot be a member in one of its instances.
  void exclude(std::size_t site) { ++occurrences_[site]; }

 private:
  void endRun(const Event* barrier) {
    // Calls whose consumer is beyond the barrier stand in no known order, so each nest is a group of its own.
    const Tree unfinished = std::exchange(tree_, {});
    const auto isRoot = [&](const Event* call) {
      return llvm::none_of(unfinished,
                           [&](const Event* other) { return other->call.expression == call->consumer; });
    };
    if (llvm::count_if(unfinished, isRoot) > 1) endGroup();
    for (const Event* call : unfinished) {
      tree_.push_back(call);
      if (!isRoot(call)) continue;
      endTree();
      endGroup();
    }
    endGroup();
    statement_ = {};
    if (barrier != nullptr && !obstacle_) obstacle_ = Note{unit_.placeOf(barrier->location), barrier->reason};
  }

  void endTree() {
    const Tree tree = std::exchange(tree_, {});
    const Event& root = *tree.back();
    if (const std::string reason = members_.empty() ? "" : whyNotJoin(tree); !reason.empty()) {
      obstacle_ = {unit_.placeOf(root.location), reason};
      endGroup();
    }
    if (members_.empty() && previous_ != nullptr && obstacle_) {
      note(tree.front()->call.site,
           {obstacle_->place,
            format("it is not fused with '{0}' on line {1}: {2}", sites_[previous_->call.site].skeleton,
                   sites_[previous_->call.site].place.line, obstacle_->text)});
    }
    if (root.call.reduces && reductions_.empty()) {
      destination_ = statement_;
      changed_ = changedInStatement_;
      isMovable_ = whyNotMove(root).empty();
    }
    if (root.call.reduces) reductions_.push_back(&root);
    llvm::append_range(members_, tree);
    previous_ = &root;
    obstacle_.reset();
    // A later call of this statement cannot move ahead of this one, unless this one moves too.
    statement_ = {};
  }

  [[nodiscard]] std::string whyNotJoin(const Tree& tree) const {
    if (members_.size() + tree.size() > mostInGroup) return "too many calls are fused already";
    if (reductions_.empty()) return "";
    if (!tree.back()->call.reduces) return "only another reduction can join one";
    return isMovable_ ? whyNotMove(*tree.back()) : "the first cannot be taken out of its statement";
  }

  /// Reductions share a kernel by all moving ahead of the first one's statement. Empty if this one can.
  [[nodiscard]] std::string whyNotMove(const Event& reduction) const {
    const clang::SourceManager& sources = unit_.sources();
    const clang::SourceRange range = reduction.call.expression->getSourceRange();
    if (destination_.isInvalid() || range.getBegin().isMacroID() || range.getEnd().isMacroID() ||
        !sources.isWrittenInSameFile(destination_, range.getEnd()) ||
        hasDirective(textBetween(unit_, destination_, range.getEnd())))
      return "a macro, a directive or a label keeps it in its place";
    const auto holdsCall = [&](clang::SourceRange pack) {
      return sources.isPointWithin(range.getBegin(), pack.getBegin(), pack.getEnd());
    };
    if (isConstexpr_ || llvm::any_of(survey_.packExpansions, holdsCall))
      return "it is in a pack expansion or a constexpr function";
    if (reduction.holdsTemporary) return "a temporary in its arguments keeps it in its place";
    if (changed_.hasCheck) return "a check that may fail stands between them";

    const Mentions mentions = mentionsIn(*reduction.call.expression);
    const llvm::StringRef text = textBetween(unit_, range.getBegin(), range.getEnd());
    for (const clang::VarDecl* variable : changed_.variables) {
      // A discarded branch of a template is in the text alone.
      if (mentions.variables.contains(variable) ||
          (timesNamed("constexpr", text) != 0 && timesNamed(variable->getName(), text) != 0))
        return format("it uses '{0}', which gets its value after the first has begun", variable->getName());
    }
    return "";
  }

  void endGroup() {
    const Tree members = std::exchange(members_, {});
    const Tree reductions = std::exchange(reductions_, {});
    for (const Event* member : members) ++occurrences_[member->call.site];
    if (members.size() < 2 || members.size() > mostInGroup) return;

    Group::Text text;
    Wirer wirer(unit_.ast(), mentions_);
    for (const Event* member : members) {
      // The host compiler may see uses of a result that skelc has not.
      if (member->variable != nullptr && hasDirective(text_)) {
        unsigned& uses = mentions_.variables[member->variable].all;
        uses = std::max(uses + 1, timesNamed(member->variable->getName(), text_)) - 1;
      }
      wirer.add(*member);
      text.sites.push_back(member->call.site);
      text.makesTemporary.push_back(member->consumer != nullptr);
      text.temporaryInputs.push_back(member->temporaryInputs);
      if (member->assignment != nullptr) llvm::append_range(text.edits, editsOf(*member->assignment));
    }
    for (const Event* reduction : reductions.size() > 1 ? reductions : Tree{}) {
      const std::string name = format("skelLater{0}", reduction->call.site);
      text.moves.push_back({reduction->call.expression->getSourceRange(), destination_,
                            format("::skel::detail::Later {0}(", name), ");", name + ".get()"});
    }
    const auto same = llvm::find_if(groups_.all, [&](const Group& group) { return group.text == text; });
    (same != groups_.all.end() ? *same : groups_.all.emplace_back(Group{std::move(text), {}}))
        .instances.push_back(std::move(wirer.wiring));
  }

  static std::vector<Edit> editsOf(const clang::CXXOperatorCallExpr& assignment) {
    return {{assignment.getBeginLoc(), Edit::Kind::before, "::skel::detail::assignResult("},
            {assignment.getOperatorLoc(), Edit::Kind::replace, ","},
            {assignment.getEndLoc(), Edit::Kind::after, ")"}};
  }

  void note(std::size_t site, Note text) {
    std::vector<Note>& notes = groups_.notes[site];
    if (notes.empty()) notes.push_back(std::move(text));
  }

  const Unit& unit_;
  const Survey& survey_;
  const std::vector<CallSite>& sites_;
  EventFinder finder_;
  Groups groups_;
  std::map<std::size_t, std::size_t> occurrences_;

  // Of the code being read.
  Mentions mentions_;
  llvm::StringRef text_;
  bool isConstexpr_ = false;
  Tree tree_;
  Tree members_;
  Tree reductions_;
  const Event* previous_ = nullptr;
  std::optional<Note> obstacle_;
  /// Where the present statement starts, if a call can move there.
  clang::SourceLocation statement_;
  Changes changedInStatement_;
  /// Where the group's reductions would go, and what has changed since there.
  clang::SourceLocation destination_;
  Changes changed_;
  bool isMovable_ = false;
};

}  // namespace

Groups findGroups(const Unit& unit, const Survey& survey, const std::vector<CallSite>& sites) {
  Grouper grouper(unit, survey, sites);
  for (const clang::FunctionDecl* function : survey.callers) {
    if (function->doesThisDeclarationHaveABody()) grouper.add(*function->getBody(), function);
  }
  for (const clang::CallExpr* call : survey.concreteCalls) {
    if (!grouper.hasSeen(*call)) grouper.add(*call, nullptr);
    const auto site = llvm::find_if(sites, [&](const CallSite& one) {
      return one.callee->getLocation() == call->getCallee()->IgnoreParenImpCasts()->getExprLoc();
    });
    if (site != sites.end() && !fusableCall(*call, sites, site - sites.begin()))
      grouper.exclude(site - sites.begin());
  }
  return grouper.take();
}

}  // namespace skelc
