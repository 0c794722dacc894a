// Random sequences of skeletons and container operations, with std::vector doing the same.
// usage: model [SEED [STEPS]]
// RUN: %skelc --build --target=cpu %s -o %t -- -O0
// RUN: env SKEL_DEVICES=cpu SKEL_THREADS=3 %t 9 1000
// RUN: for k in 1 2 3 4 5 6 7 8; do SKEL_DEVICES=sim:$k %t $k 500 || exit 1; done
// RUN: for k in 1 2 3 8; do SKEL_DEVICES=sim:$k SKEL_MEMORY_LIMIT=256K %t 1$k 500 || exit 1; done
// RUN: env SKEL_DEVICES=sim:2,cpu SKEL_MEMORY_LIMIT=256K %t 20 500
#include <skel/skel.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

using Index = std::size_t;
using Value = std::uint64_t;
using Values = std::vector<Value>;

namespace {

constexpr Index longest = 20000;
/// A device may need all of a captured container, so it must fit under a small SKEL_MEMORY_LIMIT.
constexpr Index longestCaptured = 32 * 1024 / sizeof(Value) - 1;

/// Composes two maps x -> odd * x + offset, each packed as {odd, offset}. Associative, but not commutative.
constexpr auto compose = [](Value first, Value second) -> Value {
  const auto factor = std::uint32_t(second >> 32) | 1;
  return Value((std::uint32_t(first >> 32) | 1) * factor) << 32 |
         (std::uint32_t(first) * factor + std::uint32_t(second));
};

Value mix(Value x, Value y) {
  const Value product = (x + 3 * y + 1) * 0x9e3779b97f4a7c15;
  return product ^ product >> 29;
}

Value fold(Value total, std::span<const Value> values) {
  for (const Value value : values) total = compose(total, value);
  return total;
}

Value seed = 1;
Index step = 0;
const char* actionName = "the start";

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "seed %zu, step %zu (%s): %s\n", Index(seed), step, actionName, what);
  std::_Exit(1);
}

// Random choices. No two stand in one argument list, whose order would depend on the compiler.

Value draw() {
  static Value count = 0;
  return mix(mix(seed, ++count), 0);
}
Index below(Index limit) { return (draw() >> 8) % limit; }
bool oneIn(Index chances) { return below(chances) == 0; }

/// Mostly short, for speed, and often next to a power of two, where the splits change.
Index drawLength() {
  switch (below(8)) {
    case 0: return below(4);
    case 1: return (Index{32} << below(10)) - 1 + step % 3;
    case 2: return below(longest + 1);
    case 3: return below(300);
    default: return below(3000);
  }
}

Values drawValues(Index count) {
  Values values(count);
  const Value salt = draw();
  for (Index i = 0; i < count; ++i) values[i] = mix(salt, i);
  return values;
}

// The containers, each with what it must hold.

template <class Container> struct Twin {
  Container real;
  Values model;
};
using VectorTwin = Twin<skel::Vector<Value>>;
using MatrixTwin = Twin<skel::Matrix<Value>>;

std::array<VectorTwin, 5> vectors;
std::array<MatrixTwin, 2> matrices;

VectorTwin& anyVector() { return vectors[below(vectors.size())]; }
MatrixTwin& anyMatrix() { return matrices[below(matrices.size())]; }
VectorTwin& vectorOtherThan(const VectorTwin& twin) {
  return vectors[(&twin - vectors.data() + 1 + below(vectors.size() - 1)) % vectors.size()];
}

void resize(VectorTwin& twin, Index size) {
  const Value value = oneIn(2) ? 0 : draw();
  twin.real.resize(size, value);
  twin.model.resize(size, value);
}

VectorTwin& capturableVector() {
  VectorTwin& twin = anyVector();
  if (twin.model.empty() || twin.model.size() > longestCaptured) resize(twin, 1 + below(longestCaptured));
  return twin;
}

