// Shares a `sort` or `merge` step among the host's threads. Each sorts a part, and each pass of merges gives
// every thread as many results to make.
#pragma once

#include "plan/sort_layout.hpp"

namespace skel::detail {

/// Calls `task(thread, step)` on every thread at once, with a step that has a failure word of its own.
using OnEachThread = std::function<void(const std::function<void(std::size_t, const Step&)>& task)>;

void sortOnThreads(const Call& call, const Step& step, std::size_t threads, const OnEachThread& onEachThread);

}  // namespace skel::detail
