// Writes all that the devices run of a lowered entry.
#pragma once

#include "emit/FileScope.h"
#include "plan/EntryPlan.h"

namespace skelc {

struct WrittenFunctions {
  /// `void name(Frame&, Ptr...)`, with a pointer for each parameter after the callable. As the entry needs,
  /// there are also `name_lockstep<Lanes>`, `name_prepare` and `name_probe` (Precomputed.h).
  std::string name;
  std::string text;
  /// For the host alone: `void name_inspect(const InspectionStep&)`, if the entry has an inspection.
  std::string inspection;
  /// The types of the containers' caches.
  std::vector<std::string> caches;
  /// If not empty, there is a `name_slice` (SliceWriter.h).
  std::vector<unsigned> kindOfSlice;
  bool mayFail = false;
  bool prints = false;
  bool isRecursive = false;
};

/// Throws a Refusal.
WrittenFunctions writeFunctions(const Entry& entry, const LoweredEntry& lowered, const EntryPlan& plan,
                                llvm::StringRef hint, const Lowering& lowering, FileScope& file);

/// The template arguments for what is accumulated into in each element, with a comma before each.
std::string fieldsOf(const ContainerUse& use);

/// The type that stands for it in skel/detail/lowered/sums.hpp.
std::string spell(const Sum& sum);

}  // namespace skelc
