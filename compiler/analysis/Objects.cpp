#include "analysis/Objects.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>

namespace skelc {

using Kind = Object::Kind;

std::uint64_t offsetOfPart(llvm::Type& whole, unsigned part, const llvm::DataLayout& layout) {
  if (auto* const structure = llvm::dyn_cast<llvm::StructType>(&whole))
    return layout.getStructLayout(structure)->getElementOffset(part);
  return layout.getTypeAllocSize(whole.getContainedType(0)) * part;
}

bool isRuntimeTypeData(const llvm::GlobalVariable& global) { return global.getName().starts_with("_ZT"); }

Objects::Objects(const llvm::DataLayout& layout, const Symbols& symbols, PointerTargets targets)
    : layout_(layout),
      symbols_(symbols),
      targets_(std::move(targets)),
      objects_{{Kind::null}, {Kind::ignored}, {Kind::unusable}, {Kind::unusable}} {}

unsigned Objects::add(Object object) {
  const auto [entry, isNew] = byValue_.try_emplace(object.value, objects_.size());
  if (isNew) objects_.push_back(std::move(object));
  return entry->second;
}

std::optional<unsigned> Objects::find(const llvm::Value& value) const {
  const auto found = byValue_.find(&value);
  return found != byValue_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<unsigned> Objects::findBehind(unsigned parent, const PointerField& field) const {
  const auto found = byField_.find({parent, field.start()});
  return found != byField_.end() ? std::optional(found->second) : std::nullopt;
}

unsigned Objects::suppliedAt(std::int64_t offset) {
  const auto [entry, isNew] = supplied_.try_emplace(offset, objects_.size());
  if (isNew) objects_.push_back({Kind::supplied});
  return entry->second;
}

std::string Objects::pathOf(unsigned object) const {
  const Object& reached = objects_[object];
  if (reached.field != nullptr) return pathOf(reached.parent) + '+' + std::to_string(reached.field->start());
  return reached.global != nullptr ? reached.value->getName().str() : "";
}

bool Objects::mayBeAbsent(unsigned object) const {
  const Object& reached = objects_[object];
  if (reached.field == nullptr) return false;
  const Symbol* const above = objects_[reached.parent].global;
  return reached.isBehindPointer() || (above != nullptr && above->pick) || mayBeAbsent(reached.parent);
}

HostPath Objects::wayTo(unsigned object, std::uint64_t offset) const {
  const Object& reached = objects_[object];
  HostPath path = reached.field != nullptr ? wayTo(reached.parent, 0) : HostPath{};
  if (reached.field != nullptr)
    path.links.push_back(
        {reached.field->offset, mayBeAbsent(object) ? std::optional(reached.type->size()) : std::nullopt});
  if (reached.global != nullptr) path.global = reached.value->getName();
  path.offset = offset;
  llvm::append_range(path.closures, reached.type->closures());
  return path;
}

unsigned Objects::objectOf(const llvm::GlobalVariable& global) {
  if (isRuntimeTypeData(global)) return unknown;
  if (global.isConstant() && global.hasInitializer()) return add({Kind::table, &global});
  const Symbol* const symbol = symbols_.find(global.getName());
  if (symbol == nullptr)
    return global.getName().starts_with("_ZGV") ? ignored : unknown;  // A guard is refused by its call.
  return add({Kind::host, &global, symbol->type, symbol});
}

unsigned Objects::behind(unsigned parent, const PointerField& field) {
  const auto [entry, isNew] = byField_.try_emplace({parent, field.start()}, objects_.size());
  if (!isNew) return entry->second;

  // References that lead on to their own kind would never end.
  constexpr int deepest = 12;
  constexpr std::size_t mostObjects = 256;
  int depth = 0;
  for (unsigned object = parent; objects_[object].field != nullptr; object = objects_[object].parent) ++depth;
  const bool isRaw = field.kind == PointerField::Kind::raw;
  const std::string path = isRaw ? pathOf(parent) + '+' + std::to_string(field.start()) : "";
  if (const auto array = targets_.arrays.find(path); array != targets_.arrays.end()) {
    objects_.push_back({Kind::elements, nullptr, field.target, nullptr, parent, &field, array->second});
    return entry->second;
  }
  const bool travels =
      (field.kind == PointerField::Kind::reference || field.kind == PointerField::Kind::self ||
       (isRaw && (targets_.isGuess || targets_.objects.contains(path)))) &&
      depth < deepest && (depth < 2 || byField_.size() < mostObjects);
  const Kind kind = travels                                      ? Kind::host
                    : field.kind == PointerField::Kind::elements ? Kind::elements
                    : field.kind == PointerField::Kind::function ? Kind::hostFunction
                                                                 : Kind::unusable;
  objects_.push_back({kind, nullptr, field.target, nullptr, parent, &field});
  return entry->second;
}

Pointees Objects::pointeesOf(const llvm::Constant& constant) {
  if (const auto* const function = llvm::dyn_cast<llvm::Function>(&constant))
    return Pointees({add({Kind::function, function})});
  if (const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(&constant))
    return Pointees({objectOf(*global)});
  if (llvm::isa<llvm::ConstantData>(constant))
    return constant.getType()->isPointerTy() ? Pointees({null}) : Pointees();

  Pointees pointees;
  Position shift{0, llvm::isa<llvm::ConstantExpr>(constant) ? 1 : 0};
  const auto* const expression = llvm::dyn_cast<llvm::ConstantExpr>(&constant);
  if (expression != nullptr && expression->isCast()) shift = {};
  if (constant.getType()->isPointerTy()) {
    llvm::APInt offset(64, 0);
    const llvm::Value* const base = constant.stripAndAccumulateConstantOffsets(layout_, offset, true);
    if (base != &constant) {
      pointees.add(pointeesOf(*llvm::cast<llvm::Constant>(base)), {offset.getSExtValue()});
      return pointees;
    }
  }
  for (const llvm::Use& operand : constant.operands())
    pointees.add(pointeesOf(*llvm::cast<llvm::Constant>(operand)), shift);
  return pointees;
}

void Objects::addTableCells(const llvm::Constant& constant, std::int64_t offset, std::vector<Cell>& cells) {
  if (!llvm::isa<llvm::ConstantAggregate>(constant)) {
    if (Pointees pointees = pointeesOf(constant); !pointees.empty())
      cells.push_back({{offset}, std::move(pointees)});
    return;
  }
  for (const auto [k, part] : llvm::enumerate(constant.operands())) {
    addTableCells(*llvm::cast<llvm::Constant>(part),
                  offset + static_cast<std::int64_t>(offsetOfPart(*constant.getType(), k, layout_)), cells);
  }
}

std::vector<Cell> Objects::read(Pointee start, std::optional<std::uint64_t> size) {
  const Object& object = objects_[start.object];
  std::vector<Cell> found;
  const auto keep = [&](Position position, const Pointees& pointees) {
    if (const std::optional<Position> relative = position.within(start.position, size))
      found.push_back({*relative, pointees, position.isExact()});
  };
  if (object.kind == Kind::ignored || object.kind == Kind::unusable || object.kind == Kind::null) {
    // Reading it is refused, or cannot happen; what follows from it needs no message of its own.
    keep({0, 1}, Pointees({ignored}));
  } else if (object.kind == Kind::host) {
    const bool keepsToArray = start.array && !(start.position.isExact() && size);
    for (const PointerField& field : object.type->pointerFields()) {
      const auto offset = static_cast<std::int64_t>(field.offset);
      if (!Position{offset}.within(start.position, size) ||
          (keepsToArray && !start.array->contains({offset, offset + 1})))
        continue;
      // Only a container's first pointer leads to its first element.
      const Position target{
          0, field.offsetInContainer == 0 ? 0 : static_cast<std::int64_t>(field.container->element.size)};
      keep({offset}, Pointees({behind(start.object, field), target}));
    }
  } else if (object.kind == Kind::elements) {
    if (object.field->container->holdsPointers) keep({0, sizeof(void*)}, Pointees({nested}));
  } else {
    const auto [entry, isNew] = cells_.try_emplace(start.object);
    if (isNew && object.kind == Kind::table)
      addTableCells(*llvm::cast<llvm::GlobalVariable>(object.value)->getInitializer(), 0, entry->second);
    for (const Cell& cell : entry->second) keep(cell.position, cell.pointees);
  }
  return found;
}

bool Objects::write(Pointee place, const Pointees& pointers) {
  if (pointers.empty() || objects_[place.object].kind != Kind::local) return false;
  std::vector<Cell>& cells = cells_[place.object];
  // Copying a run of pointers along an array could otherwise add cells for ever.
  constexpr std::size_t mostCells = 512;
  if (cells.size() >= mostCells) place.position = {0, 1};
  auto cell = llvm::find_if(cells, [&](const Cell& known) { return known.position == place.position; });
  if (cell == cells.end()) cell = cells.insert(cell, {place.position, {}});
  return cell->pointees.add(pointers);
}

}  // namespace skelc
