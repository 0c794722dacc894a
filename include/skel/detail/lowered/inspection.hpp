// The vocabulary of an inspection (contract/pointers.hpp), which only the host runs.
#pragma once

#include <skel/detail/contract/pointers.hpp>
#include <skel/detail/lowered/frame.hpp>

namespace skel::detail::lowered {

SKEL_INLINE u64 tagOf(Ptr address) { return u64(address) >> tagShift; }
SKEL_INLINE Ptr untagged(Ptr address) { return Ptr(u64(address) & ((u64{1} << tagShift) - 1)); }

/// What has no tag lies behind no pointer, and goes to a hull that is not used.
SKEL_INLINE void noteTouch(ByteHull* hulls, u64 tag, Ptr address, u64 length) {
  const u64 begin = u64(untagged(address));
  ByteHull& hull = hulls[tag];
  if (length != 0 && begin < hull.begin) hull.begin = begin;
  if (length != 0 && begin + length > hull.end) hull.end = begin + length;
}

template <std::size_t Bindings, class Touch> void inspect(const InspectionStep& step, Touch touch) {
  ByteHull hulls[Bindings + 1];
  u32 failure = 0;
  for (u64 index = step.begin; index < step.end; ++index) {
    Frame frame({step.argBlock, &failure}, step.argumentsAt);
    touch(frame, index, hulls);
  }
  for (std::size_t k = 0; k < Bindings; ++k) step.hulls[k].add(hulls[k + 1]);
}

}  // namespace skel::detail::lowered
