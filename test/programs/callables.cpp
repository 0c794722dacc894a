// Every kind of callable, capture and place gives the host's results.
// RUN: %check-program %s %t
#include "Inputs/expect.hpp"

#include <array>
#include <functional>
#include <tuple>

using Index = std::size_t;

namespace {

long twice(Index i) { return 2 * long(i); }
double scale(double x) { return x / 4; }
int scale(int x) { return 3 * x; }
template <int N> long times(Index i) { return N * long(i); }

auto adder(long k) {
  return [=](Index i) { return long(i) + k; };
}
template <class F, class G> auto compose(F f, G g) {
  return [=](Index i) { return g(f(i)); };
}
template <int N> auto shifter() {
  return [](Index i) { return i << N; };
}
auto genericFactory(auto k) {
  return [k](Index i) { return double(i) * sizeof k + k; };
}
template <class... T> auto packed(T... k) {
  return [&, k...](Index i) { return (long(i) + ... + k); };
}
template <class... T> auto packedImplicitly(T... k) {
  return [=](Index i) { return (long(i) + ... + k); };
}
template <class... T> auto foldedRight(T... k) {
  return [=](Index i) { return long(i) * (k - ...); };
}
template <class> auto unnamed() {
  return [](auto) { return [](Index i) { return i + 1; }; };
}
template <class T> auto branchy(char small, double wide, T last) {
  return [=](Index i) {
    if constexpr (std::is_integral_v<T>) {
      return long(i) + small + last;
    } else {
      return double(i) * wide + last;
    }
  };
}
template <class T> auto localType() {
  struct Sized {
    Index operator()(Index i) const { return i * sizeof(T); }
  };
  return Sized{};
}
template <class... F> struct Overloaded : F... {
  using F::operator()...;
};

class Model {
 public:
  explicit Model(long slope)
      : slope_(slope),
        sum_(skel::mapReduce([&](Index i) { return at(i); }, std::plus<>{}, skel::indices(10))) {}
  virtual ~Model() = default;

  void check() {
    expect(sum_ == 45 * slope_ + 10);
    expectSame([this](Index i) { return at(i); });
    expectSame([*this](Index i) { return at(i) + table_[i % 3]; });
    expectSame(Secret{3});
    expectSame(Other{3});
    expectSame(hidden);
    expectSame(&Model::alsoHidden);
    offset_ = 7;
    expectSame([&](Index i) { return at(i); });
  }

 private:
  struct Secret {
    long k;
    long operator()(Index i) const { return long(i) * k; }
  };
  struct Other {
    long k;
    long operator()(Index i) const { return long(i) - k; }
  };
  static long hidden(Index i) { return long(i % 7); }
  static long alsoHidden(Index i) { return long(i % 5); }
  [[nodiscard]] long at(Index i) const { return slope_ * long(i) + offset_; }

