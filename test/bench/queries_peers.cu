#include "peers.cuh"
#include "queries.hpp"

#include <cub/block/block_reduce.cuh>

namespace bench::peers {
namespace {

constexpr int threads = 256;

int multiprocessors() {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

template <class Visit> __device__ void forEachStrided(std::size_t count, Visit visit) {
#pragma unroll 2
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    visit(i);
}

/// Group i of a column's values, which is read once.
template <class Group, class T> __device__ Group streamed(const T* column, std::size_t i) {
  return __ldcs(reinterpret_cast<const Group*>(column) + i);
}

template <int Threads> __device__ void addOverBlock(double* total, double own) {
  __syncthreads();
  own = cub::BlockReduce<double, Threads>().Sum(own);
  if (threadIdx.x == 0) atomicAdd(total, own);
}

struct Columns {
  const int* shipped;
  const double *quantity, *discount, *tax, *price;
  const std::uint8_t *flag, *status;
  std::size_t rows;
};

/// The prices are multiplied in whatever the conditions say, so that no load waits for another.
__global__ void revenueOfColumns(Columns t, double* total) {
  const auto share = [](int day, double discount, double quantity) {
    return isInYear(day) && isMiddling(discount) && isFew(quantity) ? discount : 0.0;
  };
  double sum = 0;
  forEachStrided(t.rows / 2, [&](std::size_t i) {
    const auto day = streamed<int2>(t.shipped, i);
    const auto discount = streamed<double2>(t.discount, i);
    const auto quantity = streamed<double2>(t.quantity, i);
    const auto price = streamed<double2>(t.price, i);
    sum += share(day.x, discount.x, quantity.x) * price.x + share(day.y, discount.y, quantity.y) * price.y;
  });
  addOverBlock<threads>(total, sum);
}

/// A thread takes four rows, and reads them a column at a time.
__global__ void revenueOfLazyReads(Columns t, double* total) {
  double sum = 0;
#pragma unroll 1
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < t.rows / 4; i += gridDim.x * blockDim.x) {
    const int4 four = reinterpret_cast<const int4*>(t.shipped)[i];
    const int day[] = {four.x, four.y, four.z, four.w};
    double discount[4], quantity[4], price[4];
    for (int k = 0; k < 4; ++k) discount[k] = isInYear(day[k]) ? t.discount[4 * i + k] : 0.0;
    for (int k = 0; k < 4; ++k) quantity[k] = isMiddling(discount[k]) ? t.quantity[4 * i + k] : 99.0;
    for (int k = 0; k < 4; ++k) price[k] = isFew(quantity[k]) ? t.price[4 * i + k] : 0.0;
    for (int k = 0; k < 4; ++k) sum += price[k] * discount[k];
  }
  addOverBlock<threads>(total, sum);
}

constexpr int summaryThreads = 128;

/// Each thread has its own table in shared memory, so there are no atomics until the end.
__global__ void __launch_bounds__(summaryThreads) summary(Columns t, double* totals) {
  __shared__ double tables[groupCount * sumCount][summaryThreads];
  for (auto& field : tables) field[threadIdx.x] = 0;
  const auto add = [&](int day, int group, double quantity, double price, double discount, double tax) {
    if (day > lastDay) return;
    const double terms[] = {quantity, price, price * (1 - discount), price * (1 - discount) * (1 + tax),
                            discount, 1};
    for (int k = 0; k < sumCount; ++k) tables[group * sumCount + k][threadIdx.x] += terms[k];
  };
  forEachStrided(t.rows / 2, [&](std::size_t i) {
    const auto day = streamed<int2>(t.shipped, i);
    const auto flag = streamed<uchar2>(t.flag, i);
    const auto status = streamed<uchar2>(t.status, i);
    const auto quantity = streamed<double2>(t.quantity, i);
    const auto price = streamed<double2>(t.price, i);
    const auto discount = streamed<double2>(t.discount, i);
    const auto tax = streamed<double2>(t.tax, i);
    add(day.x, 2 * flag.x + status.x, quantity.x, price.x, discount.x, tax.x);
    add(day.y, 2 * flag.y + status.y, quantity.y, price.y, discount.y, tax.y);
  });
  for (int k = 0; k < groupCount * sumCount; ++k)
    addOverBlock<summaryThreads>(totals + k, tables[k][threadIdx.x]);
}

/// `rounds` says how many times over the blocks fill the card.
template <int Results> Contender query(void (*kernel)(Columns, double*), int blockSize, int rounds) {
  return [=](Timer& timer, std::size_t count) {
    auto shipped = tabulated(count, Shipped{});
    auto quantity = tabulated(count, Quantity{});
    auto discount = tabulated(count, Discount{});
    auto tax = tabulated(count, Tax{});
    auto price = tabulated(count, Price{});
    auto flag = tabulated(count, Flag{});
    auto status = tabulated(count, Status{});
    const Columns columns{raw(shipped), raw(quantity), raw(discount), raw(tax),
                          raw(price),   raw(flag),     raw(status),   count};
    thrust::device_vector<double> totals(Results);
    const auto results = pinned<std::array<double, Results>>();
    int resident = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, blockSize, 0));
    const int blocks = multiprocessors() * resident * rounds;
    timer.measure([&] {
      clear(totals);
      kernel<<<blocks, blockSize, 0, stream()>>>(columns, raw(totals));
      check(cudaMemcpyAsync(results.get(), raw(totals), sizeof *results, cudaMemcpyDeviceToHost, stream()));
      finish();
    });
    return Digest(results->begin(), results->end());
  };
}

