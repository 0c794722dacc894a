// Decides, once, which products are fused with the sum that uses them. A kernel holds several copies of a
// function, and a compiler left to itself may fuse each differently; results would then depend on which copy
// an element met, and so on the number of devices.
#pragma once

namespace llvm {
class Function;
}

namespace skelc {

void contract(llvm::Function& function);

}  // namespace skelc
