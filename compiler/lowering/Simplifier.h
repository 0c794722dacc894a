// LLVM's own clean-up passes. They make the code easy to analyse; making it fast is left to nvcc and the host
// compiler, which know the target.
#pragma once

#include <memory>

namespace llvm {
class Function;
}

namespace skelc {

class Simplifier {
 public:
  Simplifier();
  ~Simplifier();

  /// Cheap: puts variables in registers and folds constants.
  void tidy(llvm::Function& function);
  /// For a function that will be written out: also unrolls short loops and undoes the host's calling
  /// convention.
  void polish(llvm::Function& function);
  /// Unrolls the loops that run a constant, small number of times, however long they are. Whether there were
  /// any.
  bool unrollShortLoops(llvm::Function& function);
  /// Unrolls the loops whose metadata gives a count.
  void unrollMarkedLoops(llvm::Function& function);

 private:
  struct Pipelines;
  std::unique_ptr<Pipelines> pipelines_;
};

}  // namespace skelc
