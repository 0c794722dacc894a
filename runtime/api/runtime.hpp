// Owns the parts of the runtime, and looks after them when the process forks or exits.
#pragma once

#include "execution/inspector.hpp"
#include "execution/pointer_inspector.hpp"
#include "execution/tuner.hpp"
#include "plan/rivals.hpp"

namespace skel::detail {

struct Runtime {
  Runtime();

  /// The process's runtime. It is never destroyed, as containers are used during exit.
  static Runtime& current();
  /// Makes `runtime` the current one and returns the one before, so that a test can try several settings.
  static Runtime* replaceCurrent(Runtime* runtime);

  /// Moves the GPUs' data to the host and replaces them by host devices. The CUDA driver shuts down before
  /// the destructors of statics that are older than the first call, and those may still use containers.
  void leaveGpus() noexcept;
  /// Whether the machine may have a profiler. It needs no lock.
  static bool isProfiled();
  /// Prints the profile and ends the trace. Later calls are not profiled.
  void stopProfiling();

  Machine machine;
  Mover mover{machine};
  Registry registry{machine, mover};
  RivalTests rivalTests;
  Inspector inspector{registry};
  PointerInspector pointerInspector;
  Tuner tuner{registry};
};

}  // namespace skel::detail
