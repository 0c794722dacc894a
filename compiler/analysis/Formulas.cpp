#include "analysis/Formulas.h"

#include "analysis/Marks.h"

#include <skel/detail/contract/uniforms.hpp>

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/SaveAndRestore.h>

namespace skelc {
namespace {

constexpr Formula::Id noNode = Formula::none;

/// Zero for a type that a Formula cannot hold.
unsigned bitsOf(const llvm::Type& type) {
  return type.isPointerTy()                                      ? 64
         : type.isIntegerTy() && type.getIntegerBitWidth() <= 64 ? type.getIntegerBitWidth()
                                                                 : 0;
}

std::optional<std::pair<Formula::Op, std::uint8_t>> operatorOf(const llvm::Instruction& instruction) {
  using enum Formula::Op;
  using llvm::Instruction;
  constexpr std::uint8_t isSigned = 0;
  switch (instruction.getOpcode()) {
    case Instruction::Add: return {{add, isSigned}};
    case Instruction::Sub: return {{subtract, isSigned}};
    case Instruction::Mul: return {{multiply, isSigned}};
    case Instruction::SDiv: return {{quotient, isSigned}};
    case Instruction::UDiv: return {{quotient, Formula::isUnsigned}};
    case Instruction::SRem: return {{remainder, isSigned}};
    case Instruction::URem: return {{remainder, Formula::isUnsigned}};
    case Instruction::Shl: return {{shiftLeft, isSigned}};
    case Instruction::AShr: return {{shiftRight, isSigned}};
    case Instruction::LShr: return {{shiftRight, Formula::isUnsigned}};
    case Instruction::And: return {{bitAnd, isSigned}};
    case Instruction::Or:
      return {{llvm::cast<llvm::PossiblyDisjointInst>(instruction).isDisjoint() ? add : bitOr, isSigned}};
    case Instruction::Xor: return {{bitXor, isSigned}};
    default: return std::nullopt;
  }
}

/// The name that the user knows a number in a host object by.
std::string nameAt(const Objects& objects, unsigned object, std::uint64_t offset) {
  const Object& holder = objects[object];
  const std::string member = llvm::StringRef(holder.type->memberAt(offset)).rtrim('_').str();
  const std::string whole = holder.global != nullptr ? holder.global->name
                            : holder.field != nullptr && holder.field->kind != PointerField::Kind::self
                                ? holder.field->name
                                : "";
  return whole.empty() || member.empty() ? whole + member : whole + '.' + member;
}

}  // namespace

bool DraftFormula::dependsOn(Formula::Id node, llvm::ArrayRef<Formula::Op> kinds) const {
  llvm::SmallSetVector<Formula::Id, 16> sources;
  sources.insert(node);
  for (std::size_t k = 0; k < sources.size(); ++k) {
    if (sources[k] == noNode) continue;
    const Formula::Node& source = nodes[sources[k]];
    if (llvm::is_contained(kinds, source.op)) return true;
    sources.insert_range(std::array{source.op == Formula::Op::when ? noNode : source.a, source.b, source.c});
  }
  return false;
}

FormulaBuilder::FormulaBuilder(const Entry& entry, const PointsTo& pointsTo, FunctionAnalyses& analyses)
    : hasOperands_(entry.takesOperands()),
      pointsTo_(pointsTo),
      objects_(pointsTo.objects()),
      analyses_(analyses) {
  using skel::detail::Grid;
  using Stencil = skel::detail::Stencil<char>;
  formula.rank = entry.rank();
  const auto extents =
      entry.window ? std::array{offsetof(Stencil, cols), offsetof(Stencil, rows), offsetof(Stencil, planes)}
                   : std::array{offsetof(Grid, cols), offsetof(Grid, rows), offsetof(Grid, planes)};
  for (unsigned axis = 0; axis + 1 < formula.rank; ++axis)
    formula.inputs.push_back({{Formula::Input::Kind::uniform, 64, extents.at(axis)}, "", ""});
}

llvm::SmallVector<Formula::Id, 1> FormulaBuilder::add(const MemoryAccess& access, unsigned container,
                                                      const Ownership& ownership) {
  const Block& block = *access.instruction->getParent();
  const bool isInEntry = block.getParent() == &pointsTo_.root();
  llvm::SmallVector<Id, 1> added;
  const auto addTouch = [&](Id address, Id length) {
    const Formula::Touch touch{numberOf(container),
                               address,
                               length,
                               isInEntry ? guardOf(block) : noNode,
                               access.writes,
                               isInEntry && access.writes && fills(access, container, ownership)};
    const auto [known, isNew] = touches_.try_emplace(touch, formula.touches.size());
    if (isNew) formula.touches.push_back(touch);
    added.push_back(known->second);
  };
  // An access may roam its own element or row in ways that a formula cannot follow.
  for (const llvm::CallBase* owner : ownership.owners) {
    const Id size = constant(static_cast<std::int64_t>(objects_[container].field->container->element.size));
    addTouch(of(*owner, isInEntry ? block : *owner->getParent()),
             markOf(*owner) == Mark::row
                 ? binary(Op::multiply, of(*owner->getArgOperand(2), *owner->getParent()), size)
                 : size);
  }
  if (!added.empty()) return added;
  const llvm::Value* const length = lengthOf(access);
  if (!isInEntry) addTouch(unknown(64), constant(1));
  if (isInEntry)
    addTouch(addressIn(container, *access.pointer, block),
             length != nullptr ? converted(of(*length, block), 64, true) : unknown(64));
  return added;
}

bool FormulaBuilder::fills(const MemoryAccess& write, unsigned container, const Ownership& ownership) {
  const llvm::Function& root = pointsTo_.root();
  return objects_[container].isPointersArray() &&
         write.size == objects_[container].field->container->element.size && ownership.owners.size() <= 1 &&
         llvm::hasSingleElement(pointsTo_.pointeesOf(*write.pointer)) &&
         analyses_.postDominatorsOf(root).dominates(write.instruction->getParent(), &root.front());
}

Formula::Id FormulaBuilder::addressIn(unsigned container, const llvm::Value& pointer, const Block& user) {
  const auto* const phi = llvm::dyn_cast<llvm::PHINode>(&pointer);
  const bool isChoice =
      phi != nullptr ? !analyses_.isLoopHeader(*phi->getParent()) : llvm::isa<llvm::SelectInst>(pointer);
  const auto leadsThere = [&](const llvm::Value& option) {
    return llvm::any_of(pointsTo_.pointeesOf(option),
                        [&](const Pointee& place) { return place.object == container; });
  };
  const auto leadsElsewhere = [&](const Pointee& place) { return place.object != container; };
  if (!isChoice || llvm::none_of(pointsTo_.pointeesOf(pointer), leadsElsewhere)) return of(pointer, user);
  return ofChoice(llvm::cast<llvm::Instruction>(pointer), user, leadsThere);
}

Formula::Id FormulaBuilder::shared(Node node) {
  const auto [known, isNew] = shared_.try_emplace(node, formula.nodes.size());
  return isNew ? distinct(node) : known->second;
}

Formula::Id FormulaBuilder::distinct(Node node) {
  formula.nodes.push_back(node);
  return formula.nodes.size() - 1;
}

Formula::Id FormulaBuilder::constant(std::int64_t value, unsigned bits) {
  return shared({.op = Op::constant, .bits = static_cast<std::uint8_t>(bits), .value = value});
}

Formula::Id FormulaBuilder::binary(Op op, Id a, Id b, std::uint8_t flags) {
  if (a == noNode || b == noNode) return noNode;
  const auto is = [&](Id node, std::int64_t value) {
    return formula.nodes[node].op == Op::constant && formula.nodes[node].value == value;
  };
  if (op == Op::add && is(a, 0)) return b;
  if ((op == Op::add && is(b, 0)) || (op == Op::multiply && is(b, 1))) return a;
  if (const Node by = formula.nodes[b]; by.op == Op::constant && by.value > 0) {
    if (op == Op::bitAnd)
      a = converted(lowPart(a, std::bit_width(static_cast<std::uint64_t>(by.value))), by.bits, true);
    if (op == Op::shiftLeft && by.value < by.bits)
      a = converted(lowPart(a, by.bits - by.value), by.bits, false);
  }
  const bool compares = op == Op::less || op == Op::equal;
  return shared(
      {.op = op, .bits = compares ? std::uint8_t{1} : formula.nodes[a].bits, .flags = flags, .a = a, .b = b});
}

Formula::Id FormulaBuilder::converted(Id value, unsigned bits, bool isUnsigned) {
  if (value == noNode) return value;
  value = lowPart(value, bits);
  if (formula.nodes[value].bits == bits) return value;
  return shared({.op = Op::convert,
                 .bits = static_cast<std::uint8_t>(bits),
                 .flags = isUnsigned ? std::uint8_t{Formula::isUnsigned} : std::uint8_t{0},
                 .a = value});
}

Formula::Id FormulaBuilder::lowPart(Id value, unsigned bits) {
  Node load = formula.nodes[value];
  std::int64_t shift = 0;
  if (load.op == Op::shiftRight && formula.nodes[load.b].op == Op::constant) {
    shift = formula.nodes[load.b].value;
    load = formula.nodes[load.a];
  }
  bits = std::max(std::bit_ceil(bits), 8U);
  if ((load.op != Op::element && load.op != Op::operand) || bits >= load.bits || shift < 0 ||
      shift % 8 != 0 || shift + bits > load.bits)
    return value;
  load.bits = bits;
  load.offset = (load.offset + shift / 8) % load.stride;
  if (load.op == Op::element) load.a = binary(Op::add, load.a, constant(shift / 8));
  return distinct(load);
}

Formula::Id FormulaBuilder::joined(Op op, llvm::ArrayRef<Id> options) {
  if (llvm::is_contained(options, noNode)) return noNode;
  if (options.empty()) return unknown(64);
  Id all = options.front();
  for (const Id option : options.drop_front()) {
    if (option != all) all = distinct({.op = op, .bits = formula.nodes[all].bits, .a = all, .b = option});
  }
  return all;
}

Formula::Id FormulaBuilder::unknown(unsigned bits) {
  return isInCondition_ ? noNode : distinct({.bits = static_cast<std::uint8_t>(bits != 0 ? bits : 64)});
}

Formula::Id FormulaBuilder::input(DraftFormula::Input input) {
  auto known = llvm::find_if(formula.inputs, [&](const DraftFormula::Input& other) {
    return std::tie(other.kind, other.bits, other.place, other.object) ==
           std::tie(input.kind, input.bits, input.place, input.object);
  });
  if (known == formula.inputs.end()) known = formula.inputs.insert(known, std::move(input));
  return shared({.op = Op::input, .bits = known->bits, .value = known - formula.inputs.begin()});
}

Formula::Id FormulaBuilder::numberOf(unsigned container) {
  const std::string path = objects_.pathOf(container);
  if (!llvm::is_contained(formula.containers, path)) formula.containers.push_back(path);
  return llvm::find(formula.containers, path) - formula.containers.begin();
}

Formula::Id FormulaBuilder::of(const llvm::Value& value, const Block& user) {
  constexpr int deepest = 150;
  const unsigned bits = bitsOf(*value.getType());
  if (bits == 0 || depth_ == deepest) return unknown(bits);
  if (const auto* const number = llvm::dyn_cast<llvm::ConstantInt>(&value))
    return constant(number->getSExtValue(), bits);
  if (llvm::isa<llvm::ConstantPointerNull>(value)) return constant(0);
  const auto* const instruction = llvm::dyn_cast<llvm::Instruction>(&value);
  if (instruction == nullptr) return unknown(bits);

  // What a loop's header computes from a counter is narrower where the loop's test has passed.
  const Block& home = *instruction->getParent();
  const bool varies = analyses_.isLoopHeader(home) && !instruction->mayReadFromMemory();
  const std::pair key(&value, varies ? &user : &home);
  if (const auto known = known_.find(key); known != known_.end())
    return known->second != noNode ? known->second : unknown(bits);
  if (isInCondition_ && useless_.contains(key)) return noNode;
  // A value that is met again on the way comes round a loop.
  known_[key] = noNode;
  const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
  const Id node = ofInstruction(*instruction, *key.second);
  if (node != noNode) return known_[key] = node;
  known_.erase(key);
  useless_.insert(key);
  return noNode;
}

Formula::Id FormulaBuilder::ofInstruction(const llvm::Instruction& instruction, const Block& user) {
  const unsigned bits = bitsOf(*instruction.getType());
  const auto operand = [&](unsigned k) { return of(*instruction.getOperand(k), user); };
  const Pointees& places = pointsTo_.pointeesOf(instruction);
  const auto isElsewhere = [&](const Pointee& place) {
    // Pointers that are compared would each count from its own start.
    return (objects_[place.object].kind != Object::Kind::elements && place.object != Objects::null) ||
           objects_[place.object].comparedSet != 0;
  };
  if (llvm::any_of(places, isElsewhere) || (places.empty() && instruction.getType()->isPointerTy()))
    return unknown(bits);

  if (const auto op = operatorOf(instruction)) return binary(op->first, operand(0), operand(1), op->second);
  if (llvm::isa<llvm::TruncInst, llvm::ZExtInst, llvm::SExtInst, llvm::PtrToIntInst, llvm::FreezeInst>(
          instruction))
    return converted(operand(0), bits, llvm::isa<llvm::ZExtInst>(instruction));
  if (const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(&instruction))
    return ofAddress(*address, operand(0), user);
  if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction)) return ofCall(*call, user);
  if (const auto* const test = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) return ofComparison(*test, user);
  if (const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) return ofLoad(*load, user);
  if (const auto* const phi = llvm::dyn_cast<llvm::PHINode>(&instruction);
      phi != nullptr && analyses_.isLoopHeader(*phi->getParent())) {
    const std::optional<Counter> counter = counterOf(*phi, analyses_);
    if (!counter) return unknown(bits);
    return counter->test ? ofCounter(*phi, *counter, user) : ofFollower(*phi, *counter, user);
  }
  if (!llvm::isa<llvm::PHINode, llvm::SelectInst>(instruction)) return unknown(bits);
  return ofChoice(instruction, user, [](const llvm::Value& /*option*/) { return true; });
}