/// A slice of a Vector or Matrix.
struct Part {
  decltype(skel::slice(vectors[0].real, 0, 0)) real;
  std::span<Value> model;

  [[nodiscard]] Values values() const { return {model.begin(), model.end()}; }
  void expect(const Values& values) const { std::copy(values.begin(), values.end(), model.begin()); }
};

template <class Container> Part partOf(Twin<Container>& twin, Index count) {
  const Index first = oneIn(3) ? 0 : below(twin.model.size() - count + 1);
  return {skel::slice(twin.real, first, count), std::span(twin.model).subspan(first, count)};
}

template <class Container> Part somePartOf(Twin<Container>& twin) {
  return partOf(twin, oneIn(2) ? twin.model.size() : below(twin.model.size() + 1));
}

Part anyPart() { return oneIn(6) ? somePartOf(anyMatrix()) : somePartOf(anyVector()); }

/// Grows only a container that is too short, so parts of at least `count` elements stay good.
Part roomIn(VectorTwin& twin, Index count) {
  if (twin.model.size() < count) resize(twin, count);
  return partOf(twin, count);
}

/// It may overlap any other part.
Part anyRoom(Index count) {
  MatrixTwin& matrix = anyMatrix();
  return oneIn(4) && matrix.model.size() >= count ? partOf(matrix, count) : roomIn(anyVector(), count);
}

// Checks. Each way of looking leaves the data in another place.

void checkByReducing(const Part& part) {
  const Value init = draw();
  require(skel::reduce(compose, part.real, init) == fold(init, part.model), "reduce differs");
}

template <class Container> void checkOnHost(const Container& real, const Values& model) {
  require(std::equal(real.begin(), real.end(), model.begin(), model.end()), "the elements differ");
}

template <class Container> void check(Twin<Container>& twin) {
  require(twin.real.size() == twin.model.size(), "the sizes differ");
  switch (below(3)) {
    case 0: return checkOnHost(twin.real, twin.model);
    case 1: return checkOnHost(Container(twin.real), twin.model);
    default: return checkByReducing(partOf(twin, twin.model.size()));
  }
}

void checkAny() { oneIn(4) ? check(anyMatrix()) : check(anyVector()); }

void replaceAnyVector(skel::Vector<Value>&& real, Values&& model) {
  VectorTwin& twin = anyVector();
  if (oneIn(2)) check(twin);
  twin = {std::move(real), std::move(model)};
}

// Skeletons.

void mapInto() {
  const Part in = anyPart();
  const Part out = anyRoom(in.model.size());
  const Value salt = draw();
  skel::map([salt](Value x) { return mix(x, salt); }, in.real, skel::into(out.real));
  Values want = in.values();
  for (Value& value : want) value = mix(value, salt);
  out.expect(want);
}

void zipWithHostRange() {
  const Part in = anyPart();
  Values host = drawValues(in.model.size());
  auto result = skel::zipWith(mix, in.real, host);
  // The call has read the range, so it may change at once.
  for (Index i = 0; i < host.size(); ++i) host[i] = mix(in.model[i], host[i]);
  replaceAnyVector(std::move(result), std::move(host));
}

void reducePart() { checkByReducing(anyPart()); }

void scanInto() {
  const Part in = anyPart();
  const Part out = anyRoom(in.model.size());
  skel::scan(compose, in.real, skel::into(out.real));
  Values want = in.values();
  for (Index i = 1; i < want.size(); ++i) want[i] = compose(want[i - 1], want[i]);
  out.expect(want);
}

void exclusiveScanToHost() {
  const Part in = anyPart();
  Value total = draw();
  Values host(in.model.size());
  skel::exclusiveScan(compose, in.real, total, skel::into(host));
  for (Index i = 0; i < host.size(); ++i) {
    require(host[i] == total, "a prefix differs");
    total = compose(total, in.model[i]);
  }
}

