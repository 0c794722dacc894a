// The sequential tree on types that a Body never has: no default constructor and no assignment.
#include "definition.hpp"

#include <skel/detail/contract/tree.hpp>

#include <gtest/gtest.h>

#include <cstdint>

namespace skel::test {
namespace {

/// A run of positions, and a hash of how it was grouped. The sizes cover each leaf size and the heap.
template <std::size_t Align> struct alignas(Align) Span {
  Span(std::uint32_t from, std::uint32_t to, std::uint32_t hash) : begin(from), end(to), grouping(hash) {}
  bool operator==(const Span&) const = default;
  void operator&() const = delete;

  const std::uint32_t begin;
  const std::uint32_t end;
  const std::uint32_t grouping;
};

template <class T> class Tree : public testing::Test {
 protected:
  static constexpr std::size_t longest = 150;

  static T term(std::size_t i) { return T(i + 1, i + 2, 1); }
  static T join(const T& left, const T& right) {
    EXPECT_EQ(left.end, right.begin);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(std::addressof(left)) % alignof(T), 0U);
    return T(left.begin, right.end, (left.grouping ^ left.grouping >> 7U) * 1000003 + right.grouping * 31);
  }

  static Definition<T> definition(std::size_t count, const std::optional<T>& init) {
    std::vector<T> terms;
    terms.reserve(count);
    for (std::size_t i = 0; i < count; ++i) terms.push_back(term(i));
    return {std::move(terms), init, join};
  }

  template <bool Inclusive> static void checkScans(const std::optional<T>& init) {
    for (std::size_t count = 1; count <= longest; ++count) {
      std::size_t terms = 0;
      std::vector<T> results;
      detail::treeScan<Inclusive, T>(
          count, init ? std::addressof(*init) : nullptr,
          [&](std::size_t i) {
            EXPECT_EQ(i, terms++);
            return term(i);
          },
          join,
          [&](std::size_t i, const T& result) {
            EXPECT_EQ(i + 1, terms);
            results.push_back(result);
          });
      EXPECT_TRUE(results == definition(count, init).scan(Inclusive)) << count;
    }
  }
};

using Spans = testing::Types<Span<4>, Span<64>, Span<512>>;
TYPED_TEST_SUITE(Tree, Spans);

TYPED_TEST(Tree, ReducesAsDefined) {
  for (std::size_t count = 1; count <= TestFixture::longest; ++count) {
    std::size_t terms = 0;
    const auto term = [&](std::size_t i) {
      EXPECT_EQ(i, terms++);
      return TestFixture::term(i);
    };
    const auto total = detail::treeReduce<TypeParam>(count, term, TestFixture::join);
    EXPECT_TRUE(total == TestFixture::definition(count, std::nullopt).reduce()) << count;
  }
}

TYPED_TEST(Tree, ScansAsDefined) {
  const TypeParam init(0, 1, 5);
  TestFixture::template checkScans<true>(std::nullopt);
  TestFixture::template checkScans<true>(init);
  TestFixture::template checkScans<false>(init);
}

TEST(Definition, GroupsAsDocumented) {
  const auto join = [](const std::string& left, const std::string& right) {
    return '(' + left + right + ')';
  };
  const Definition<std::string> seven({"a", "b", "c", "d", "e", "f", "g"}, "0", join);
  EXPECT_EQ(seven.reduce(), "(0(((ab)(cd))((ef)g)))");
  EXPECT_EQ(seven.scan(false)[6], "((0((ab)(cd)))(ef))");
  EXPECT_EQ(seven.scan(true)[3], "(((0(ab))c)d)");
}

}  // namespace
}  // namespace skel::test