Formula::Id FormulaBuilder::ofAddress(const llvm::GEPOperator& address, Id base, const Block& user) {
  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> subscripts;
  llvm::APInt offset(64, 0);
  if (!address.collectOffset(pointsTo_.root().getDataLayout(), 64, subscripts, offset)) return unknown(64);
  for (const auto& [subscript, size] : subscripts)
    base = binary(
        Op::add, base,
        binary(Op::multiply, converted(of(*subscript, user), 64, false), constant(size.getSExtValue())));
  return binary(Op::add, base, constant(offset.getSExtValue()));
}

Formula::Id FormulaBuilder::ofCall(const llvm::CallBase& call, const Block& user) {
  const unsigned bits = bitsOf(*call.getType());
  const auto argument = [&](unsigned k) { return of(*call.getArgOperand(k), user); };
  if (markOf(call)) return argument(0);
  if (const std::optional<Coordinate> coordinate = coordinateOf(call); coordinate && hasOperands_) {
    const Id step = of(*coordinate->step, user);
    if (step != noNode && formula.nodes[step].op == Op::input)
      formula.inputs[formula.nodes[step].value].isStep = true;
    const Id position = shared({.op = Op::position, .value = coordinate->axis});
    return binary(Op::add, of(*coordinate->first, user), binary(Op::multiply, position, step));
  }
  if (const auto* const extremum = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call)) {
    return binary(llvm::ICmpInst::isLT(extremum->getPredicate()) ? Op::least : Op::greatest, argument(0),
                  argument(1), extremum->isSigned() ? 0 : Formula::isUnsigned);
  }
  if (call.getIntrinsicID() == llvm::Intrinsic::abs)
    return binary(Op::greatest, argument(0), binary(Op::subtract, constant(0, bits), argument(0)));
  if (call.getIntrinsicID() == llvm::Intrinsic::usub_sat)
    return binary(Op::subtract, binary(Op::greatest, argument(0), argument(1), Formula::isUnsigned),
                  argument(1));
  return unknown(bits);
}