void filterPart() {
  const Part in = anyPart();
  const auto passes = [eighths = below(9)](Value x) { return mix(x, 0) % 8 < eighths; };
  auto kept = skel::filter(passes, in.real);
  Values want;
  for (const Value value : in.model) {
    if (passes(value)) want.push_back(value);
  }
  replaceAnyVector(std::move(kept), std::move(want));
}

void filterTwo() {
  const Part left = anyPart();
  const Part right = anyRoom(left.model.size());
  const auto passes = [eighths = below(9)](Value x, Value y) { return mix(x, y) % 8 < eighths; };
  auto kept = skel::filter(passes, left.real, right.real);
  std::array<Values, 2> want;
  for (Index i = 0; i < left.model.size(); ++i) {
    if (passes(left.model[i], right.model[i]))
      want[0].push_back(left.model[i]), want[1].push_back(right.model[i]);
  }
  replaceAnyVector(std::move(std::get<0>(kept)), std::move(want[0]));
  replaceAnyVector(std::move(std::get<1>(kept)), std::move(want[1]));
}

void sortInto() {
  const Part in = anyPart();
  const Part out = anyRoom(in.model.size());
  const Value mask = oneIn(2) ? ~Value{0} : draw() & draw() & draw();
  const auto key = [mask](Value x) { return x & mask; };
  const auto less = [key](Value a, Value b) { return key(a) < key(b); };
  oneIn(2) ? skel::sort(less, in.real, skel::into(out.real))
           : skel::sortBy(key, in.real, skel::into(out.real));
  Values want = in.values();
  std::stable_sort(want.begin(), want.end(), less);
  out.expect(want);
}

/// Fills leave equal keys, whose values show whether the sort is stable.
void sortPairs() {
  const Part keys = anyPart();
  const Part values = anyRoom(keys.model.size());
  std::vector<std::pair<Value, Value>> pairs;
  for (Index i = 0; i < keys.model.size(); ++i) pairs.emplace_back(keys.model[i], values.model[i]);
  std::stable_sort(pairs.begin(), pairs.end(), [](auto a, auto b) { return a.first > b.first; });
  Values wantKeys;
  Values wantValues;
  for (const auto& [key, value] : pairs) wantKeys.push_back(key), wantValues.push_back(value);
  auto sorted = oneIn(2) ? skel::sortByKey(std::greater<>{}, keys.real, values.real)
                         : skel::sortByKey([](Value a, Value b) { return a > b; }, keys.real, values.real);
  replaceAnyVector(std::move(sorted.first), std::move(wantKeys));
  replaceAnyVector(std::move(sorted.second), std::move(wantValues));
}

/// Values in runs of equal keys.
struct Runs {
  Part values;
  Values keys;
  /// Where each run starts, and where the last ends.
  Values offsets;
  Values prefixes;
};

/// The keys are the part's own values, of which fills leave runs, or runs of any one length.
Runs runsIn(const Part& part) {
  Runs runs{part, part.values(), {}, part.values()};
  auto& [values, keys, offsets, prefixes] = runs;
  const Index length = oneIn(3) ? 0 : 1 + drawLength();
  for (Index i = 0; i < keys.size(); ++i) {
    if (length != 0) keys[i] = i / length;
    if (i == 0 || keys[i] != keys[i - 1]) {
      offsets.push_back(i);
    } else {
      prefixes[i] = compose(prefixes[i - 1], prefixes[i]);
    }
  }
  offsets.push_back(keys.size());
  return runs;
}

void scanRuns() {
  const auto [in, keys, offsets, prefixes] = runsIn(anyPart());
  const Part out = anyRoom(keys.size());
  if (oneIn(2)) {
    skel::scanByKey(compose, keys, in.real, skel::into(out.real));
    return out.expect(prefixes);
  }
  const Value init = draw();
  skel::exclusiveScanByKey(compose, keys, in.real, init, skel::into(out.real));
  for (Index i = 0; i < keys.size(); ++i)
    out.model[i] = i == 0 || keys[i] != keys[i - 1] ? init : compose(init, prefixes[i - 1]);
}

