#include "support/inline_vector.hpp"

#include <gtest/gtest.h>

namespace skel::detail {
namespace {

TEST(InlineVector, OwnsEachElementOnceInPlaceAndOnTheHeap) {
  using Owners = InlineVector<std::shared_ptr<long>, 2>;
  for (long size = 1; size <= 6; ++size) {
    const auto shared = std::make_shared<long>(size);
    {
      Owners first;
      for (long k = 0; k < size; ++k) first.push_back(shared);
      Owners copy = first;
      Owners moved = std::move(first);
      EXPECT_EQ(shared.use_count(), 1 + 2 * size);
      copy.insert(copy.begin(), nullptr);
      EXPECT_EQ(copy[0], nullptr);
      copy.erase(copy.begin(), copy.begin() + 2);
      moved = copy;
      EXPECT_EQ(std::ranges::count(moved, shared), size - 1);
      EXPECT_EQ(shared.use_count(), 1 + 2 * (size - 1));
    }
    EXPECT_EQ(shared.use_count(), 1);
  }
}

}  // namespace
}  // namespace skel::detail
