// A call whose input is eight times the memory that it may use.
// lint flags: -I../../runtime
#include "machine.hpp"
#include "ours.hpp"

#include <memory>

namespace bench {

/// Takes all of the GPU's free memory but `bytes`, as another program might.
std::shared_ptr<void> holdAllBut(std::size_t bytes);

namespace {

constexpr std::size_t allowedBytes = std::size_t{512} << 20U;

skel::detail::Backend& gpu() { return skel::detail::Machine::current().device(0); }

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

/// The runtime's own upload, which is several times faster than cudaMemcpy of memory that is not pinned.
Digest uploaded(Timer& timer, std::size_t count) {
  const std::vector<float> x = onHost(count);
  const skel::detail::Buffer target(gpu(), count * sizeof(float));
  timer.measure([&] {
    gpu().upload(target.data(), reinterpret_cast<const std::byte*>(x.data()), count * sizeof(float));
    gpu().wait();
  });
  return {sumOfSquares(x)};
}

const Row rows[] = {
    {"4 GiB under a limit of 512 MiB", std::size_t{1} << 30U, 0.8, streamed<false>},
    {"4 GiB with 512 MiB of the card free", std::size_t{1} << 30U, 0.8, streamed<true>},
};

const Peer peers[] = {
    {"4 GiB under a limit of 512 MiB", "the upload alone", uploaded},
    {"4 GiB with 512 MiB of the card free", "the upload alone", uploaded},
};

}  // namespace
}  // namespace bench
