// Calls stand in GoogleTest's bodies and in the arguments of its macros.
// RUN: %skelc --build --target=cpu %s -o %t -- -O0 -lgtest -lgtest_main && env SKEL_DEVICES=sim:2 %t
#include <skel/skel.hpp>

#include <gtest/gtest.h>

#include <functional>

template <class T> class Typed : public testing::Test {
 protected:
  T factor_ = 3;
};
using Numbers = testing::Types<int, double>;
TYPED_TEST_SUITE(Typed, Numbers);

TYPED_TEST(Typed, ReadsTheFixture) {
  const skel::Vector<TypeParam> v(1000, 2);
  EXPECT_EQ(skel::mapReduce([&](auto x) { return x * this->factor_; }, std::plus<>{}, v), 6000);
}

TEST(Plain, Throws) { EXPECT_THROW(skel::reduce(std::plus<>{}, skel::Vector<int>()), skel::Error); }
