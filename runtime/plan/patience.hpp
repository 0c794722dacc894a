// Whether a call can return before it has run, with nothing but its timing to show for that.
#pragma once

#include <skel/detail/contract/call.hpp>

namespace skel::detail {

enum class Patience : std::uint8_t {
  none,   ///< The host needs something of it, or it might throw.
  brief,  ///< It is long enough that a GPU should not stand idle meanwhile.
  any,
};

/// The call's bindings are complete. `memoryLimit` is that of each device.
Patience patienceOf(const Call& call, std::size_t memoryLimit);

}  // namespace skel::detail