Formula::Id FormulaBuilder::ofComparison(const llvm::ICmpInst& comparison, const Block& user) {
  // Addresses count from their own container's start, so only two in one container can be compared.
  llvm::SmallSetVector<unsigned, 2> containers;
  unsigned addresses = 0;
  for (const llvm::Value* side : comparison.operands()) {
    for (const Pointee& place : pointsTo_.pointeesOf(*side)) containers.insert(place.object);
    addresses += pointsTo_.pointeesOf(*side).empty() ? 0 : 1;
  }
  if (bitsOf(*comparison.getOperand(0)->getType()) == 0 || addresses == 1 || containers.size() > 1)
    return unknown(1);

  const llvm::CmpInst::Predicate predicate = comparison.getPredicate();
  Id a = of(*comparison.getOperand(0), user);
  Id b = of(*comparison.getOperand(1), user);
  if (llvm::ICmpInst::isGT(predicate) || llvm::ICmpInst::isLE(predicate)) std::swap(a, b);
  const Id test = binary(comparison.isEquality() ? Op::equal : Op::less, a, b,
                         comparison.isUnsigned() && addresses == 0 ? Formula::isUnsigned : 0);
  const bool isNegated = predicate == llvm::CmpInst::ICMP_NE || comparison.isNonStrictPredicate();
  return isNegated ? binary(Op::bitXor, test, constant(-1, 1)) : test;
}