  std::string name_ = "never read on a device, and too long to be stored in place";
  long slope_;
  long offset_ = 1;
  std::array<short, 3> table_{4, 5, 6};
  long sum_;
};

template <class Derived> struct Runs {
  void run() const {
    expectSame([this](Index i) { return static_cast<const Derived*>(this)->gain * double(i); });
  }
};
struct Amplifier : Runs<Amplifier> {
  double gain = 1.5;
};

template <class T> struct Outer {
  T k;
  template <class U> void run(U u);
};
template <class Renamed> template <class V> void Outer<Renamed>::run(V u) {
  expectSame([&](Index i) { return double(i) * k + u; });
}

template <class T> constexpr auto sized = [](Index i) { return i * sizeof(T); };
template <template <class> class Op> auto withItself() {
  return [](Index i) { return Op<Index>{}(i, i); };
}
struct Steps {
  int first, second;
};
template <Steps S, int Steps::* Which> auto stepper() {
  return [](Index i) { return i + S.*Which; };
}
Steps current{1, 2};

long walk(const long& step, Index depth) {
  return depth == 0 ? 1 : (walk(step, depth - 1) * 3 + step) % 1009;
}

#define WITH_OFFSET(expression) expectSame([=](Index i) { return (expression) + offset; })
#define SAYS(call) (static_cast<void>(call), #call)

void functions() {
  expectSame(twice);
  expectSame(times<3>);
  expectSame(times<4>);
  expectSame(+[](Index i) { return long(i) - 9; });
  expect(skel::map(static_cast<int (*)(int)>(scale), skel::Vector<int>{2})[0] == 6);
  expect(skel::map(static_cast<double (*)(double)>(scale), skel::Vector<int>{2})[0] == 0.5);
  expect(skel::map(sqrtf, skel::Vector<float>{9})[0] == 3);

  long (*inner)(Index) = times<5>;
  const auto callsInner = [&](Index i) { return inner == twice ? -inner(i) : inner(i); };
  expectSame(callsInner);
  inner = twice;
  expectSame(callsInner);
  static constexpr long (*table[])(Index) = {twice, times<6>, times<7>};
  expectSame([](Index i) { return table[i % 3](i); });
}

void captures() {
  const char tiny = char(std::rand() % 1 + 3);
  double wide = 2.5;
  short shorts[3] = {1, 2, 3};
  auto [low, high] = std::pair(4, 9L);
  expectSame([=](Index i) { return wide * double(i) + tiny + shorts[i % 3] + low; });
  expectSame([&, wide](Index i) { return tiny + wide * double(i) + shorts[i % 3] + double(high); });
  expectSame([=, &wide](Index i) { return i % 2 != 0 ? wide : low; });
  double other = -1;
  expectSame([&](Index i) { return std::min(i % 2 != 0 ? wide : other, i % 3 != 0 ? other : wide); });
  expectSame([sum = wide + 1, &alias = other](Index i) mutable { return sum + alias * double(i); });
  expectSame([&](Index i) { return [=](auto j) { return double(j) + wide + tiny; }(i); });
  expectSame([&](Index i) { return walk(high, i % 20); });
  expectSame([&](Index i) {
    const auto self = [&](const auto& again, Index n) -> long {
      return n < 2 ? high : again(again, n - 1) + again(again, n - 2);
    };
    return self(self, i % 9);
  });

  const Steps& steps = current;
  const auto copies = [=](Index i) { return i * steps.first; };
  current.first = 50;
  expect(skel::map(copies, skel::indices(2))[1] == 1);

  std::array<int, 3000> large{};
  for (Index k = 0; k < large.size(); ++k) large[k] = int(k * k % 17);
  expectSame([large](Index i) { return large[i * 3]; });
  const long offset = std::rand() % 1 + 11;
  WITH_OFFSET(i * i);
  WITH_OFFSET(i + tiny);
  expect(std::string(SAYS(skel::map(twice, skel::indices(1)))) == "skel::map(twice, skel::indices(1))");
}

void instances() {
  expectSame(adder(1));
  expectSame(compose(adder(1), shifter<1>()));
  expectSame(compose(shifter<1>(), adder(1)));
  expectSame(compose(shifter<2>(), adder(1)));
  expectSame(genericFactory(1));
  expectSame(genericFactory(1.5));
  expectSame(packed(1, 2L, short(3)));
  expectSame(packedImplicitly());
  expectSame(packedImplicitly(char(1), 2L));
  expectSame(foldedRight(short(15), 2));
  expectSame(unnamed<int>()(1));
  expectSame(unnamed<int>()('c'));
  expectSame(unnamed<long>()(1));
  expectSame(branchy(2, 0.5, 3));
  expectSame(branchy(2, 0.5, 3.F));
  expectSame(sized<char>);
  expectSame(sized<int>);
  expectSame(withItself<std::plus>());
  expectSame(withItself<std::multiplies>());
  expectSame(stepper<Steps{1, 2}, &Steps::first>());
  expectSame(stepper<Steps{1, 2}, &Steps::second>());
  expectSame(stepper<Steps{1, 3}, &Steps::second>());
  expectSame(localType<char>());
  expectSame(localType<long>());
  expectSame(Overloaded{adder(3), [](const char*) { return 0L; }});
  const auto referred = adder(8);
  expectSame(std::cref(referred));
  expectSame(std::bind_front(std::minus<>{}, Index{5000}));
  expectSame(std::not_fn([](Index i) { return i % 3 == 0; }));
  Outer<int>{2}.run(1);
  Outer<int>{2}.run(0.5);
  Outer<float>{2}.run(1);
  Model(3).check();
  Amplifier().run();
}

}  // namespace

int main() {
  functions();
  captures();
  instances();
}
