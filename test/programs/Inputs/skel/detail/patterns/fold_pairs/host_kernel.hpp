// The host kernel of foldPairs.
#pragma once

#include <skel/detail/patterns/fold_pairs/descriptor.hpp>
#include <skel/detail/patterns/reduce/host_kernel.hpp>

namespace skel::detail::patterns {

template <class Body> void hostKernel(FoldPairs /*pattern*/, const Step& step) {
  hostKernel<Body>(Reduce{}, step);
}

}  // namespace skel::detail::patterns
