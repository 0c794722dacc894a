// What one call costs rank 0 with many devices, each of which has next to nothing to do.
// lint package: mpi-c
// lint flags: -I../../../runtime -DOMPI_SKIP_MPICXX
#include "mpi/wire.hpp"
#include "plan/plan.hpp"
#include "work.hpp"

#include <skel/skel.hpp>

#include <ctime>
#include <functional>

namespace {

double threadMicroseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
}

/// Prints the calling thread's processor time and rank 0's messages.
void measure(const char* name, const std::function<void()>& call) {
  const auto& wire = skel::detail::mpi::Wire::ofProcess();
  std::vector<std::pair<double, std::size_t>> costs;
  for (int run = 0; run < 11; ++run) {
    skel::wait();
    const std::size_t messages = wire.traffic().messages;
    const double start = threadMicroseconds();
    call();
    costs.emplace_back(threadMicroseconds() - start, wire.traffic().messages - messages);
  }
  std::ranges::sort(costs);
  std::printf("%s;%.0f µs, %zu\n", name, costs[costs.size() / 2].first, costs[costs.size() / 2].second);
}

}  // namespace

int main() {
  constexpr std::size_t cols = 256;
  const std::size_t devices = skel::devices().size();
  const std::size_t rows = 32 * devices;

  std::vector<skel::detail::Share> shares;
  for (std::size_t device = 0; device < devices; ++device) shares.push_back({device});
  std::size_t planned = 0;
  const double seconds = bench::secondsOf(101, [&] {
    const skel::detail::Plan plan(skel::detail::ScheduleKind::reduce, {rows * cols, shares}, 1);
    planned = 0;
    for (std::size_t device = 0; device < devices; ++device)
      planned += plan.step(plan.schedule().front(), device).count;
  });
  std::printf("Partition and steps alone;%.1f µs\n", seconds * 1e6);

  skel::Matrix<float> grid(rows, cols, 1.F);
  skel::Matrix<float> next(rows, cols);
  skel::Vector<int> bins(256);
  float sum = 0;
  measure("`map`", [&] { skel::map([](float x) { return x * x; }, grid, skel::into(grid)); });
  measure("`reduce`", [&] { sum = skel::reduce(std::plus<>{}, grid); });
  measure("A heat step", [&] {
    skel::mapOverlap(
        [](skel::Window2<float> w) { return bench::diffuse(w(-1, 0), w(1, 0), w(0, -1), w(0, 1)); }, 1,
        skel::nearest, grid, skel::into(next));
    grid.swap(next);
  });
  measure("A histogram of 256 bins", [&] {
    bins.fill(0);
    skel::forEach([&](float x) { ++bins[static_cast<int>(x)]; }, grid);
  });
  const bool isRight = planned == grid.size() && sum == static_cast<float>(planned) &&
                       bins.get(1) == static_cast<int>(planned);
  return isRight ? 0 : 1;
}
