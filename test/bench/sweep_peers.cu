#include "peers.cuh"

namespace bench::peers {
namespace {

template <class T> struct Sweep {
  Peer map{sweepName<T>("map"), "CUB", cubMap<T>};
  Peer sum{sweepName<T>("reduce"), "CUB", cubReduce<T>};
  Peer scan{sweepName<T>("scan"), "CUB", cubScan<T>};
};

const Sweeps<Sweep> all;

}  // namespace
}  // namespace bench::peers