void reduceRuns() {
  const auto [in, keys, offsets, prefixes] = runsIn(anyPart());
  Values firstKeys;
  Values totals;
  for (Index run = 0; run + 1 < offsets.size(); ++run) {
    firstKeys.push_back(keys[offsets[run]]);
    totals.push_back(prefixes[offsets[run + 1] - 1]);
  }
  auto reduced = skel::reduceByKey(compose, keys, in.real);
  replaceAnyVector(std::move(reduced.first), std::move(firstKeys));
  replaceAnyVector(std::move(reduced.second), std::move(totals));
}

void reduceBetweenOffsets() {
  auto [in, keys, offsets, prefixes] = runsIn(anyPart());
  const Value init = draw();
  if (oneIn(2)) offsets.push_back(keys.size());
  Values totals;
  for (Index s = 0; s + 1 < offsets.size(); ++s)
    totals.push_back(offsets[s] == offsets[s + 1] ? init : compose(init, prefixes[offsets[s + 1] - 1]));
  replaceAnyVector(skel::reduceSegments(compose, in.real, offsets, init), std::move(totals));
}

void updateTwo() {
  VectorTwin& twin = anyVector();
  const Part left = somePartOf(twin);
  const Part right = roomIn(vectorOtherThan(twin), left.model.size());
  const auto update = [](Value& x, Value& y) {
    x = mix(x, y);
    if (x % 2 == 0) y += x;
  };
  skel::forEach(update, left.real, right.real);
  for (Index i = 0; i < left.model.size(); ++i) update(left.model[i], right.model[i]);
}

void updateOwnElements() {
  VectorTwin& twin = capturableVector();
  auto& own = twin.real;
  const Index count = below(own.size() + 1);
  skel::forEach([&own](Index i) { own[i] = mix(own[i], i); }, skel::indices(count));
  for (Index i = 0; i < count; ++i) twin.model[i] = mix(twin.model[i], i);
}

void scatter() {
  VectorTwin& twin = capturableVector();
  auto& target = twin.real;
  const Index count = below(target.size() + 1);
  const Part in = roomIn(vectorOtherThan(twin), count);
  const Index last = target.size() + below(target.size());
  skel::forEach([&target, last](Index i, Value x) { target[(last - i) % target.size()] = x; },
                skel::indices(count), in.real);
  for (Index i = 0; i < count; ++i) twin.model[(last - i) % target.size()] = in.model[i];
}

void accumulate() {
  VectorTwin& twin = capturableVector();
  auto& bins = twin.real;
  const Part in = somePartOf(vectorOtherThan(twin));
  skel::forEach([&bins](Value x) { bins[x % bins.size()] += x; }, in.real);
  for (const Value x : in.model) twin.model[x % bins.size()] += x;
}

void gather() {
  const VectorTwin& twin = capturableVector();
  const auto& table = twin.real;
  const Part in = anyPart();
  // The table may also be the output, but must not grow to be that.
  const bool fits = in.model.size() <= table.size();
  const Part out = fits ? anyRoom(in.model.size()) : roomIn(vectorOtherThan(twin), in.model.size());
  skel::map([&table](Value x) { return mix(x, table[x % table.size()]); }, in.real, skel::into(out.real));
  Values want = in.values();
  for (Value& x : want) x = mix(x, twin.model[x % table.size()]);
  out.expect(want);
}

