// OpenMP and oneTBB, around the same `omp simd` loops. Like the product, they get large pages for large
// arrays, which their own threads touch first, and the same split of the work at every call.
#include "cpu.hpp"

#include "../../runtime/support/host_limits.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_scan.h>
#include <sys/mman.h>

#include <cstdlib>
#include <memory>

int bench::cpuCores() { return static_cast<int>(skel::detail::availableCores()); }

namespace bench {
namespace {

/// Sums in several vectors, since one alone would wait for each addition.
float dotOf(const float* x, const float* y, std::size_t count) {
  const std::size_t quarter = count / 4;
  float a = 0;
  float b = 0;
  float c = 0;
  float d = 0;
#pragma omp simd reduction(+ : a, b, c, d)
  for (std::size_t i = 0; i < quarter; ++i) {
    a += x[i] * y[i];
    b += x[quarter + i] * y[quarter + i];
    c += x[2 * quarter + i] * y[2 * quarter + i];
    d += x[3 * quarter + i] * y[3 * quarter + i];
  }
  for (std::size_t i = 4 * quarter; i < count; ++i) a += x[i] * y[i];
  return a + b + c + d;
}

float sumOf(const float* x, std::size_t count) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < count; ++i) sum += x[i];
  return sum;
}

float scanFrom(float sum, const float* x, float* out, std::size_t count) {
#pragma omp simd reduction(inscan, + : sum)
  for (std::size_t i = 0; i < count; ++i) {
    sum += x[i];
#pragma omp scan inclusive(sum)
    out[i] = sum;
  }
  return sum;
}

void jacobiRow(const float* grid, float* out, std::size_t side, std::size_t row) {
  const float* const here = grid + row * side;
  const float* const up = row == 0 ? here : here - side;
  const float* const down = row + 1 == side ? here : here + side;
  float* const results = out + row * side;
  const std::size_t last = side - 1;
  results[0] = average(up[0], down[0], here[0], here[1]);
#pragma omp simd
  for (std::size_t col = 1; col < last; ++col)
    results[col] = average(up[col], down[col], here[col - 1], here[col + 1]);
  results[last] = average(up[last], down[last], here[last - 1], here[last]);
}

/// Neither library heeds a container's CPU quota by itself.
const std::size_t threads = skel::detail::availableCores();
const tbb::global_control threadLimit(tbb::global_control::max_allowed_parallelism, threads);

struct OpenMp {
  static constexpr const char* name = "OpenMP";

  /// Calls `visit(first, count)` on every thread.
  template <class Visit> static void share(std::size_t count, Visit visit) {
#pragma omp parallel for schedule(static) num_threads(threads)
    for (std::size_t k = 0; k < threads; ++k) visit(start(count, k), length(count, k));
  }

  template <class Part> static float sum(std::size_t count, Part part) {
    float sum = 0;
#pragma omp parallel for schedule(static) num_threads(threads) reduction(+ : sum)
    for (std::size_t k = 0; k < threads; ++k) sum += part(start(count, k), length(count, k));
    return sum;
  }

  /// By hand, since GCC's `parallel for` with `inscan` allocates a copy of the results at each call.
  static void scan(const float* x, float* out, std::size_t count) {
    static std::vector<float> totals(threads);
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(static)
      for (std::size_t k = 0; k < threads; ++k) {
        if (k + 1 != threads) totals[k] = sumOf(x + start(count, k), length(count, k));
      }
#pragma omp for schedule(static) nowait
      for (std::size_t k = 0; k < threads; ++k)
        scanFrom(sumOf(totals.data(), k), x + start(count, k), out + start(count, k), length(count, k));
    }
  }

 private:
  static std::size_t start(std::size_t count, std::size_t part) { return count * part / threads; }
  static std::size_t length(std::size_t count, std::size_t part) {
    return start(count, part + 1) - start(count, part);
  }
};

struct OneTbb {
  static constexpr const char* name = "oneTBB";
  using Range = tbb::blocked_range<std::size_t>;

  template <class Visit> static void share(std::size_t count, Visit visit) {
    tbb::parallel_for(
        Range(0, count), [&](const Range& range) { visit(range.begin(), range.size()); },
        tbb::static_partitioner{});
  }

  template <class Part> static float sum(std::size_t count, Part part) {
    return tbb::parallel_reduce(
        Range(0, count), 0.F,
        [&](const Range& range, float sum) { return sum + part(range.begin(), range.size()); }, std::plus<>{},
        tbb::static_partitioner{});
  }

  static void scan(const float* x, float* out, std::size_t count) {
    constexpr std::size_t grain = 8192;
    tbb::parallel_scan(
        Range(0, count, grain), 0.F,
        [&](const Range& range, float sum, bool isFinal) {
          const std::size_t first = range.begin();
          return isFinal ? scanFrom(sum, x + first, out + first, range.size())
                         : sum + sumOf(x + first, range.size());
        },
        std::plus<>{});
  }
};

