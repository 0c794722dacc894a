#include "lowering/Touches.h"

#include "analysis/Marks.h"

namespace skelc {
namespace {

Touch touchOf(const MemoryAccess& access, const Pointee& pointee, const PointsTo& pointsTo,
              FunctionAnalyses& analyses) {
  const auto size =
      static_cast<std::int64_t>(pointsTo.objects()[pointee.object].field->container->element.size);
  Touch touch{access,
              ownershipOf(access, size, pointsTo, analyses),
              accumulationOf(*access.instruction),
              pointee.position + Position{0, size},
              size,
              llvm::BitVector(size, !access.size || *access.size >= static_cast<std::uint64_t>(size))};
  // A loop's bounds or the like may keep a subscript to one member.
  if (touch.position.stride < size) {
    Offset offset = offsetOf(analyses, *access.pointer, *access.instruction);
    while (markOf(*offset.base) == Mark::array) {
      const Offset outer =
          offsetOf(analyses, *llvm::cast<llvm::CallBase>(offset.base)->getArgOperand(0), *access.instruction);
      offset = {outer.base, outer.range.add(offset.range)};
    }
    const bool startsElement = llvm::all_of(pointsTo.pointeesOf(*offset.base), [&](const Pointee& start) {
      return start.position + Position{0, size} == Position{0, size};
    });
    if (startsElement && offset.range.getUnsignedMax().ult(size)) {
      while (offset.range.getUnsignedMin().ugt(touch.position.offset))
        touch.position.offset += touch.position.stride;
      touch.end = offset.range.getUnsignedMax().getSExtValue() + 1;
    }
  }
  for (std::int64_t start = touch.position.offset; start < touch.end && !touch.bytes.all();
       start += touch.position.stride) {
    for (std::uint64_t k = 0; k < *access.size; ++k) touch.bytes.set((start + k) % size);
  }
  return touch;
}

void addStoresToContainers(const PointsTo& pointsTo, FunctionAnalyses& analyses,
                           std::vector<SharedStore>& stores) {
  using Accesses = llvm::SetVector<const llvm::Instruction*>;
  llvm::MapVector<llvm::StoreInst*, std::pair<Accesses, Accesses>> others;
  llvm::DenseSet<const llvm::StoreInst*> shared;
  const auto isInContainer = [&](const Pointee& place) {
    return pointsTo.objects()[place.object].kind == Object::Kind::elements;
  };
  for (const auto& [object, touches] : touchesOf(pointsTo, analyses)) {
    if (llvm::all_of(touches,
                     [&, &first = touches.front()](const Touch& touch) { return areBothOwn(first, touch); }))
      continue;
    for (const Touch& touch : touches) {
      const auto* const store = llvm::dyn_cast<llvm::StoreInst>(touch.access.instruction);
      // Another entry may call a helper with a local, on which a GPU has no atomic operations.
      if (store == nullptr || store->isAtomic() || store->getFunction() != &pointsTo.root() ||
          !llvm::all_of(pointsTo.pointeesOf(*touch.access.pointer), isInContainer))
        continue;
      auto& [writes, reads] = others[const_cast<llvm::StoreInst*>(store)];
      for (const Touch& other : touches) {
        if (!touch.bytes.anyCommon(other.bytes)) continue;
        (other.access.writes ? writes : reads).insert(other.access.instruction);
        if (!areBothOwn(touch, other)) shared.insert(store);
      }
    }
  }
  for (const auto& [store, accesses] : others) {
    if (shared.contains(store))
      stores.push_back({store, accesses.first.getArrayRef(), accesses.second.getArrayRef()});
  }
}

void addStoresToVariables(const PointsTo& pointsTo, std::vector<SharedStore>& stores) {
  std::vector<std::pair<MemoryAccess, Pointee>> writes;
  pointsTo.forEachAccess([&](const MemoryAccess& access, const Pointee& place) {
    if (access.writes && pointsTo.objects()[place.object].kind == Object::Kind::host)
      writes.emplace_back(access, place);
  });
  for (const auto& [access, place] : writes) {
    const auto* const store = llvm::dyn_cast<llvm::StoreInst>(access.instruction);
    if (store == nullptr || !variableOf(access, pointsTo)) continue;
    SharedStore& shared = stores.emplace_back(SharedStore{const_cast<llvm::StoreInst*>(store), {}, {}});
    for (const auto& [other, otherPlace] : writes) {
      if (otherPlace.object == place.object &&
          bytesAt(access, place, pointsTo).overlaps(bytesAt(other, otherPlace, pointsTo)))
        shared.rivals.push_back(other.instruction);
    }
  }
}

}  // namespace

std::map<unsigned, std::vector<Touch>> touchesOf(const PointsTo& pointsTo, FunctionAnalyses& analyses) {
  std::map<unsigned, std::vector<Touch>> touches;
  pointsTo.forEachAccess([&](const MemoryAccess& access, const Pointee& place) {
    if (pointsTo.objects()[place.object].kind != Object::Kind::elements) return;
    touches[place.object].push_back(touchOf(access, place, pointsTo, analyses));
  });
  // Without the test the container gets a footprint, which serves unless it is both read and written. An
  // iterator that is written through keeps it, as merging costs more.
  for (auto& [object, all] : touches) {
    const bool isRead = llvm::any_of(all, [](const Touch& touch) { return !touch.access.writes; });
    const bool areAllOwn =
        llvm::all_of(all, [&, &first = all.front()](const Touch& touch) { return areBothOwn(first, touch); });
    for (Touch& touch : all) {
      // A helper tests all its accesses to a container alike.
      if (touch.ownership.passesHelper && !areAllOwn) touch.ownership = {};
      if (touch.ownership.guarded != nullptr &&
          (!pointsTo.isWritten(object) || (touch.ownership.isRaw && !isRead)))
        touch.ownership = {};
    }
  }
  return touches;
}

bool isOrderedAtomic(const llvm::Instruction& instruction) {
  return instruction.isAtomic() && !llvm::isa<llvm::FenceInst>(instruction) && !accumulationOf(instruction);
}

bool areBothOwn(const Touch& a, const Touch& b) {
  return a.ownership.subscript != Subscript::any && a.ownership.subscript == b.ownership.subscript;
}

// Sums commute in whichever precision they are made.
Accumulation::Kind familyOf(Accumulation::Kind kind) {
  return kind == Accumulation::Kind::addDouble ? Accumulation::Kind::add : kind;
}

bool conflict(const Touch& write, const Touch& other) {
  if (!write.access.writes || areBothOwn(write, other) || !write.bytes.anyCommon(other.bytes)) return false;
  const bool isOrdered = isOrderedAtomic(*write.access.instruction);
  if (isOrdered || isOrderedAtomic(*other.access.instruction))
    return isOrdered != isOrderedAtomic(*other.access.instruction);
  if (!other.access.writes) return true;
  if (!write.accumulation || !other.accumulation) return write.accumulation || other.accumulation;
  return familyOf(write.accumulation->kind) != familyOf(other.accumulation->kind) ||
         write.accumulation->type != other.accumulation->type;
}

std::vector<SharedStore> sharedStores(const PointsTo& pointsTo, FunctionAnalyses& analyses, bool maySum) {
  std::vector<SharedStore> stores;
  addStoresToContainers(pointsTo, analyses, stores);
  if (maySum) addStoresToVariables(pointsTo, stores);
  return stores;
}

std::optional<Pointee> variableOf(const MemoryAccess& access, const PointsTo& pointsTo) {
  const Pointees& places = pointsTo.pointeesOf(*access.pointer);
  if (access.instruction->getFunction() != &pointsTo.root() || !llvm::hasSingleElement(places) ||
      !access.size)
    return std::nullopt;
  const Pointee place = *places.begin();
  const Object& object = pointsTo.objects()[place.object];
  // What a lambda keeps in itself is state between elements.
  const bool isVariable =
      object.kind == Object::Kind::host && !object.type->isClosure() && place.position.isExact() &&
      ByteRange{0, pointsTo.sizeOf(place.object)}.contains(bytesAt(access, place, pointsTo));
  return isVariable ? std::optional(place) : std::nullopt;
}

ByteRange bytesAt(const MemoryAccess& access, const Pointee& place, const PointsTo& pointsTo) {
  const std::int64_t start = place.position.offset;
  return place.position.isExact() && access.size
             ? ByteRange{start, start + static_cast<std::int64_t>(*access.size)}
             : place.array.value_or(ByteRange{0, pointsTo.sizeOf(place.object)});
}

}  // namespace skelc