/// Runs over part of one container, and reads around a shifted part of another.
void loopOverRange() {
  VectorTwin& twin = capturableVector();
  VectorTwin& source = vectorOtherThan(twin);
  const Index reach = below(oneIn(4) ? 700 : 3);
  const Index first = below(twin.model.size());
  const auto part = skel::range(first, first + below(twin.model.size() - first + 1));
  resize(source, twin.model.size() + 2 * reach);
  const auto body = [reach](auto& to, const auto& from, Index i) {
    return to[i] = mix(from[i], from[i + 2 * reach]);
  };
  Value sum = 0;
  auto& target = twin.real;
  const auto& input = source.real;
  skel::forEach([&](Index i) { sum += body(target, input, i); }, skel::indices(part));
  for (const Index i : skel::map([](Index i) { return i; }, skel::indices(part)))
    sum -= body(twin.model, source.model, i);
  require(sum == 0, "the sum differs");
}

void updatePairsInPlace() {
  VectorTwin& twin = capturableVector();
  auto& own = twin.real;
  const Index stride = 2 + below(5);
  skel::forEach([&](Index i) { own[stride * i] = mix(own[stride * i], own[stride * i + 1]); },
                skel::indices(own.size() / stride));
  for (Index i = 0; i + stride <= own.size(); i += stride)
    twin.model[i] = mix(twin.model[i], twin.model[i + 1]);
}

/// Its subscripts stay in a container of their own from call to call, and sometimes change.
void accumulateThroughSubscripts() {
  static skel::Vector<std::uint16_t> places(1500, 0);
  static std::vector<std::uint16_t> model(places.size());
  constexpr Index reach = 3100;
  if (oneIn(3)) {
    const auto place = [band = 1 + below(100)](Index i) {
      return std::uint16_t(2 * i + mix(i, band) % band);
    };
    skel::map(place, skel::indices(places.size()), skel::into(places));
    for (Index i = 0; i < model.size(); ++i) model[i] = place(i);
  }
  if (const Index index = below(model.size()); oneIn(3)) places.set(index, model[index] = below(reach));
  VectorTwin& twin = anyVector();
  resize(twin, reach);
  auto& bins = twin.real;
  skel::forEach([&bins](Index i) { bins[places[i]] += i; }, skel::indices(places.size()));
  for (Index i = 0; i < model.size(); ++i) twin.model[model[i]] += i;
}

Index wrapped(std::ptrdiff_t index, std::ptrdiff_t size) { return (index % size + size) % size; }

void overlapLine() {
  const Part in = anyPart();
  const auto size = std::ptrdiff_t(in.model.size());
  const Part out = anyRoom(size);
  const auto radius = std::ptrdiff_t(below(oneIn(4) ? 400 : 4));
  const Value padding = draw();
  const auto f = [radius](skel::Window<Value> w) {
    return mix(mix(w(-radius), w(0)), w(radius) + w.index());
  };
  enum { pad, nearest, wrap, edges };
  const Index edge = below(edges);
  if (edge == pad) skel::mapOverlap(f, radius, skel::pad(padding), in.real, skel::into(out.real));
  if (edge == nearest) skel::mapOverlap(f, radius, skel::nearest, in.real, skel::into(out.real));
  if (edge == wrap) skel::mapOverlap(f, radius, skel::wrap, in.real, skel::into(out.real));

  const auto at = [&](std::ptrdiff_t i) {
    if (i >= 0 && i < size) return in.model[i];
    if (edge == pad) return padding;
    return in.model[edge == wrap ? wrapped(i, size) : i < 0 ? 0 : size - 1];
  };
  Values want(size);
  for (std::ptrdiff_t i = 0; i < size; ++i) want[i] = mix(mix(at(i - radius), at(i)), at(i + radius) + i);
  out.expect(want);
}

void overlapGridInPlace() {
  MatrixTwin& twin = anyMatrix();
  const auto rows = std::ptrdiff_t(twin.real.rows());
  const auto cols = std::ptrdiff_t(twin.real.cols());
  skel::mapOverlap([](skel::Window2<Value> w) { return mix(w(-1, 2), w(1, -2)); }, skel::Index2{1, 2},
                   skel::wrap, twin.real, skel::into(twin.real));
  const Values old = twin.model;
  for (std::ptrdiff_t r = 0; r < rows; ++r) {
    const Value* const above = old.data() + wrapped(r - 1, rows) * cols;
    const Value* const beneath = old.data() + wrapped(r + 1, rows) * cols;
    for (std::ptrdiff_t c = 0; c < cols; ++c)
      twin.model[r * cols + c] = mix(above[wrapped(c + 2, cols)], beneath[wrapped(c - 2, cols)]);
  }
}