Formula::Id FormulaBuilder::ofLoad(const llvm::LoadInst& load, const Block& user) {
  const unsigned bits = bitsOf(*load.getType());
  const Pointees& sources = pointsTo_.pointeesOf(*load.getPointerOperand());
  if (sources.empty() || !llvm::is_contained({8U, 16U, 32U, 64U}, bits)) return unknown(bits);
  llvm::SmallVector<Id> options;
  const Pointees& loaded = pointsTo_.pointeesOf(load);
  if (load.getType()->isPointerTy() &&
      llvm::all_of(loaded, [](const Pointee& place) { return place.position.isExact(); })) {
    for (const Pointee& place : loaded) options.push_back(constant(place.position.offset));
    return joined(Op::either, options);
  }
  const Pointee source = *sources.begin();
  const Object& object = objects_[source.object];
  if (object.kind != Object::Kind::elements && object.kind != Object::Kind::operand) {
    for (const Pointee& place : sources) options.push_back(ofFixedPlace(load, place));
    return joined(Op::either, options);
  }

  if (object.kind == Object::Kind::operand && !hasOperands_) return unknown(bits);
  if (loadsParameter(load, Parameter::Role::index, pointsTo_))
    return formula.rank > 1 ? unknown(bits) : shared({.op = Op::position});
  if (loadsParameter(load, Parameter::Role::uniform, pointsTo_))
    return input({{Formula::Input::Kind::uniform, static_cast<std::uint8_t>(bits),
                   static_cast<std::uint64_t>(source.position.offset)},
                  "",
                  ""});
  const bool isOperand = object.kind == Object::Kind::operand;
  Position all = source.position;
  for (const Pointee& place : sources) all = all.covering(place.position);
  if (isInCondition_ || !loaded.empty() || pointsTo_.isWritten(source.object) ||
      llvm::any_of(sources, [&](const Pointee& place) { return place.object != source.object; }) ||
      (isOperand && !llvm::is_contained({Parameter::Role::input, Parameter::Role::changeable},
                                        pointsTo_.parameterOf(object).role)))
    return unknown(bits);
  all = all + Position{0, static_cast<std::int64_t>(isOperand ? pointsTo_.sizeOf(source.object)
                                                              : object.field->container->element.size)};
  // The callable and the Uniform come before the operands.
  return distinct({.op = isOperand ? Op::operand : Op::element,
                   .bits = static_cast<std::uint8_t>(bits),
                   .a = isOperand ? noNode : of(*load.getPointerOperand(), user),
                   .value = isOperand ? llvm::cast<llvm::Argument>(object.value)->getArgNo() - 2
                                      : numberOf(source.object),
                   .offset = static_cast<std::uint32_t>(all.offset),
                   .stride = static_cast<std::uint32_t>(all.stride)});
}

