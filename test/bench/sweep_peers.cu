#include "peers.cuh"

namespace bench::peers {
namespace {

template <class T> struct Sweep {
  Peer map{sweepName<T>("map"), "CUB", cubMap<T>};
  Peer sum{sweepName<T>("reduce"), "CUB", cubReduce<T>};
  Peer scan{sweepName<T>("scan"), "CUB", cubScan<T>};
};

const Sweep<std::uint8_t> bytes;
const Sweep<float> floats;
const Sweep<double> doubles;
const Sweep<Triple> triples;
const Sweep<Octet> octets;

}  // namespace
}  // namespace bench::peers