void reduceAxis() {
  const MatrixTwin& twin = anyMatrix();
  if (twin.model.empty()) return;
  const Index cols = twin.real.cols();
  const bool alongRows = oneIn(2);
  Values want(alongRows ? twin.real.rows() : cols);
  for (Index r = 0; r < twin.real.rows(); ++r) {
    for (Index c = 0; c < cols; ++c) {
      Value& total = want[alongRows ? r : c];
      const Value value = twin.model[r * cols + c];
      total = (alongRows ? c : r) == 0 ? value : compose(total, value);
    }
  }
  replaceAnyVector(alongRows ? skel::reduceRows(compose, twin.real) : skel::reduceCols(compose, twin.real),
                   std::move(want));
}

void pairRows() {
  const MatrixTwin& left = anyMatrix();
  if (left.model.empty()) return;
  const Index depth = left.real.cols();
  const Index rightRows = 1 + below(std::min(longest / left.model.size(), longestCaptured / depth));
  const Values right = drawValues(rightRows * depth);
  Values want(left.real.rows() * rightRows);
  const Part out = anyRoom(want.size());
  skel::allPairs(mix, compose, left.real, skel::Matrix<Value>(rightRows, depth, right), skel::into(out.real));
  for (Index cell = 0; cell < want.size(); ++cell) {
    const Value* const a = &left.model[cell / rightRows * depth];
    const Value* const b = &right[cell % rightRows * depth];
    want[cell] = mix(a[0], b[0]);
    for (Index k = 1; k < depth; ++k) want[cell] = compose(want[cell], mix(a[k], b[k]));
  }
  out.expect(want);
}

Value scramble(Value x) { return mix(x, 7); }

/// One pass where `x` and `y` are two containers.
Value updateAndFold(skel::Vector<Value>& x, const skel::Vector<Value>& y, Value init) {
  skel::zipWith(mix, x, skel::map(scramble, y), skel::into(x));
  return skel::reduce(compose, x, init);
}

void fusedChain() {
  VectorTwin& x = anyVector();
  VectorTwin& y = anyVector();
  resize(x, y.model.size());
  const Value init = draw();
  const Index passes = skel::stats().passes;
  const Value total = updateAndFold(x.real, y.real, init);
  require(&x == &y || skel::stats().passes <= passes + 1, "the chain was not fused");
  for (Index i = 0; i < x.model.size(); ++i) x.model[i] = mix(x.model[i], scramble(y.model[i]));
  require(total == fold(init, x.model), "the total differs");
}

// What the host does to containers.

void editOnHost() {
  VectorTwin& twin = anyVector();
  const Value value = draw();
  if (oneIn(3) && twin.model.size() < longest) {
    twin.real.push_back(value);
    twin.model.push_back(value);
  } else if (!twin.model.empty()) {
    const Index index = below(twin.model.size());
    twin.real[index] += value;
    twin.model[index] += value;
  }
}

void getAndSet() {
  VectorTwin& twin = anyVector();
  // Hundreds of scattered elements change how the runtime tracks them.
  for (Index left = oneIn(100) ? 600 : 3; left != 0 && !twin.model.empty(); --left) {
    const Index index = below(twin.model.size());
    if (oneIn(2)) twin.real.set(index, twin.model[index] = draw());
    require(twin.real.get(index) == twin.model[index], "get differs");
  }
}

