#include "chains/Chains.h"

#include "chains/Walk.h"

namespace skelc {
namespace {

/// Divides a Timeline into chains.
class Divider {
 public:
  Divider(const Timeline& timeline, Chains& chains)
      : all_(timeline.happenings), wholes_(timeline.wholes), chains_(chains) {
    for (const auto [time, happening] : llvm::enumerate(all_)) {
      if (happening.kind == Kind::end) {
        lives_[happening.buffer].end = time;
      } else if (happening.kind == Kind::call) {
        for (const auto& input : happening.call.inputs) noteUse(input, time);
        if (!happening.call.isNew) noteUse(happening.call.output, time);
        for (const Buffer captured : happening.call.captures) lives_[wholes_[captured]].isNeeded = true;
      } else if (touches(happening)) {
        lives_[wholes_[happening.buffer]].isNeeded = true;
      }
    }
  }

  void divide() {
    for (std::size_t time = 0; time < all_.size(); ++time) {
      const Happening& happening = all_[time];
      if (happening.kind == Kind::cut) {
        endChain();
        if (!why_) why_ = happening.note;
      } else if (happening.kind == Kind::backEdge) {
        time = crossBackEdge(time);
      } else if (happening.kind == Kind::call) {
        const bool wasAwaited = previous_ != nullptr && isOverBefore(*previous_, happening.call);
        if (wasAwaited) endChain();
        if (times_.empty() && previous_ != nullptr)
          chains_.breaks.push_back({*previous_, happening.call, wasAwaited ? std::nullopt : why_});
        times_.push_back(time);
        previous_ = &happening.call;
        why_.reset();
      }
    }
    endChain();
  }

 private:
  using Kind = Happening::Kind;
  using Times = std::vector<std::size_t>;

  struct Life {
    /// Anything but an operand uses it.
    bool isNeeded = false;
    std::size_t lastUse = 0;
    std::optional<std::size_t> end;
  };

  static bool touches(const Happening& happening) {
    return llvm::is_contained({Kind::escape, Kind::read, Kind::write}, happening.kind);
  }

  static bool isOverBefore(const CallOn<Buffer>& call, const CallOn<Buffer>& next) {
    return call.isAwaited && (!call.group || call.group != next.group);
  }

  void noteUse(std::optional<Buffer> buffer, std::size_t time) {
    if (!buffer) return;
    lives_[wholes_[*buffer]].lastUse = time;
    lives_[wholes_[*buffer]].isNeeded |= wholes_[*buffer] != *buffer;
  }

  [[nodiscard]] bool reads(const CallOn<Buffer>& call, Buffer buffer) const {
    const auto isIt = [&](std::optional<Buffer> own) { return own && wholes_[*own] == wholes_[buffer]; };
    return llvm::any_of(call.inputs, isIt) || llvm::any_of(call.captures, isIt);
  }

  /// A call with no result is a forEach, which may change any of its containers.
  [[nodiscard]] bool writes(const CallOn<Buffer>& call, Buffer buffer) const {
    return call.output ? wholes_[*call.output] == wholes_[buffer] : !call.isAwaited && reads(call, buffer);
  }

  [[nodiscard]] bool feeds(const CallOn<Buffer>& first, const CallOn<Buffer>& second) const {
    return llvm::any_of(second.inputs,
                        [&](std::optional<Buffer> input) { return input && writes(first, *input); });
  }

  void endChain() {
    if (times_.size() > 1) chains_.all.push_back(wire(times_));
    // The parts between doubts are chains too, in case the whole is broken there.
    Times part;
    for (const auto [k, time] : llvm::enumerate(times_)) {
      part.push_back(time);
      if (k + 1 < times_.size() &&
          std::ranges::count(&all_[time], &all_[times_[k + 1]], Kind::doubt, &Happening::kind) == 0)
        continue;
      if (part.size() > 1 && part.size() < times_.size()) chains_.all.push_back(wire(part));
      part.clear();
    }
    times_.clear();
  }

  /// Adds the chain from the end of a loop's round into the next one, if that uses what it makes. Returns the
  /// time at which the second round ends.
  std::size_t crossBackEdge(std::size_t time) {
    Times both = times_;
    bool isOpen = !both.empty();
    bool isFed = false;
    for (++time; all_[time].kind != Kind::echoEnd; ++time) {
      const Happening& happening = all_[time];
      isOpen = isOpen && happening.kind != Kind::cut &&
               (happening.kind != Kind::call || !isOverBefore(all_[both.back()].call, happening.call));
      if (!isOpen || happening.kind != Kind::call) continue;
      both.push_back(time);
      isFed |= llvm::any_of(times_,
                            [&](std::size_t earlier) { return feeds(all_[earlier].call, happening.call); });
    }
    if (isFed) chains_.all.push_back(wire(both));
    return time;
  }