/// A subscript of a table or a captured array may give any of its entries.
Formula::Id FormulaBuilder::ofFixedPlace(const llvm::LoadInst& load, const Pointee& place) {
  const unsigned bits = bitsOf(*load.getType());
  const Object& object = objects_[place.object];
  const bool isTable = object.kind == Object::Kind::table;
  const auto [offset, stride] = place.position;
  const ByteRange bytes =
      stride != 0 && place.array ? *place.array : ByteRange{0, pointsTo_.sizeOf(place.object)};
  const std::int64_t first =
      stride == 0 ? offset : bytes.begin + (place.position - Position{bytes.begin}).offset;
  const std::int64_t last = stride == 0 ? offset : bytes.end - bits / 8;
  const std::int64_t mostEntries = isTable ? 4096 : 64;
  if ((!isTable && object.kind != Object::Kind::host) || last < first ||
      !bytes.contains({first, last + bits / 8}) ||
      (stride != 0 && ((last - first) / stride >= mostEntries || !pointsTo_.pointeesOf(load).empty())))
    return unknown(bits);

  llvm::SmallVector<Id> entries;
  std::set<std::int64_t> constants;
  for (std::int64_t at = first; at <= last; at += std::max<std::int64_t>(stride, 1)) {
    if (!isTable) {
      entries.push_back(ofArgument(place.object, at, bits));
      continue;
    }
    auto* const table =
        const_cast<llvm::Constant*>(llvm::cast<llvm::GlobalVariable>(object.value)->getInitializer());
    const auto* const entry = llvm::dyn_cast_or_null<llvm::ConstantInt>(
        llvm::ConstantFoldLoadFromConst(table, load.getType(), llvm::APInt(64, at), load.getDataLayout()));
    if (entry == nullptr) return unknown(bits);
    constants.insert(entry->getSExtValue());
  }
  if (isTable) entries = {constant(*constants.begin(), bits), constant(*constants.rbegin(), bits)};
  return joined(Op::between, entries);
}

