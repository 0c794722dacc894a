// Gives a failure the place of the user's call.
#pragma once

#include <skel/error.hpp>

namespace skel::detail {

/// Names the place in whatever `work` throws.
template <class Work> auto at(Where where, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(where, error.what());
  } catch (const std::bad_alloc&) {
    fail(where, "out of memory on the host");
  }
}

}  // namespace skel::detail
