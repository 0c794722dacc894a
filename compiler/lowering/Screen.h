// Looks at a function as Clang wrote it, before any optimisation can hide what the source said.
//
// What cannot run on a device gets a marker: a call that nothing removes unless it is unreachable. Inlining
// then carries each marker into every entry that reaches it, with the chain of calls in its debug location.
#pragma once

#include "Symbols.h"
#include "lowering/Trace.h"

#include <deque>

namespace llvm {
class CallBase;
class Module;
}  // namespace llvm

namespace skelc {

struct Marker {
  enum class Kind : std::uint8_t {
    refusal,
    cleanUp,  ///< A refusal that is worth reporting only where there is no other.
    failure,  ///< A check that failed at run time; `cause.what` is the message.
  };
  Kind kind;
  Cause cause;
};

class Screen {
 public:
  Screen(llvm::Module& module, const Symbols& symbols, const Tracer& tracer);

  /// Once for each function. Also removes exception handling, which nothing on a device can start.
  void screenBody(llvm::Function& function);
  /// Again whenever optimisation may have made a call direct.
  void screenCalls(llvm::Function& function);

  [[nodiscard]] const Marker* markerOf(const llvm::Instruction& instruction) const;
  /// Whether this stands in for a call that was refused.
  [[nodiscard]] static bool isRefusedCall(const llvm::CallBase& call);

 private:
  void mark(llvm::Instruction& before, Marker marker);
  void refuseCall(llvm::CallBase& call, Marker marker);
  void screenCall(llvm::CallBase& call);
  void removeExceptionHandling(llvm::Function& function);

  llvm::Module& module_;
  const Symbols& symbols_;
  const Tracer& tracer_;
  llvm::Function* markerFunction_;
  std::deque<Marker> markers_;
};

}  // namespace skelc