Formula::Id FormulaBuilder::ofArgument(unsigned object, std::int64_t offset, unsigned bits) {
  const auto at = [&](std::uint64_t place) {
    return input({{Formula::Input::Kind::argument, static_cast<std::uint8_t>(bits), place},
                  objects_.pathOf(object),
                  nameAt(objects_, object, place)});
  };
  for (const PointerField& field : objects_[object].type->pointerFields()) {
    if (std::cmp_not_equal(field.offset, offset)) continue;
    if (field.kind != PointerField::Kind::elements || bits != 64) return unknown(bits);
    return field.offsetInContainer == 0 ? constant(0)
                                        : binary(Op::subtract, at(field.offset), at(field.start()));
  }
  return at(offset);
}

Formula::Id FormulaBuilder::ofChoice(const llvm::Instruction& choice, const Block& user,
                                     llvm::function_ref<bool(const llvm::Value&)> counts) {
  llvm::SmallVector<Id> options;
  if (llvm::isa<llvm::SelectInst>(choice)) {
    for (const bool outcome : {true, false}) {
      const llvm::Value& value = *choice.getOperand(outcome ? 1 : 2);
      if (counts(value)) options.push_back(when(Fact{choice.getOperand(0), outcome}, of(value, user), user));
    }
    return joined(Op::either, options);
  }
  const auto& phi = llvm::cast<llvm::PHINode>(choice);
  const llvm::DominatorTree& dominators = analyses_.dominatorsOf(pointsTo_.root());
  const Block& above = *dominators.getNode(phi.getParent())->getIDom()->getBlock();
  for (const auto [value, from] : llvm::zip(phi.incoming_values(), phi.blocks())) {
    if (!counts(*value)) continue;
    llvm::SmallVector<Fact> facts = factsIn(*from, above, dominators);
    facts.append(factsOn(*from, *phi.getParent()));
    options.push_back(when(facts, of(*value, *from), *from));
  }
  return joined(Op::either, options);
}