template <class Container> void copyMoveOrSwap(Twin<Container>& from, Twin<Container>& to) {
  switch (below(4)) {
    case 0: to = from; break;
    case 1: to = Twin<Container>(from); break;
    case 2: to = std::exchange(from, {}); break;
    default: swap(from.real, to.real), swap(from.model, to.model);
  }
}

void exchange() {
  if (oneIn(5)) {
    MatrixTwin& from = anyMatrix();
    return copyMoveOrSwap(from, anyMatrix());
  }
  VectorTwin& from = anyVector();
  copyMoveOrSwap(from, anyVector());
}

void resizeOrReserve() {
  VectorTwin& twin = anyVector();
  oneIn(5) ? twin.real.reserve(drawLength()) : resize(twin, drawLength());
}

template <class Container> void fill(Twin<Container>& twin) {
  const Value value = oneIn(2) ? 0 : draw();
  twin.real.fill(value);
  twin.model.assign(twin.model.size(), value);
}

void fillAny() { oneIn(4) ? fill(anyMatrix()) : fill(anyVector()); }

void assignVector() {
  VectorTwin& twin = anyVector();
  const Index size = drawLength();
  if (oneIn(4)) {
    const Value value = draw();
    twin.real.assign(size, value);
    twin.model.assign(size, value);
  } else {
    twin.model = drawValues(size);
    twin.real.assign(twin.model.begin(), twin.model.end());
  }
}

void assignMatrix() {
  const Index cols = 1 + below(oneIn(2) ? 8 : 600);
  const Index rows = drawLength() / cols;
  MatrixTwin& twin = anyMatrix();
  twin.model = drawValues(rows * cols);
  twin.real = skel::Matrix<Value>(rows, cols, twin.model);
}

void distribute() {
  const std::array choices{skel::block(), skel::single(below(8)), skel::copy(), skel::overlap(below(300))};
  const auto choice = choices[below(choices.size())];
  oneIn(4) ? anyMatrix().real.setDistribution(choice) : anyVector().real.setDistribution(choice);
}

struct Action {
  const char* name;
  void (*perform)();
};

#define ACTION(name) \
  Action { #name, name }
constexpr std::array actions{ACTION(mapInto),
                             ACTION(zipWithHostRange),
                             ACTION(reducePart),
                             ACTION(scanInto),
                             ACTION(exclusiveScanToHost),
                             ACTION(filterPart),
                             ACTION(filterTwo),
                             ACTION(sortInto),
                             ACTION(sortPairs),
                             ACTION(scanRuns),
                             ACTION(reduceRuns),
                             ACTION(reduceBetweenOffsets),
                             ACTION(updateTwo),
                             ACTION(updateOwnElements),
                             ACTION(scatter),
                             ACTION(accumulate),
                             ACTION(gather),
                             ACTION(loopOverRange),
                             ACTION(updatePairsInPlace),
                             ACTION(accumulateThroughSubscripts),
                             ACTION(overlapLine),
                             ACTION(overlapGridInPlace),
                             ACTION(reduceAxis),
                             ACTION(pairRows),
                             ACTION(fusedChain),
                             ACTION(editOnHost),
                             ACTION(getAndSet),
                             ACTION(exchange),
                             ACTION(resizeOrReserve),
                             ACTION(fillAny),
                             ACTION(assignVector),
                             ACTION(assignMatrix),
                             ACTION(distribute),
                             ACTION(checkAny)};

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) seed = std::strtoull(argv[1], nullptr, 10);
  const Index steps = argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 5000;
  try {
    for (; step < steps; ++step) {
      const Action& action = actions[below(actions.size())];
      actionName = action.name;
      action.perform();
      if (oneIn(4)) checkAny();
    }
    actionName = "the end";
    for (const VectorTwin& twin : vectors) checkOnHost(twin.real, twin.model);
    for (const MatrixTwin& twin : matrices) checkOnHost(twin.real, twin.model);
  } catch (const skel::Error& error) {
    require(false, error.what());
  }
}