  [[nodiscard]] Chain wire(const Times& times) {
    Chain chain;
    std::map<Buffer, std::size_t> slots;
    const auto slotOf = [&](Buffer buffer) {
      const auto [known, isNew] = slots.try_emplace(buffer, slots.size());
      if (isNew) chain.slots.emplace_back();
      return known->second;
    };
    dropped_.clear();
    for (const std::size_t time : times) {
      Chain::Call& call = chain.calls.emplace_back(Chain::Call{all_[time].call});
      findDeadline(times, time, call);
      const std::optional<std::size_t> lastUser = call.isNew ? lastUserOf(times, time) : std::nullopt;
      for (std::optional<std::size_t>& input : call.inputs)
        input = input ? std::optional(slotOf(*input)) : input;
      for (std::size_t& captured : call.captures) captured = slotOf(captured);
      if (call.output) call.output = slotOf(*call.output);
      if (call.output && lastUser) chain.slots[*call.output].lastUser = lastUser;
    }
    return chain;
  }

  void findDeadline(const Times& times, std::size_t made, Chain::Call& call) const {
    for (std::size_t time = made; time < times.back(); ++time) {
      const Happening& touch = all_[time];
      if ((touch.kind != Kind::read && touch.kind != Kind::write) ||
          !(writes(call, touch.buffer) || (touch.kind == Kind::write && reads(call, touch.buffer))))
        continue;
      call.deadline = llvm::upper_bound(times, time) - times.begin();
      call.interruption = touch.note;
      return;
    }
  }

  /// The runtime leaves a result out if it has ended by the time of the pass, or else can still be made
  /// later.
  std::optional<std::size_t> lastUserOf(const Times& times, std::size_t made) {
    const CallOn<Buffer>& maker = all_[made].call;
    const Life life = lives_[maker.output.value_or(0)];
    const auto user = llvm::find(times, life.lastUse);
    if (user == times.end() || life.lastUse <= made || life.isNeeded) return std::nullopt;
    if (!maker.makesPrivateResult &&
        !(life.end > life.lastUse && (waitsUntil(life.lastUse, *life.end) || canRunUntil(made, *life.end))))
      return std::nullopt;
    dropped_[maker.output.value_or(0)] = made;
    return user - times.begin();
  }

  [[nodiscard]] bool waitsUntil(std::size_t first, std::size_t end) const {
    return llvm::all_of(llvm::ArrayRef(all_).slice(first, end - first), [](const Happening& happening) {
      return happening.kind == Kind::end || happening.kind == Kind::doubt ||
             (happening.kind == Kind::call && !happening.call.isAwaited && !happening.call.usesHostMemory);
    });
  }

  /// Whether a call would find its inputs unchanged at any time up to `end`.
  [[nodiscard]] bool canRunUntil(std::size_t made, std::size_t end) const {
    const CallOn<Buffer>& call = all_[made].call;
    std::vector<Buffer> needed = call.captures;
    for (const std::optional<Buffer> input : call.inputs) {
      if (input) needed.push_back(*input);
    }
    return !call.usesHostMemory && llvm::all_of(needed, [&](Buffer buffer) {
      const auto maker = dropped_.find(buffer);
      return (maker == dropped_.end() || canRunUntil(maker->second, end)) &&
             llvm::none_of(llvm::ArrayRef(all_).slice(made, end - made), [&](const Happening& happening) {
               return happening.kind == Kind::call
                          ? writes(happening.call, buffer)
                          : happening.kind == Kind::write && wholes_[happening.buffer] == wholes_[buffer];
             });
    });
  }

  const std::vector<Happening>& all_;
  const std::vector<Buffer>& wholes_;
  Chains& chains_;
  std::map<Buffer, Life> lives_;
  /// The calls of the present chain.
  Times times_;
  const CallOn<Buffer>* previous_ = nullptr;
  std::optional<Note> why_;
  /// The results that the chain being wired need not store, and when they are made.
  std::map<Buffer, std::size_t> dropped_;
};

}  // namespace

Chains guessChains(llvm::ArrayRef<File> files, llvm::ArrayRef<Groups> groups) {
  Chains chains;
  Walk::Program program{files, groups};
  for (const Definition& root : program.graph.callers()) {
    if (!program.visited.contains(root.function) || program.graph.hasUnknownCallers(root))
      Divider(Walk::ofFunction(program, root), chains).divide();
  }
  for (const auto [number, file] : llvm::enumerate(files)) {
    for (const clang::CallExpr* call : file.survey.concreteCalls) {
      if (!program.visited.contains(call))
        Divider(Walk::ofExpression(program, *call, number), chains).divide();
    }
  }
  return chains;
}

}  // namespace skelc
