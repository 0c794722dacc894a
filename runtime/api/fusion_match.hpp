// Checks that recorded calls are what a FusedProgram was compiled for, and joins them into one call.
#pragma once

#include "api/recorded_call.hpp"

#include <skel/detail/contract/fusion.hpp>

#include <array>
#include <bitset>

namespace skel::detail {

using CallList = std::span<RecordedCall* const>;

/// Whether the chain has a stage for each of the calls.
bool hasStagesFor(const FusedProgram& chain, CallList calls);

/// The chain's stages against as many of the first calls. Compilers differ in the order in which they
/// evaluate arguments, so any order will do that keeps each container's uses in theirs.
class Match {
 public:
  Match(const FusedProgram& chain, CallList calls) : chain_(chain), calls_(calls) {}

  /// Why the calls must run apart, or null. In that case `fused` is their call, but for its `result`.
  const char* fuse(RecordedCall& fused);

  /// After `fuse`: the calls whose results the chain does not store, though their containers live on. These
  /// can still run later.
  [[nodiscard]] const std::bitset<mostInChain>& owed() const { return owed_; }
  [[nodiscard]] const RecordedCall& callOf(std::size_t stage) const { return *calls_[positions_[stage]]; }

 private:
  bool assign(std::size_t stages);
  bool bind(std::size_t stage, const RecordedCall& recorded);
  [[nodiscard]] bool isInOrder(std::size_t stage) const;
  [[nodiscard]] std::span<const Binding> gatheredInput() const;
  [[nodiscard]] bool haveShapes() const;
  void list(RecordedCall& fused) const;
  void listBindings(std::size_t stage, RecordedCall& fused) const;
  [[nodiscard]] bool hasAliases(std::span<const Binding> bindings) const;
  [[nodiscard]] bool usesOwnScalar() const;
  [[nodiscard]] bool isUnstored(const Storage* storage) const;
  [[nodiscard]] const char* findOwed();

  const FusedProgram& chain_;
  CallList calls_;
  std::size_t length_ = chain_.stages.size();
  /// For each stage, its call's place in the list.
  std::array<std::uint8_t, mostInChain> positions_{};
  std::bitset<mostInChain> taken_;
  std::bitset<mostInChain> owed_;
  InlineVector<const Operand*, 16> slots_;
  /// Equal Programs can make the search long.
  unsigned triesLeft_ = 256;
  /// The elements of each slot.
  std::size_t count_ = 0;
};

}  // namespace skel::detail