struct Grouping {
  const std::uint32_t* keys;
  const double* values;
  std::size_t rows;
  double* sums;
  unsigned groups;

  template <class Add> __device__ void forEachRow(Add add) const {
    forEachStrided(rows / 2, [&](std::size_t i) {
      const auto key = streamed<uint2>(keys, i);
      const auto value = streamed<double2>(values, i);
      add(key.x, value.x);
      add(key.y, value.y);
    });
  }
};

__global__ void addInGlobalMemory(Grouping g) {
  g.forEachRow([&](std::uint32_t key, double value) { atomicAdd(g.sums + key, value); });
}

/// The first key to reach a slot keeps it, and hot keys are likely to be first.
__global__ void addThroughCache(Grouping g) {
  constexpr unsigned slotBits = 11;
  constexpr std::uint32_t nobody = ~0U;
  __shared__ std::uint32_t owners[1 << slotBits];
  __shared__ double cached[1 << slotBits];
  for (unsigned slot = threadIdx.x; slot < 1 << slotBits; slot += blockDim.x)
    owners[slot] = nobody, cached[slot] = 0;
  __syncthreads();
  g.forEachRow([&](std::uint32_t key, double value) {
    const unsigned slot = key * 0x85EBCA6BU >> (32 - slotBits);
    std::uint32_t owner = static_cast<volatile std::uint32_t*>(owners)[slot];
    if (owner == nobody) owner = atomicCAS(owners + slot, nobody, key);
    if (owner == nobody || owner == key) {
      atomicAdd(cached + slot, value);
    } else {
      atomicAdd(g.sums + key, value);
    }
  });
  __syncthreads();
  for (unsigned slot = threadIdx.x; slot < 1 << slotBits; slot += blockDim.x)
    if (owners[slot] != nobody) atomicAdd(g.sums + owners[slot], cached[slot]);
}

__global__ void addInSharedMemory(Grouping g) {
  extern __shared__ double table[];
  for (unsigned key = threadIdx.x; key < g.groups; key += blockDim.x) table[key] = 0;
  __syncthreads();
  g.forEachRow([&](std::uint32_t key, double value) { atomicAdd(table + key, value); });
  __syncthreads();
  for (unsigned key = threadIdx.x; key < g.groups; key += blockDim.x) atomicAdd(g.sums + key, table[key]);
}

template <unsigned Bits, bool IsSkewed>
Contender groupBy(void (*kernel)(Grouping), int blocksEach, int blockSize = threads, int sharedBytes = 0) {
  return [=](Timer& timer, std::size_t count) {
    auto keys = tabulated(count, Key<Bits, IsSkewed>{});
    auto values = tabulated(count, Quantity{});
    thrust::device_vector<double> sums(1U << Bits);
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sharedBytes));
    const int blocks = multiprocessors() * blocksEach;
    timer.measure([&] {
      clear(sums);
      kernel<<<blocks, blockSize, sharedBytes, stream()>>>(
          {raw(keys), raw(values), count, raw(sums), 1U << Bits});
      finish();
    });
    return digestOf(sums);
  };
}

const Peer all[] = {
    {"TPC-H 6, whole columns", "hand-written CUDA", query<1>(revenueOfColumns, threads, 4)},
    {"TPC-H 6, lazy reads", "hand-written CUDA", query<1>(revenueOfLazyReads, threads, 4)},
    {"TPC-H 1, accumulated", "hand-written CUDA", query<groupCount * sumCount>(summary, summaryThreads, 1)},
    {"TPC-H 1, reduced", "hand-written CUDA", query<groupCount * sumCount>(summary, summaryThreads, 1)},
    {"2^20 groups, uniform", "global atomics", groupBy<20, false>(addInGlobalMemory, 32)},
    {"2^20 groups, uniform", "a hashed cache", groupBy<20, false>(addThroughCache, 8)},
    {"2^20 groups, Zipf", "a hashed cache", groupBy<20, true>(addThroughCache, 8)},
    {"2^14 groups, uniform", "shared atomics",
     groupBy<14, false>(addInSharedMemory, 1, 1024, sizeof(double) << 14)},
};

}  // namespace
}  // namespace bench::peers
