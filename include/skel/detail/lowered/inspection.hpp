// The vocabulary of an inspection (contract/pointers.hpp), which only the host runs.
#pragma once

#include <skel/detail/contract/pointers.hpp>
#include <skel/detail/lowered/frame.hpp>

namespace skel::detail::lowered {

SKEL_INLINE u64 tagOf(Ptr address) { return u64(address) >> tagShift; }
SKEL_INLINE Ptr untagged(Ptr address) { return Ptr(u64(address) & ((u64{1} << tagShift) - 1)); }
/// Unlike the mask, this leaves a loop's addresses in even steps, which the compiler can vectorise.
SKEL_INLINE Ptr untagged(Ptr address, u64 tag) { return address - (tag << tagShift); }

/// The ends of a hull, with their tag. They are signed because AVX2 compares no others.
struct TaggedHull {
  i64 begin = INT64_MAX;
  i64 end = INT64_MIN;
};

/// What has no tag lies behind no pointer, and goes to a hull that is not used.
SKEL_INLINE void noteTouch(TaggedHull& hull, Ptr address, u64 length) {
  if (length == 0) return;
  hull.begin = i64(address) < hull.begin ? i64(address) : hull.begin;
  hull.end = i64(address + length) > hull.end ? i64(address + length) : hull.end;
}

/// A GPU's maths library may round otherwise than the inspection's, and so lead outside what that has found.
/// `ends` is where the argument block points to the first element and to the end.
SKEL_INLINE bool isInspected([[maybe_unused]] Ptr ends, [[maybe_unused]] Ptr address,
                             [[maybe_unused]] u64 length) {
#ifdef __CUDA_ARCH__
  return length == 0 || (address >= load<Ptr>(ends) && address + length <= load<Ptr>(ends + sizeof(Ptr)));
#else
  return true;
#endif
}

}  // namespace skel::detail::lowered
