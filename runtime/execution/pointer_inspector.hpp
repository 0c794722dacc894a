// Finds how far a call reaches behind its raw pointers. The inspection starts from both ends of the call, and
// stops as soon as it has met the bounds that the formula gives, which for regular subscripts is at once.
#pragma once

#include "plan/call_formula.hpp"
#include "support/thread_pool.hpp"

#include <forward_list>

namespace skel::detail {

/// What one call's inspections run on, and what must last until the call ends.
struct Inspecting {
  std::size_t threads = 1;
  HostVectors vectors = HostVectors::baseline;
  std::forward_list<Lattice> lattices;
};

class PointerInspector {
 public:
  /// Completes `bindings`, which are the call's, for a call that has its argument block. Returns why it must
  /// run on the host, or null. It takes the locks that it needs.
  const char* bind(const Call& call, std::span<Binding> bindings, Inspecting& means);

 private:
  using Bounds = std::vector<CallFormula::Bounds>;

  const char* bindEntry(const Call& call, std::span<Binding> bindings, const PointerUse& use,
                        Inspecting& means);
  /// It is empty if the entry has no formula.
  Bounds boundsOf(const Call& call, std::span<const Binding> bindings);
  void inspect(const PointerUse& use, const InspectionStep& step, std::size_t threads);

  std::mutex boundsMutex_;
  CacheOf<Bounds> bounds_;
  std::mutex poolMutex_;
  ThreadPool pool_;
};

}  // namespace skel::detail
