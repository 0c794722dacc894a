// Inputs and outputs that are not containers.
#pragma once

#include <skel/detail/views.hpp>

namespace skel {

/// The input 0, 1, ..., count - 1. It takes no memory.
inline detail::IndexView indices(std::size_t count) { return {{count}}; }

/// As a skeleton's last argument, where to write its result. It may overlap an input.
template <class Output> auto into(Output&& output) {
  return detail::Into<decltype(detail::viewOf(output))>{detail::viewOf(output)};
}

}  // namespace skel
