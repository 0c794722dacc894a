// Takes an entry through the passes over LLVM IR: flatten, follow pointers, classify the uses of containers,
// apply the rules, lay out the image.
#pragma once

#include "Model.h"
#include "lowering/Flatten.h"
#include "lowering/Image.h"
#include "lowering/Uses.h"

namespace skelc {

struct LoweredEntry {
  std::unique_ptr<Reach> reach;
  /// A refusal has no place if none of the code is the user's own.
  std::vector<Refusal> refusals;
  /// Only if there is no refusal.
  Image image;
  ContainerUses uses;
};

class Lowering {
 public:
  Lowering(llvm::Module& module, const Symbols& symbols, const Tracer& tracer, bool contracts, bool checks)
      : module_(module),
        symbols_(symbols),
        tracer_(tracer),
        contracts_(contracts),
        checks_(checks),
        screen_(module, symbols, tracer),
        flattener_(screen_, symbols) {}

  /// `name` is the entry's in the module; `pointee` the function's, if the callable points to one.
  LoweredEntry lower(const Entry& entry, llvm::StringRef name, llvm::StringRef pointee);

  /// The functions of this type whose addresses the sources take.
  [[nodiscard]] std::vector<llvm::Function*> addressTaken(const HostType& type) const;

  [[nodiscard]] const Screen& screen() const { return screen_; }
  [[nodiscard]] const Tracer& tracer() const { return tracer_; }
  [[nodiscard]] const Symbols& symbols() const { return symbols_; }

 private:
  Reach::Hooks hooks();
  bool canRun(llvm::Function& function);

  llvm::Module& module_;
  const Symbols& symbols_;
  const Tracer& tracer_;
  bool contracts_;
  bool checks_;
  Screen screen_;
  Flattener flattener_;
  std::map<const llvm::Function*, bool> canRun_;
};

}  // namespace skelc
