// Vector on the host, beside std::vector.
#include <skel/vector.hpp>

#include <gtest/gtest.h>

#include <array>
#include <iterator>
#include <list>
#include <sstream>

namespace skel {
namespace {

template <class T> std::vector<T> contents(const Vector<T>& vector) { return {vector.begin(), vector.end()}; }

static_assert(sizeof(Vector<int>) == sizeof(detail::Storage));
static_assert(std::is_nothrow_move_constructible_v<Vector<int>> &&
              std::is_nothrow_move_assignable_v<Vector<int>>);
static_assert(!std::is_convertible_v<std::vector<int>, Vector<int>> &&
              !std::is_convertible_v<int, Vector<int>>);
static_assert(std::is_same_v<decltype(Vector<bool>().data()), bool*>);
static_assert(std::is_same_v<decltype(Vector(3, 1.5)), Vector<double>>);
static_assert(std::is_same_v<decltype(Vector{1, 2}), Vector<int>>);
static_assert(std::is_same_v<decltype(Vector(std::vector<long>())), Vector<long>>);
static_assert(
    std::is_same_v<decltype(Vector(std::list<char>().begin(), std::list<char>().end())), Vector<char>>);
static_assert(detail::holdsPointer<std::pair<int, std::array<char*, 2>>>());
static_assert(!detail::holdsPointer<std::tuple<int, std::array<char, 2>>>());

TEST(Vector, ConstructsAsStdVectorDoes) {
  EXPECT_EQ(contents(Vector<float>(4, 0)), std::vector<float>(4, 0));
  EXPECT_EQ(contents(Vector<int>(5, 1)), std::vector<int>(5, 1));
  EXPECT_EQ(contents(Vector<int>{5, 1}), (std::vector<int>{5, 1}));
  EXPECT_EQ(contents(Vector<double>(3)), std::vector<double>(3));
  const std::list<int> list{1, 2, 3};
  EXPECT_EQ(contents(Vector<long>(list.begin(), list.end())), (std::vector<long>{1, 2, 3}));
  std::istringstream text("4 5");
  EXPECT_EQ(Vector<int>(std::istream_iterator<int>(text), {}), (Vector<int>{4, 5}));
  const std::vector<bool> bits{true, false};
  EXPECT_EQ(Vector<bool>(bits.begin(), bits.end()), (Vector<bool>{true, false}));
}

TEST(Vector, ConstructsFromAnyContiguousRange) {
  const int array[] = {1, 2, 3};
  const Vector<int> expected{1, 2, 3};
  EXPECT_EQ(Vector<int>(array), expected);
  EXPECT_EQ(Vector<int>(std::span(array)), expected);
  EXPECT_EQ(Vector<int>(std::array{1, 2, 3}), expected);
  EXPECT_EQ(Vector<double>(expected), (Vector<double>{1, 2, 3}));
  EXPECT_TRUE(Vector<int>(std::vector<int>()).empty());
}

TEST(Vector, EditsAsStdVectorDoes) {
  const auto edit = [](auto vector) {
    vector.resize(3);
    vector.resize(5, 8);
    for (int i = 0; i < 100; ++i) vector.push_back(vector[i] + i);
    vector.resize(1000, vector.back());
    vector.resize(990);
    vector.front() = vector.at(50);
    auto other = vector;
    other.assign(2, other[4]);
    vector.push_back(other.back());
    other = {6, 7};
    other.swap(vector);
    vector.clear();
    vector = std::move(other);
    return std::vector<int>(vector.begin(), vector.end());
  };
  EXPECT_EQ(edit(Vector<int>()), edit(std::vector<int>()));
}

TEST(Vector, InsertsAndErasesAsStdVectorDoes) {
  const auto edit = [](auto vector) {
    const std::list<int> more{7, 8, 9};
    *vector.insert(vector.end(), 1) += 10;
    vector.insert(vector.begin(), 40, vector.back());
    *vector.insert(vector.begin() + 3, more.begin(), more.end()) += 20;
    vector.insert(vector.cend() - 1, {4, 5});
    vector.insert(vector.begin(), 0, 6);
    vector.emplace(vector.begin() + 1, vector[4]);
    vector.emplace_back() += 2;
    vector.emplace_back(3);
    *vector.erase(vector.begin() + 8, vector.begin() + 30) += 30;
    vector.erase(vector.begin());
    vector.erase(vector.end(), vector.end());
    vector.pop_back();
    *vector.rbegin() += vector.crend()[-2];
    vector.shrink_to_fit();
    EXPECT_EQ(vector.capacity(), vector.size());
    std::vector<int> backwards(vector.rbegin(), vector.rend());
    const auto next = vector.erase(vector.begin(), vector.end());
    EXPECT_EQ(next, vector.end());
    return backwards;
  };
  EXPECT_EQ(edit(Vector<int>()), edit(std::vector<int>()));
}

TEST(Vector, RefusesToEditBeyondItsEnds) {
  Vector<int> vector{1, 2};
  EXPECT_THROW(vector.erase(vector.end(), vector.begin()), std::out_of_range);
  EXPECT_THROW(vector.insert(vector.begin(), ~std::size_t{0}, 3), Error);
  EXPECT_EQ(contents(vector), (std::vector{1, 2}));
  EXPECT_THROW(Vector<int>().pop_back(), std::out_of_range);
}

TEST(Vector, ReserveKeepsPointersGood) {
  Vector<int> vector(2, 1);
  vector.reserve(100);
  const int* const data = vector.data();
  vector.resize(50);
  while (vector.size() < 100) vector.push_back(2);
  EXPECT_EQ(vector.data(), data);
}

TEST(Vector, ComparesElementsNotBytes) {
  EXPECT_EQ(Vector<double>(2, 0.0), Vector<double>(2, -0.0));
  EXPECT_NE(Vector<int>(2, 1), Vector<int>(3, 1));
  EXPECT_NE((Vector<int>{1, 2}), (Vector<int>{1, 3}));
}

TEST(Vector, ChecksIndices) {
  Vector<int> vector(3);
  EXPECT_THROW(vector.at(3), std::out_of_range);
  EXPECT_THROW(static_cast<void>(vector.get(3)), std::out_of_range);
  EXPECT_THROW(vector.set(3, 0), std::out_of_range);
}

TEST(Vector, RefusesSizesThatOverflowAndKeepsItsElements) {
  Vector<double> vector{1, 2};
  EXPECT_THROW(Vector<double>(SIZE_MAX / 8 + 2), Error);
  EXPECT_THROW(vector.resize(SIZE_MAX), Error);
  EXPECT_THROW(vector.reserve(SIZE_MAX / 4), Error);
  EXPECT_THROW(vector.assign(SIZE_MAX, 0), Error);
  EXPECT_EQ(vector, (Vector<double>{1, 2}));
}

TEST(Vector, HoldsUnassignableOveralignedElementsWithNoDefault) {
  struct alignas(512) Odd {
    explicit Odd(int value) : value(value) {}
    const int value;
  };
  Vector<Odd> vector(3, Odd(1));
  vector.push_back(Odd(2));
  vector.set(0, Odd(3));
  const Vector<Odd> copy = vector;
  vector.fill(Odd(4));
  EXPECT_EQ(copy.get(0).value * 100 + copy[1].value * 10 + copy.back().value, 312);
  EXPECT_EQ(vector[3].value, 4);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(copy.data()) % 512, 0U);

  const Vector<std::tuple<char, double>> tuples(5000, {'a', 2.5});
  EXPECT_EQ(tuples.back(), std::tuple('a', 2.5));
}

TEST(Vector, TakesNoMemoryUntilItIsRead) {
  Vector<int> vector(std::size_t{1} << 50, 7);
  const Vector<int> copy = vector;
  vector.fill(8);
  EXPECT_EQ(copy.get(std::size_t{1} << 49), 7);
  EXPECT_EQ(vector.get(1), 8);
  EXPECT_EQ(detail::storageOf(copy).data_, nullptr);
}

TEST(Vector, StartsWithTheHostPointerAndTheSize) {
  Vector<int> vector(3, 1);
  const std::array<std::uintptr_t, 2> expected{reinterpret_cast<std::uintptr_t>(vector.data()), 3};
  EXPECT_EQ(std::memcmp(static_cast<void*>(&vector), expected.data(), sizeof expected), 0);
}

}  // namespace
}  // namespace skel
