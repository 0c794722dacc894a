// Runs an entry's inspection (contract/pointers.hpp) over some of a call's elements.
#pragma once

#include <skel/detail/cpu/vectors.hpp>
#include <skel/detail/lowered/inspection.hpp>

#include <utility>

namespace skel::detail {

inline void addUntagged(ByteHull& hull, lowered::TaggedHull tagged) {
  const auto addressOf = [](lowered::i64 end) {
    return std::uintptr_t(lowered::untagged(lowered::Ptr(end)));
  };
  if (tagged.begin < tagged.end) hull.add({addressOf(tagged.begin), addressOf(tagged.end)});
}

template <std::size_t Bindings, class Touch> void inspect(const InspectionStep& step, Touch touch) {
  const auto work = [&step, touch] {
    lowered::TaggedHull hulls[Bindings + 1];
    for (lowered::u64 index = step.begin; index < step.end; ++index) {
      lowered::Frame frame({step.argBlock, step.failure}, step.argumentsAt);
      touch(frame, index, hulls);
      if (frame.failed) return;
    }
    // Constant subscripts keep the hulls in registers.
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      (addUntagged(step.hulls[K], hulls[K + 1]), ...);
    }(std::make_index_sequence<Bindings>());
  };
#ifdef SKEL_CHOOSES_VECTORS
  if (step.vectors == HostVectors::avx512) return cpu::Compiled<HostVectors::avx512>::run(work);
  if (step.vectors == HostVectors::avx2) return cpu::Compiled<HostVectors::avx2>::run(work);
#endif
  work();
}

}  // namespace skel::detail
