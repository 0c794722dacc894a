// map, reduce and scan over lengths and element sizes, to show holes in the tuning.
#include "ours.hpp"

namespace bench {
namespace {

template <class T> struct Sweep {
  /// Every other power of two from 2^10 to 2^30, up to 4 GiB a vector.
  static std::vector<std::size_t> counts() {
    std::vector<std::size_t> found;
    for (std::size_t count = 1U << 10U; count <= 1U << 30U && count * sizeof(T) <= std::size_t{4} << 30U;
         count *= 4) {
      found.push_back(count);
    }
    return found;
  }

  Row map{sweepName<T>("map"), counts(), mapInto<T>};
  Row sum{sweepName<T>("reduce"), counts(), reduce<T>};
  Row scan{sweepName<T>("scan"), counts(), scanInto<T>};
};

const Sweeps<Sweep> all;

}  // namespace
}  // namespace bench
