#include "groups/Groups.h"

#include "groups/Events.h"
#include "groups/SourceText.h"
#include "model/Text.h"

#include <skel/detail/contract/fusion.hpp>

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/ExprCXX.h>

namespace skelc {
namespace {

constexpr std::size_t mostInGroup = skel::detail::mostInChain;

/// A call, after the calls in its arguments that make its inputs.
using Tree = std::vector<const Event*>;

/// What has happened since some place in the code.
struct Changes {
  std::vector<const clang::VarDecl*> variables;
  bool hasCheck = false;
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
    for (auto& [group, instances] : found_) {
      // Every instance of each call must be in this very group.
      if (llvm::all_of(group.sites, [&](std::size_t site) { return occurrences_[site] == instances; })) {
        groups_.all.push_back(std::move(group));
      } else {
        note(group.sites.back(),
             {sites_[group.sites.back()].place,
              "it is not fused, as the instances of its template or pack differ in what could be"});
      }
    }
    return std::move(groups_);
  }

  /// Notes an instance of a call that cannot be a member.
  void exclude(const clang::CallExpr& call, std::size_t site) {
    if (!finder_.fusable(call)) ++occurrences_[site];
  }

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

    Group group;
    for (const Event* member : members) {
      group.sites.push_back(member->call.site);
      group.makesPrivateResult.push_back(makesPrivateResult(*member, members));
    }
    for (const Event* reduction : reductions.size() > 1 ? reductions : Tree{}) {
      const std::string name = format("skelLater{0}", reduction->call.site);
      group.moves.push_back({reduction->call.expression->getSourceRange(), destination_,
                             format("::skel::detail::Later {0}(", name), ");", name + ".get()"});
    }
    const auto same = llvm::find_if(found_, [&](const auto& known) { return known.first == group; });
    ++(same != found_.end() ? *same : found_.emplace_back(std::move(group), 0)).second;
  }

  [[nodiscard]] bool makesPrivateResult(const Event& maker, const Tree& members) const {
    if (maker.call.reduces || maker.call.endsKernel ||
        (maker.consumer == nullptr && maker.variable == nullptr))
      return false;
    const Mentions::Counts counts = mentions_.variables.lookup(maker.variable);
    std::size_t uses = maker.variable != nullptr ? counts.all - counts.ofShape : 1;
    // The host compiler may see uses of a result that skelc has not.
    if (maker.variable != nullptr && hasDirective(text_) &&
        timesNamed(maker.variable->getName(), text_) > counts.all + 1)
      return false;
    for (const Event* member : members) {
      uses -= llvm::count_if(member->call.inputs, [&](const clang::Expr* input) {
        if (input == nullptr) return false;
        const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(&bare(*input));
        return name != nullptr ? name->getDecl() == maker.variable : &bare(*input) == maker.call.expression;
      });
    }
    return uses == 0;
  }

  void note(std::size_t site, const Note& text) { groups_.notes.try_emplace(site, text); }

  const Unit& unit_;
  const Survey& survey_;
  const std::vector<CallSite>& sites_;
  EventFinder finder_;
  Groups groups_;
  /// With the number of its instances.
  std::vector<std::pair<Group, std::size_t>> found_;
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
    if (site != sites.end()) grouper.exclude(*call, site - sites.begin());
  }
  return grouper.take();
}

}  // namespace skelc
