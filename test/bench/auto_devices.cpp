// SKEL_DEVICES=auto against the faster of the GPU and the cpu device.
// lint flags: -I../.. -I../../runtime
#include "ours.hpp"
#include "own_machine.hpp"

namespace bench {
namespace {

/// Where the input is at each call: in a std::vector, on the GPU alone, or wherever the last call left it.
enum class Start : std::uint8_t { host, gpu, anywhere };

float logistic(float x) {
  for (int step = 0; step < 100; ++step) x = 2.5F * x * (1 - x);
  return x;
}

template <bool Computes, class Input> float total(const Input& x) {
  if constexpr (Computes) {
    return skel::mapReduce(logistic, std::plus<>{}, x);
  } else {
    return skel::reduce(std::plus<>{}, x);
  }
}

template <bool Computes> Digest measure(Timer& timer, std::size_t count, Start start) {
  skel::Vector<float> x(count);
  // Made by a kernel on the first device, whichever the calls then use.
  x.setDistribution(skel::single());
  skel::map(Random<float>{}, skel::indices(count), skel::into(x));
  x.setDistribution(skel::block());
  std::vector<float> onHost(start == Start::host ? count : 0);
  if (start == Start::host) skel::map(Random<float>{}, skel::indices(count), skel::into(onHost));
  float sum = 0;
  const auto call = [&] {
    // Taking it for writing drops the host's copy.
    if (start == Start::gpu) static_cast<void>(skel::onDevice(x));
    sum = start == Start::host ? total<Computes>(onHost) : total<Computes>(x);
  };
  const bool learns = skel::detail::Runtime::current().machine.isTuned();
  for (int calls = count > 1U << 24U ? 20 : 60; learns && calls != 0; --calls) call();
  timer.measure(call);
  return {sum};
}

template <bool Computes> bool addRow(const std::string& name, Start start) {
  const auto on = [start](const char* devices) -> Contender {
    return [=](Timer& timer, std::size_t count) {
      const OwnMachine machine(devices);
      return measure<Computes>(timer, count, start);
    };
  };
  std::vector<std::size_t> counts;
  for (const unsigned shift : {6, 10, 12, 14, 16, 18, 20, 24, 28}) counts.push_back(std::size_t{1} << shift);
  const Row row(name, counts, on("auto"));
  const Peer gpu(name, "gpu:0", on("gpu:0"));
  // The GPU takes no share, and is there to hold the input.
  const Peer cpu(name, "cpu", on(start == Start::gpu ? "gpu:0*0.000001,cpu*1000000" : "cpu"));
  return true;
}

[[maybe_unused]] const bool added[] = {
    addRow<false>("auto, sum, from the host", Start::host),
    addRow<false>("auto, sum, from the GPU", Start::gpu),
    addRow<false>("auto, sum, left in place", Start::anywhere),
    addRow<true>("auto, 100 steps, from the host", Start::host),
    addRow<true>("auto, 100 steps, from the GPU", Start::gpu),
    addRow<true>("auto, 100 steps, left in place", Start::anywhere),
};

}  // namespace
}  // namespace bench