template <class Library> class Contenders {
 public:
  Contenders() {
    for (const std::size_t count : {cachedCount, largeCount}) {
      const auto add = [count](const char* work, const Contender& contender) {
        const Peer peer(cpuRowName(work, count), Library::name, contender);
      };
      add("map", map<affine>);
      add("dot", dot);
      add("scan", scan);
      add("Jacobi", jacobi);
    }
    const auto add = [](const char* work, const Contender& contender) {
      const Peer peer(cpuRowName(work, middleCount), Library::name, contender);
    };
    add("polynomial", map<polynomial>);
    add("branch", map<branch>);
    add("captured matrices", [](Timer& timer, std::size_t count) {
      return interior<1>(timer, count, [](auto w) { return average(w(-1, 0), w(1, 0), w(0, -1), w(0, 1)); });
    });
    add("9 x 9 stencil", [](Timer& timer, std::size_t count) {
      return interior<wideRadius>(timer, count, [](auto w) { return convolved(w); });
    });
  }

 private:
  using Array = std::unique_ptr<float[], decltype([](float* memory) { std::free(memory); })>;

  template <class Element> static Array arrayOf(std::size_t count, Element element) {
    constexpr std::size_t largePage = std::size_t{2} << 20;
    const std::size_t bytes = (count * sizeof(float) + largePage - 1) / largePage * largePage;
    Array array(static_cast<float*>(std::aligned_alloc(largePage, bytes)));
    if (!array) throw std::bad_alloc();
    if (bytes >= 2 * largePage) madvise(array.get(), bytes, MADV_HUGEPAGE);
    Library::share(count, [&](std::size_t first, std::size_t size) {
      for (std::size_t i = first; i < first + size; ++i) array[i] = element(i);
    });
    return array;
  }

  static Array zeros(std::size_t count) {
    return arrayOf(count, [](std::size_t /*i*/) { return 0.F; });
  }

  static Digest digestOf(const Array& array, std::size_t count) {
    return sample(count, [&](std::size_t i) { return array[i]; });
  }

  template <float (*Function)(float)> static Digest map(Timer& timer, std::size_t count) {
    const Array x = arrayOf(count, Random<float>{});
    const Array out = zeros(count);
    timer.measure([&] {
      Library::share(count, [&](std::size_t first, std::size_t size) {
        const float* const from = x.get() + first;
        float* const to = out.get() + first;
#pragma omp simd
        for (std::size_t i = 0; i < size; ++i) to[i] = Function(from[i]);
      });
    });
    return digestOf(out, count);
  }

  static Digest dot(Timer& timer, std::size_t count) {
    const Array x = arrayOf(count, Sparse{0});
    const Array y = arrayOf(count, Sparse{1});
    float sum = 0;
    timer.measure([&] {
      sum = Library::sum(
          count, [&](std::size_t first, std::size_t size) { return dotOf(&x[first], &y[first], size); });
    });
    return {sum};
  }

  static Digest scan(Timer& timer, std::size_t count) {
    const Array x = arrayOf(count, Sparse{0});
    const Array out = zeros(count);
    timer.measure([&] { Library::scan(x.get(), out.get(), count); });
    return digestOf(out, count);
  }

  static Digest jacobi(Timer& timer, std::size_t count) {
    const std::size_t side = sideOf(count);
    const Array grid = arrayOf(count, Random<float>{});
    const Array out = zeros(count);
    timer.measure([&] {
      Library::share(side, [&](std::size_t first, std::size_t rows) {
        for (std::size_t row = first; row < first + rows; ++row) jacobiRow(grid.get(), out.get(), side, row);
      });
    });
    return digestOf(out, count);
  }

  /// Applies `f` to the window of each cell that is at least `Rim` from the edges.
  template <std::size_t Rim, class F> static Digest interior(Timer& timer, std::size_t count, F f) {
    const std::size_t side = sideOf(count);
    const Array grid = arrayOf(count, Random<float>{});
    const Array out = zeros(count);
    timer.measure([&] {
      Library::share(side - 2 * Rim, [&](std::size_t first, std::size_t rows) {
        const auto pitch = static_cast<std::ptrdiff_t>(side);
        for (std::size_t row = first + Rim; row < first + Rim + rows; ++row) {
          const float* const from = &grid[row * side];
          float* const to = &out[row * side];
#pragma omp simd
          for (std::size_t col = Rim; col < side - Rim; ++col)
            to[col] = f([=](int r, int c) { return (from + col)[r * pitch + c]; });
        }
      });
    });
    return sampleInterior(side, [&](std::size_t r, std::size_t c) { return out[r * side + c]; });
  }
};

const Contenders<OpenMp> openMp;
const Contenders<OneTbb> oneTbb;

}  // namespace
}  // namespace bench
