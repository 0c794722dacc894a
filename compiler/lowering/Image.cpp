#include "lowering/Image.h"

#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

namespace skelc {
namespace {

using Kind = Object::Kind;

class Layout {
 public:
  explicit Layout(const Reach& reach) : reach_(reach), objects_(reach.objects()) {}

  Image run() {
    reach_.forEachInstruction([&](const llvm::Instruction& instruction) {
      for (const llvm::Use& operand : instruction.operands()) fixedPlace(*operand);
      // A fixed load of a reference is never run: its value is known.
      if (fixedPlace(instruction)) return;
      for (const MemoryAccess& access : accessesOf(instruction)) {
        for (const Pointee& pointee : reach_.pointeesOf(*access.pointer)) {
          if (objects_[pointee.object].kind == Kind::host) touch(pointee, access.size);
          if (objects_[pointee.object].kind == Kind::elements) image_.containers.try_emplace(pointee.object);
        }
      }
    });
    for (auto& [object, region] : image_.regions) place(object, region);
    for (auto& [object, region] : image_.regions) addPointers(object, region);
    return std::move(image_);
  }

 private:
  std::optional<Pointee> fixedPlace(const llvm::Value& value) {
    if (!value.getType()->isPointerTy()) return std::nullopt;
    if (const auto known = image_.fixed.find(&value); known != image_.fixed.end()) return known->second;
    const std::optional<Pointee> found = derivePlace(value);
    if (found) image_.fixed[&value] = *found;
    return found;
  }

  std::optional<Pointee> derivePlace(const llvm::Value& value) {
    if (const std::optional<unsigned> object = objects_.find(value)) {
      return objects_[*object].kind == Kind::host ? std::optional(Pointee{*object}) : std::nullopt;
    }
    if (const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(&value)) {
      llvm::APInt offset(64, 0);
      const std::optional<Pointee> base = fixedPlace(*address->getPointerOperand());
      if (!base || !address->accumulateConstantOffset(reach_.root().getDataLayout(), offset))
        return std::nullopt;
      return Pointee{base->object, base->position + Position{offset.getSExtValue()}};
    }
    const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&value);
    if (load == nullptr || !fixedPlace(*load->getPointerOperand())) return std::nullopt;
    const Pointees& loaded = reach_.pointeesOf(value);
    if (!llvm::hasSingleElement(loaded) || objects_[loaded.begin()->object].kind != Kind::host)
      return std::nullopt;
    return *loaded.begin();
  }

  void touch(const Pointee& pointee, std::optional<std::uint64_t> size) {
    const std::uint64_t whole = objects_[pointee.object].type->size();
    const bool isKnown = pointee.position.isExact() && size;
    std::uint64_t first = isKnown ? pointee.position.offset : 0;
    std::uint64_t end = isKnown ? first + *size : whole;
    constexpr std::uint64_t largeArray = 256;
    if (!isKnown && whole > largeArray) image_.isIndexed = true;

    std::map<std::uint64_t, std::uint64_t>& ranges = image_.regions[pointee.object].ranges;
    std::erase_if(ranges, [&](const auto& range) {
      if (range.first > end || range.second < first) return false;
      first = std::min(first, range.first);
      end = std::max(end, range.second);
      return true;
    });
    ranges[first] = end;
    for (unsigned object = pointee.object; objects_[object].slot != nullptr;
         object = objects_[object].parent) {
      image_.regions.try_emplace(objects_[object].parent);
    }
  }

  void place(unsigned object, Image::Region& region) {
    if (region.ranges.empty()) return;
    std::uint64_t align = objects_[object].type->align();
    // The host's ABI aligns a large global array more than its type asks, and the code may rely on that.
    if (const auto* const global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(objects_[object].value)) {
      align = std::max(align, global->getAlign().valueOrOne().value());
    }
    const std::uint64_t first = region.ranges.begin()->first;
    const std::uint64_t start = llvm::alignTo(image_.size, align, first % align);
    region.base = static_cast<std::int64_t>(start - first);
    image_.size = start + region.ranges.rbegin()->second - first;
    image_.align = std::max(image_.align, align);
  }

  void addPointers(unsigned object, Image::Region& region) {
    for (const PointerSlot& slot : objects_[object].type->slots()) {
      const auto after = region.ranges.upper_bound(slot.offset);
      const std::optional<unsigned> pointee = objects_.findBehind(object, slot);
      if (after == region.ranges.begin() || std::prev(after)->second < slot.offset + sizeof(void*) ||
          !pointee)
        continue;
      if (objects_[*pointee].kind == Kind::hostFunction) region.functions.push_back(&slot);
      if (const auto container = image_.containers.find(*pointee); container != image_.containers.end()) {
        container->second[slot.offsetInContainer] = region.base + slot.offset;
      }
      if (const auto copied = image_.regions.find(*pointee); copied != image_.regions.end()) {
        image_.relocations[region.base + slot.offset] = copied->second.base;
      }
    }
  }

  const Reach& reach_;
  const Objects& objects_;
  Image image_;
};

}  // namespace

Image layOutImage(const Reach& reach, const ContainerUses& uses, bool checks) {
  Image image = Layout(reach).run();
  const auto addPointer = [&] {
    image.size = llvm::alignTo(image.size, sizeof(void*)) + sizeof(void*);
    return image.size - sizeof(void*);
  };
  std::vector<unsigned> cached;
  for (const auto& [object, slots] : image.containers) {
    const ContainerUse& use = uses.at(reach.objects().pathOf(object));
    if (use.subscript != Subscript::any || !slots.contains(0)) continue;
    if (!use.fields.empty()) cached.push_back(object);
    if (use.isScattered && checks) image.shadows[object] = addPointer();
  }
  // More would leave room for too few blocks.
  constexpr std::uint64_t sharedBytes = 32768;
  if (!cached.empty()) image.cacheCapacity = llvm::alignDown(sharedBytes / cached.size(), 16);
  for (const auto [k, object] : llvm::enumerate(cached))
    image.caches[object] = {k * image.cacheCapacity, addPointer()};
  return image;
}

}  // namespace skelc