Formula::Id FormulaBuilder::stepOf(const llvm::PHINode& phi, const Counter& counter) {
  const llvm::Instruction& next = *counter.next;
  if (const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(&next))
    return ofAddress(*address, constant(0), *next.getParent());
  const Id step = of(*next.getOperand(next.getOperand(0) == &phi ? 1 : 0), *next.getParent());
  return next.getOpcode() == llvm::Instruction::Sub
             ? binary(Op::subtract, constant(0, bitsOf(*phi.getType())), step)
             : step;
}

Formula::Id FormulaBuilder::ofCounter(const llvm::PHINode& phi, const Counter& counter, const Block& user) {
  using llvm::ICmpInst;
  const Counter::Test test = counter.test.value_or(Counter::Test{});
  const unsigned bits = bitsOf(*phi.getType());
  if (bitsOf(*test.bound->getType()) == 0) return unknown(bits);
  const Block& before =
      *analyses_.dominatorsOf(pointsTo_.root()).getNode(phi.getParent())->getIDom()->getBlock();
  const Id start = of(*counter.start, before);
  const Id step = stepOf(phi, counter);
  const Id bound = of(*test.bound, *test.from);
  if (start == noNode || step == noNode || bound == noNode) return noNode;

  const bool isPointer = phi.getType()->isPointerTy();
  const bool isUnit = formula.nodes[step].op == Op::constant && std::abs(formula.nodes[step].value) == 1;
  const auto flag = [](bool isSet, Formula::Flag which) { return isSet ? which : 0; };
  const Node passed{
      .op = Op::counter,
      .bits = static_cast<std::uint8_t>(bits),
      .flags = static_cast<std::uint8_t>(
          flag((ICmpInst::isUnsigned(test.predicate) && !isPointer) || test.isZeroExtended,
               Formula::isUnsigned) |
          flag(ICmpInst::isGT(test.predicate) || ICmpInst::isGE(test.predicate), Formula::descends) |
          flag(ICmpInst::isNonStrictPredicate(test.predicate), Formula::inclusive) |
          flag(test.predicate == ICmpInst::ICMP_NE, Formula::untilEqual) |
          flag(isPointer || (counter.next->hasNoSignedWrap() && test.lead == 0), Formula::neverWraps) |
          flag(isPointer || isUnit, Formula::meetsBound) | flag(test.isOnlyExit, Formula::isOnlyExit)),
      .a = test.isOfNext ? binary(Op::add, start, step) : start,
      .b = step,
      .c = bound,
      .value = test.lead};
  // The counter has its first value, or else one that has passed the test, or the one after that.
  if (test.isOfNext) return joined(Op::either, {start, distinct(passed)});
  if (!analyses_.dominatorsOf(pointsTo_.root()).dominates(llvm::BasicBlockEdge(test.from, test.to), &user) ||
      test.to == phi.getParent())
    return joined(Op::either, {start, binary(Op::add, distinct(passed), step)});
  const auto [known, isNew] = passed_.try_emplace(&phi);
  return isNew ? known->second = distinct(passed) : known->second;
}

