#include "chains/Variables.h"

#include <llvm/ADT/SetVector.h>

namespace skelc {

Variable* Variables::partOf(Variable* whole, const std::string& name, bool isOwned) {
  if (whole == nullptr) return make();
  const auto [part, isNew] = whole->parts.try_emplace(name, Variable::Part{nullptr, isOwned});
  if (isNew) part->second.variable = make();
  return part->second.variable;
}

Buffer Variables::bufferOf(Variable& container) {
  if (!container.buffer) {
    container.buffer = timeline_.wholes.size();
    timeline_.wholes.push_back(*container.buffer);
    hasEnded_.push_back(false);
  }
  return *container.buffer;
}

Variable* Variables::sliceOf(Variable& container, const std::string& bounds) {
  const Buffer whole = bufferOf(container);
  Variable*& slice = slices_[{whole, bounds}];
  if (slice == nullptr) {
    slice = make();
    const Buffer own = bufferOf(*slice);
    timeline_.wholes[own] = timeline_.wholes[whole];
  }
  return slice;
}

void Variables::forEachContainer(const Variable* variable, llvm::function_ref<void(const Variable&)> visit) {
  llvm::SmallSetVector<const Variable*, 8> reached;
  if (variable != nullptr) reached.insert(variable);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    if (reached[next]->buffer) visit(*reached[next]);
    for (const auto& [name, part] : reached[next]->parts) reached.insert(part.variable);
  }
}

void Variables::touch(const Variable* variable, Happening::Kind kind, const Note& note) {
  forEachContainer(variable, [&](const Variable& container) {
    timeline_.happenings.push_back({kind, container.buffer.value_or(0), note});
  });
}

Variable& Variables::change(Variable* variable) {
  undo_.emplace_back(variable, *variable);
  return *variable;
}

void Variables::destroy(Variable* variable) {
  if (variable == nullptr) return;
  const Variable held = std::exchange(change(variable), {});
  if (held.buffer) {
    timeline_.happenings.push_back({Happening::Kind::end, *held.buffer});
    hasEnded_[*held.buffer] = true;
  }
  for (const auto& [name, part] : held.parts) {
    if (part.isOwned) destroy(part.variable);
  }
}

void Variables::move(Variable* to, Variable* from) {
  if (to == nullptr || from == nullptr || to == from) return;
  const Variable held = std::exchange(change(from), {});
  if (held.buffer) change(to).buffer = held.buffer;
  for (const auto& [name, part] : held.parts) {
    // References to a member stay with the object that they were taken from.
    if (part.isOwned) move(partOf(to, name, true), part.variable);
    if (!part.isOwned) change(to).parts[name] = part;
    from->parts[name] = part;
  }
}

Variable* Variables::copyOf(const Variable* from) {
  Variable* const copy = make();
  if (from == nullptr) return copy;
  for (const auto& [name, part] : from->parts) {
    if (!part.isOwned) copy->parts[name] = part;
  }
  return copy;
}

void Variables::swap(Variable* first, Variable* second) {
  if (first == nullptr || second == nullptr) return;
  Variable* const held = make();
  for (const auto& [to, from] : {std::pair(held, first), {first, second}, {second, held}}) move(to, from);
}

void Variables::keepSince(Buffer first) {
  for (Buffer buffer = first; buffer < hasEnded_.size(); ++buffer) {
    if (!hasEnded_[buffer]) timeline_.happenings.push_back({Happening::Kind::escape, buffer});
  }
}

void Variables::rollBack(std::size_t checkpoint) {
  for (; undo_.size() > checkpoint; undo_.pop_back()) *undo_.back().first = std::move(undo_.back().second);
}

}  // namespace skelc
