// The host kernel of branch.
#pragma once

#include <skel/detail/patterns/branch/descriptor.hpp>
#include <skel/detail/patterns/map/host_kernel.hpp>

namespace skel::detail::patterns {

template <class Body> void hostKernel(Branch /*pattern*/, const Step& step) {
  hostKernel<BranchAsMap<Body>>(Map{}, step);
}

}  // namespace skel::detail::patterns