/// A counter without a test of its own has taken as many steps as one that has.
Formula::Id FormulaBuilder::ofFollower(const llvm::PHINode& phi, const Counter& counter, const Block& user) {
  const unsigned bits = bitsOf(*phi.getType());
  const Block& before =
      *analyses_.dominatorsOf(pointsTo_.root()).getNode(phi.getParent())->getIDom()->getBlock();
  for (const llvm::PHINode& other : phi.getParent()->phis()) {
    const std::optional<Counter> leader =
        bitsOf(*other.getType()) != 0 ? counterOf(other, analyses_) : std::nullopt;
    if (!leader || !leader->test) continue;
    const Id step = stepOf(other, *leader);
    const bool neverWraps =
        other.getType()->isPointerTy() || bitsOf(*other.getType()) == 64 || leader->next->hasNoSignedWrap();
    if (step == noNode || formula.nodes[step].op != Op::constant || formula.nodes[step].value == 0 ||
        !neverWraps)
      continue;
    const std::int64_t stride = formula.nodes[step].value;
    const Id now = converted(of(other, user), 64, false);
    const Id start = converted(of(*leader->start, before), 64, false);
    const Id way = stride < 0 ? binary(Op::subtract, start, now) : binary(Op::subtract, now, start);
    const Id rounds = converted(binary(Op::quotient, way, constant(std::abs(stride))), bits, false);
    // Its step may be any of several in each round.
    const Id moved = binary(Op::multiply, rounds, stepOf(phi, counter));
    return binary(Op::add, of(*counter.start, before), moved);
  }
  return unknown(bits);
}

Formula::Guard FormulaBuilder::ofFact(Fact fact, const Block& user) {
  if (!isInCondition_) useless_.clear();
  const llvm::SaveAndRestore inside(isInCondition_, true);
  Formula::Guard guard{noNode, of(*fact.condition, user), fact.outcome};
  if (fact.value != nullptr) guard.condition = binary(Op::equal, guard.condition, of(*fact.value, user));
  if (guard.condition == noNode) return guard;
  const Node test = formula.nodes[guard.condition];
  if (test.op == Op::bitXor && test.b == constant(-1, 1)) return {noNode, test.a, !guard.outcome};
  return guard;
}

Formula::Id FormulaBuilder::when(llvm::ArrayRef<Fact> facts, Id value, const Block& user) {
  for (const Fact fact : facts) {
    const Formula::Guard guard = value != noNode ? ofFact(fact, user) : Formula::Guard{};
    if (guard.condition == noNode) continue;
    value = shared({.op = Op::when,
                    .bits = formula.nodes[value].bits,
                    .a = guard.condition,
                    .b = value,
                    .value = guard.outcome ? 1 : 0});
  }
  return value;
}

Formula::Id FormulaBuilder::guardOf(const Block& block) {
  Id outer = noNode;
  for (const Fact fact : factsIn(block, pointsTo_.root().front(), analyses_.dominatorsOf(pointsTo_.root()))) {
    const auto* const test = llvm::dyn_cast<llvm::Instruction>(fact.condition);
    Formula::Guard guard = ofFact(fact, test != nullptr ? *test->getParent() : block);
    if (guard.condition == noNode) continue;
    guard.outer = outer;
    const auto [known, isNew] = guards_.try_emplace(guard, formula.guards.size());
    if (isNew) formula.guards.push_back(guard);
    outer = known->second;
  }
  return outer;
}

}  // namespace skelc
