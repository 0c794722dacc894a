// What a program can ask of the runtime. A translated file asks the runtime library; a plain one has
// nothing to link, so it gets its own answers. Each set has its own inline namespace, so both fit one
// program.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace skel {

struct Device {
  /// "cpu", "sim:N" or "gpu:N".
  std::string name;
};

/// Counters since the program started. Only containers' and host ranges' elements count as bytes moved.
struct Stats {
  /// Skeleton executions, however many devices and kernels each took.
  std::size_t passes = 0;
  std::size_t bytesToDevice = 0;
  std::size_t bytesToHost = 0;
  std::size_t bytesBetweenDevices = 0;
};

#ifdef SKEL_TRANSLATED
namespace detail {

/// No std::vector passes between a program and the runtime, as -D_GLIBCXX_DEBUG gives it another layout.
std::size_t countDevices();
std::string nameOfDevice(std::size_t place);

}  // namespace detail

inline namespace translated {

/// The devices in use. Throws skel::Error if a setting is bad.
inline std::vector<Device> devices() {
  std::vector<Device> all(detail::countDevices());
  for (std::size_t place = 0; place < all.size(); ++place) all[place].name = detail::nameOfDevice(place);
  return all;
}
/// Returns when all work has finished.
void wait();
Stats stats();

}  // namespace translated
#else
inline namespace plain {

inline std::vector<Device> devices() { return {Device{"cpu"}}; }
inline void wait() {}
inline Stats stats() { return {}; }

}  // namespace plain
#endif

}  // namespace skel
