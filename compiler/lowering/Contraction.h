// Decides, once, which products are fused with the sum that uses them. A kernel holds several copies of a
// function, and a compiler left to itself may fuse each differently; results would then depend on which copy
// an element met, and so on the number of devices.
#pragma once

namespace skelc {

/// The metadata on a product that may fuse after all.
inline constexpr const char* releasedProduct = "skel.released";

}  // namespace skelc
