// Host memory behind raw and smart pointers: what is read, what is written, and pointers into one array.
// RUN: %check-program %s %t -ffp-contract=off
// RUN: env SKEL_DEVICES=sim:2 SKEL_MEMORY_LIMIT=96K %t streamed
// RUN: env SKEL_DEVICES=cpu,sim:2 %t
// RUN: env SKEL_DEVICES=sim:1 SKEL_PROFILE=1 %t again 2>&1 | FileCheck %s
#include "Inputs/expect.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <valarray>

namespace {

using Index = std::size_t;
constexpr int n = 4096;

/// Whole pages, between two that cannot be touched.
template <class T> class Fenced {
 public:
  explicit Fenced(Index count) : bytes_(count * sizeof(T)) {
    expect(bytes_ % page == 0 && mprotect(data(), bytes_, PROT_READ | PROT_WRITE) == 0);
    for (Index k = 0; k < count; ++k) data()[k] = T(k * 7 % 101);
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(pages_, bytes_ + 2 * page); }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(pages_ + page); }
  void freezeSecondPage() const { expect(mprotect(pages_ + 2 * page, page, PROT_READ) == 0); }

 private:
  static constexpr Index page = 4096;
  Index bytes_;
  char* pages_ =
      static_cast<char*>(mmap(nullptr, bytes_ + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

enum class Runs : std::uint8_t { onDevices, onHost };

/// `make(array)` gives a loop's body, which must do to the array what the serial loop does.
template <class T = double, class Make> void expectAsLoop(int first, int last, Make make,
                                                          Runs runs = Runs::onDevices,
                                                          int line = __builtin_LINE()) {
  const Fenced<T> ours(4 * n);
  const Fenced<T> serial(4 * n);
  const Index passes = skel::stats().passes;
  skel::forEach(make(ours.data()), skel::indices(skel::range(first, last)));
  expect(skel::stats().passes - passes == (runs == Runs::onDevices ? 1 : 0), "to run where expected", line);
  for (int i = first; i < last; ++i) make(serial.data())(i);
  expect(std::equal(ours.data(), ours.data() + 4 * n, serial.data()), "to equal the serial loop", line);
}

template <class F> void expectOnDevices(F f, Index count = n, int line = __builtin_LINE()) {
  const Index passes = skel::stats().passes;
  expectSame(f, count, line);
  expect(skel::stats().passes == passes + 1, "to run on the devices", line);
}

void reads() {
  const Fenced<int> memory(n);
  const int* const x = memory.data();
  expectOnDevices([x](int i) { return (i > 0 ? x[i - 1] : 0) + (i + 1 < n ? x[i + 1] : 0); });
  expectOnDevices([fromOne = x - 1](int i) { return fromOne[i + 1]; });
  expectOnDevices([last = x + n - 1](int i) { return last[-i]; });
  expectOnDevices([x](int i) { return x[x[i] * 40] + x[int(std::sqrt(float(i)))]; });
  expectOnDevices([x](int i) {
    return x[int(std::log(float(i) + 1.5F) * 0.01F + 1.5F)] + x[int(float(i) * 0.9F + 0.25F)];
  });
  // Only the data keeps these inside.
  const skel::Vector<int> steps = skel::map([](int i) { return i < n - 9 ? 9 : 0; }, skel::indices(n));
  expectOnDevices([&](int i) { return steps[i] != 0 ? x[i + 9] : -1; });
  expect(skel::zipWith([x](int i, int step) { return x[i + step]; }, skel::indices(n), steps)[5] == x[14]);
  const int far = 3 * n;
  expectOnDevices([=](int i) { return std::max(x[i], i % 50) + (x[i] > 200 ? x[far] : 0); });
  expectOnDevices([x, end = x + n](int i) { return std::find(x + i, end, 100) - x; });
  expectOnDevices(
      [first = x, last = x + 60](int i) { return std::count(first, last, i % 101) + (last - first); });
  const void* const bytes = x;
  expectOnDevices([bytes](int i) { return static_cast<const int*>(bytes)[i]; });
  const char* const text = "pointers and strings";
  expectOnDevices([text](int i) { return text[i % std::strlen(text)]; });
  const int* const rows[] = {x, x + 100, nullptr, x + 7};
  expectOnDevices([&](int i) { return rows[i % 4] != nullptr ? rows[i % 4][i / 4] : -1; });
  const std::valarray<double> values(2.5, n);
  const std::vector<bool> flags = {true, false, false, true, true};
  expectOnDevices([&](int i) { return flags[i % 5] ? values[i] : 0; });
}

void otherSkeletons() {
  const Fenced<int> memory(n);
  const int* const x = memory.data();
  const auto all = skel::indices(n);
  expect(skel::mapReduce([x](int i) { return x[i]; }, std::plus<>{}, all) == std::accumulate(x, x + n, 0));
  expect(std::ssize(skel::filter([x](int i) { return x[i] == 0; }, all)) == std::count(x, x + n, 0));
  const skel::Vector<Index> order = skel::sortBy([x](int i) { return x[i]; }, all);
  expect(std::ranges::is_sorted(order, {}, [&](Index i) { return x[i]; }));
  // Which elements a comparison meets is not known ahead.
  expect(skel::sort([x](Index a, Index b) { return x[a] < x[b]; }, all) == order);

  const skel::Matrix<int> ones(64, 64, 1);
  const auto weigh = [x](skel::Window2<int> w) {
    return w(0, 1) * x[w.row() * 64 + w.col()] + w(1, 0) * x[3];
  };
  const Index passes = skel::stats().passes;
  expect(skel::mapOverlap(weigh, 1, skel::wrap, ones)(63, 63) == x[n - 1] + x[3] &&
         skel::stats().passes == passes + 1);

  std::vector<int> reversed(x, x + n);
  skel::map([p = reversed.data()](int i) { return p[n - 1 - i]; }, all, skel::into(reversed));
  expect(std::equal(reversed.rbegin(), reversed.rend(), x));
}

void writes() {
  expectAsLoop(0, n, [](double* a) { return [=, b = a + n](int i) { a[i] = 2 * b[i]; }; });
  expectAsLoop(1, 4 * n + 1, [](double* a) { return [b = a - 1](int i) { b[i] += 0.1 * i; }; });
  expectAsLoop(0, n, [](double* a) {
    return [=, b = a + n](int i) {
      if (b[i] > 50) a[i] = -1;
    };
  });
  expectAsLoop(0, n, [](double* a) { return [=, to = a + n](int i) { to[i * 5 % n] = a[i]; }; });
  expectAsLoop<int>(0, n, [](int* a) { return [=, counts = a + n](int i) { ++counts[a[i]]; }; });
  expectAsLoop<int>(0, n, [](int* a) { return [=, total = a + n](int i) { *total += a[i]; }; });
  expectAsLoop<char>(0, n, [](char* a) { return [=](int i) { a[3 * i + 1] = char(i); }; });
  expectAsLoop<int>(0, n, [](int* a) {
    return [bytes = reinterpret_cast<char*>(a)](int i) { reinterpret_cast<int*>(bytes)[i % 9] += 300; };
  });

  const Fenced<int> cube(16 * 16 * 16);
  std::vector<int> serial(cube.data(), cube.data() + n);
  const auto inner = skel::range(1, 15);
  skel::forEach([p = cube.data()](skel::Index3 at) { p[(at.plane * 16 + at.row) * 16 + 15 - at.col] = -1; },
                skel::indices(inner, inner, inner));
  for (int k = 0; k < n; ++k) {
    if (std::ranges::none_of(std::array{k / 256, k / 16 % 16, k % 16}, [](int c) { return c % 15 == 0; }))
      serial[k] = -1;
  }
  expect(std::equal(serial.begin(), serial.end(), cube.data()));

  const Fenced<double> memory(n);
  memory.freezeSecondPage();
  skel::forEach([p = memory.data()](skel::Index2 at) { p[at.row * 1024 + at.col] = -2; },
                skel::indices(4, 512));
  expect(std::count(memory.data(), memory.data() + n, -2) == n / 2);
  skel::forEach(
      [p = memory.data()](int i) {
        if (i / 512 != 1) p[i] = -1;
      },
      skel::indices(n));
  expect(std::count(memory.data(), memory.data() + n, -1) == n - 512);
}

void oneArray() {
  const auto triad = [](double* a, const double* b, const double* c) {
    return [=](int i) { a[i] = b[i] + 3 * c[i]; };
  };
  expectAsLoop(0, n, [&](double* a) { return triad(a, a, a); });
  expectAsLoop(0, n, [&](double* a) { return triad(a + 2 * n, a, a + 1); });
  expectAsLoop(0, n,
               [](double* a) { return [re = a, im = a + 1](int i) { std::swap(re[2 * i], im[2 * i]); }; });
  // The second store must be seen by the load after it.
  expectAsLoop(0, n, [](double* a) { return [a, b = a](int i) { a[i] = 1, b[i] += 2, a[i] *= b[i]; }; });
  // Blocks of one matrix, as in an LU factorisation.
  expectAsLoop(0, 63, [](double* a) {
    return [left = a + 64, top = a + 1, rest = a + 65](int r) {
      for (int c = 0; c < 63; ++c) rest[r * 64 + c] -= left[r * 64] * top[c];
    };
  });
  expectAsLoop(0, n, [](double* a) { return [a, pivot = a + 5](int i) { a[i] /= *pivot; }; }, Runs::onHost);
  expectAsLoop<int>(
      0, n, [](int* a) { return [a, b = a + 1](int i) { a[i % 7] += 1, b[i % 5] += 2; }; }, Runs::onHost);
  expectAsLoop(
      0, n,
      [](double* a) {
        return [a, b = a + n](int i) {
          if (a != b) a[i] = b[i];
        };
      },
      Runs::onHost);

  std::vector<double> values(n + 1, 1);
  expectError("points into the same array",
              [&] { skel::forEach(triad(&values[1], values.data(), values.data()), skel::indices(n)); });
  expect(std::ranges::count(values, 1) == n + 1);
}

struct Gas {
  double gamma = 1.5;
  int table[4] = {3, 1, 4, 1};
};
struct Domain {
  double* x = nullptr;
  const Gas* gas = nullptr;
  std::vector<int> offsets = {1, 2, 3};
  double energy = 0;
};

void objects() {
  const auto gas = std::make_shared<Gas>();
  const Fenced<double> memory(n);
  const auto* const nowhere = reinterpret_cast<const Gas*>(memory.data() + n);
  for (const Gas* other : {static_cast<const Gas*>(nullptr), static_cast<const Gas*>(gas.get())})
    expectOnDevices([&](int i) { return other != nullptr ? other->table[i % 4] : gas->gamma; });
  const bool isThere = nowhere == gas.get();
  expectOnDevices([&](int i) { return isThere ? nowhere->gamma : i; });

  Domain domain{memory.data(), gas.get()};
  for (Domain* d : {&domain, static_cast<Domain*>(nullptr)}) {
    skel::forEach(
        [d](int i) {
          if (d == nullptr) return;
          d->x[i] = d->gas->gamma * d->offsets[i % 3];
          d->energy += 0.5;
        },
        skel::indices(n));
  }
  expect(domain.x[n - 2] == 4.5 && domain.energy == n / 2.0);
}

void picked() {
  std::vector<skel::Vector<int>> levels(3, skel::Vector<int>(n, 1));
  for (int step = 0; step < 4; ++step) {
    skel::forEach([&](int i) { levels[(step + 1) % 2][i] = levels[step % 2][n - 1 - i] + levels.back()[i]; },
                  skel::indices(n));
  }
  expect(levels[0] == skel::Vector<int>(n, 5));
  const std::vector<std::vector<int>> rows = {{1, 2}, {3, 4, 5}};
  for (const Index row : {1, 1 << 20})
    expectOnDevices([&](Index i) { return row < rows.size() ? rows[row][i % rows[row].size()] : -1; });

  const Fenced<double> memory(2 * n);
  double* table[] = {memory.data(), memory.data() + n};
  double** const fields = table;
  Domain blocks[2] = {{table[0]}, {table[1]}};
  const Domain* const first = blocks;
  for (int k = 0; k < 2; ++k)
    expectOnDevices([=](int i) { return fields[k][i] - 2 * fields[1][i] + first[1 - k].x[i]; });
}

template <class Buffers> void swapRoles(Buffers& u) {
  for (int t = 0; t < 3; ++t)
    skel::forEach([&](int i) { u[1 - t % 2][i] = u[t % 2][i - 1] + u[t % 2][i + 1]; },
                  skel::indices(skel::range(1, n - 1)));
  expect(u[1][9] == 8 && u[0][9] == 4);
}

void doubleBuffers() {
  std::vector<int> vectors[2] = {std::vector(n, 1), std::vector(n, 1)};
  std::array<skel::Vector<int>, 2> containers = {skel::Vector<int>(n, 1), skel::Vector<int>(n, 1)};
  std::vector<int> memory(2 * n, 1);
  int* pointers[2] = {memory.data(), memory.data() + n};
  swapRoles(vectors);
  swapRoles(containers);
  swapRoles(pointers);
}

void requirePositive(int number, int depth) {
  if (number < 0) throw std::invalid_argument("negative");
  for (int k = 0; k < depth; ++k) requirePositive(number + k, depth - 1);
}

// What decides where the function reaches may be something that it writes, or a check that fails.
void decisions() {
  expectAsLoop<int>(0, n, [](int* a) {
    return [=, w = a + n, u = a + 2 * n](int i) {
      a[i] -= 50, w[i] = 1;
      if (a[i] > 0) w[i] = u[i - 1];
    };
  });
  expectAsLoop<int>(
      0, n,
      [](int* a) {
        return [w = a, r = a, out = a + n](int i) {
          w[i] = i + 200;
          if (r[i] > 150) out[i] = 7;
        };
      },
      Runs::onHost);

  const Fenced<int> memory(n);
  std::vector<int> places(n, 1 << 30);
  places[0] = 3, places[1] = -1;
  const int* const x = memory.data();
  const int* const place = places.data();
  expectError("was thrown", [&] {
    skel::map([=](int i) { return place[i] < 0 ? throw 1 : x[place[i]]; }, skel::indices(n));
  });
  expectError("was thrown", [&] {
    skel::map([=](int i) { return requirePositive(place[i], i % 3), x[place[i]]; }, skel::indices(n));
  });

  memory.freezeSecondPage();
  skel::forEach(
      [p = memory.data()](int i) {
        if (200 + i < p[i * 5 % n]) p[i * 5 % n] = 200 + i;
      },
      skel::indices(n));
}

void records() {
  struct Tally {
    double energy;
    int counts[8];
  } tally{};
  skel::forEach([p = &tally](int i) { p->energy += 0.5, ++p->counts[i % 8]; }, skel::indices(n));
  expect(tally.energy == n / 2.0 && tally.counts[7] == n / 8);

  struct Open {
    int count;
    int items[1];
  };
  const Fenced<int> memory(n);
  const auto last =
      skel::map([p = reinterpret_cast<const Open*>(memory.data())](int i) { return p->items[i]; },
                skel::indices(n - 1));
  expect(last.get(n - 2) == memory.data()[n - 1]);
}

void moves() {
  const Fenced<float> memory(64 * n);
  const Index before = skel::stats().bytesToDevice;
  expectOnDevices([middle = memory.data() + 30 * n](int i) { return middle[i]; });
  expect(skel::stats().bytesToDevice - before <= (n + 64) * sizeof(float));
}

void streamed() {
  expectAsLoop(0, 2 * n, [](double* a) {
    return [=, b = a + 2 * n](int i) {
      if (b[i] > 50) a[i] = b[i];
    };
  });
  expectAsLoop(0, 2 * n, [](double* a) { return [re = a, im = a + 1](int i) { im[2 * i] = re[2 * i]; }; });
  expectAsLoop(1, 4 * n + 1, [](double* a) { return [b = a - 1](int i) { b[i] = i; }; });
}

}  // namespace

int main(int count, char** words) {
  if (count > 1 && words[1] == std::string("streamed")) return streamed(), 0;
  // CHECK: behind raw pointers were uploaded 5 times
  // CHECK-NEXT: Keep the data in a skel::Vector
  for (int round = 0; count > 1 && round < 5; ++round) moves();
  if (count > 1) return 0;
  reads();
  otherSkeletons();
  writes();
  oneArray();
  objects();
  picked();
  doubleBuffers();
  decisions();
  records();
  moves();
  streamed();
}
