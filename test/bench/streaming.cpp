// A call whose input is eight times the memory that it may use.
// lint flags: -I../.. -I../../runtime
#include "api/runtime.hpp"
#include "ours.hpp"

#include <memory>

namespace bench {

/// Takes all of the GPU's free memory but `bytes`, as another program might.
std::shared_ptr<void> holdAllBut(std::size_t bytes);

namespace {

constexpr std::size_t allowedBytes = std::size_t{512} << 20U;

skel::detail::Backend& gpu() { return skel::detail::Runtime::current().machine.device(0); }

std::vector<float> onHost(std::size_t count) {
  std::vector<float> numbers(count);
  skel::map(Random<float>{0}, skel::indices(count), skel::into(numbers));
  gpu().trimMemory();
  return numbers;
}

float sumOfSquares(const std::vector<float>& x) {
  return skel::mapReduce([](float v) { return v * v; }, std::plus<>{}, x);
}

template <bool IsHeld> Digest streamed(Timer& timer, std::size_t count) {
  const std::vector<float> x = onHost(count);
  const std::shared_ptr<void> held = IsHeld ? holdAllBut(allowedBytes) : nullptr;
  // As SKEL_MEMORY_LIMIT does, but for this row alone.
  if (!IsHeld) gpu().limitMemory(allowedBytes);
  float sum = 0;
  timer.measure([&] { sum = sumOfSquares(x); });
  gpu().limitMemory(SIZE_MAX);
  return {sum};
}

const Row rows[] = {
    {"4 GiB under a limit of 512 MiB", std::size_t{1} << 30U, 0.8, streamed<false>},
    {"4 GiB with 512 MiB of the card free", std::size_t{1} << 30U, 0.8, streamed<true>},
};

}  // namespace
}  // namespace bench
