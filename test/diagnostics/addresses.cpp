// What depends on where an object lies, or reads bytes that a launch does not carry, is refused.
// RUN: not %skelc %s -o %t.cu 2>&1 | FileCheck %s --implicit-check-not=error:
// clang-format off
#include <skel/skel.hpp>

#include <array>
#include <bit>
#include <numeric>
#include <vector>

using Index = std::size_t;

struct Base { int head[4]; };
struct Derived : Base { int tail[50]; };
struct First { long first; };
template <class Whole> struct Second { long second; const Whole& whole() const { return static_cast<const Whole&>(*this); } };
struct Both : First, Second<Both> { int table[9]; };

// CHECK-DAG: addresses.cpp:[[@LINE+1]]:{{.*}} error: not supported: arithmetic on an address that may lead out of the captured variable 'word'
int byteSum(const char* bytes, Index k) { return k < 2 ? bytes[k] : byteSum(bytes, k / 2) * byteSum(bytes + k / 2, k / 2); }

void refused(skel::Vector<long>& v, const skel::Vector<long>& w, const skel::Matrix<int>& m, const Base& base,
             const Second<Both>& second, std::vector<const long*>& pointers, const long& word, std::uintptr_t address) {
  const auto all = skel::indices(v.size());
  // CHECK-DAG: addresses.cpp:[[@LINE+1]]:{{.*}} error: not supported: comparing the addresses
  skel::forEach([&](long& x) { x = &x - w.data() + w[0]; }, v);
  // CHECK-DAG: addresses.cpp:[[@LINE+1]]:{{.*}} error: not supported: comparing the addresses
  skel::forEach([&](long& x) { x = &x == w.data(); }, v);
  // CHECK-DAG: addresses.cpp:[[@LINE+1]]:{{.*}} error: not supported: comparing the addresses
  skel::map([&](Index i) { return &(i % 2 != 0 ? v : w)[i] == &(i % 3 != 0 ? v : w)[i]; }, all);
  // CHECK-DAG: addresses.cpp:[[@LINE+1]]:{{.*}} error: not supported: comparing the addresses
  skel::allPairs([](auto a, auto b) { return a.data() == b.data(); }, m, m);
  // CHECK-DAG: addresses.cpp:[[@LINE+1]]:{{.*}} error: not supported: using the address of an element or a captured object as a number
  skel::map([=](const long& x) { return (reinterpret_cast<std::uintptr_t>(&x) - address) / 8; }, v);
  // CHECK-DAG: addresses.cpp:[[@LINE+1]]:{{.*}} error: not supported: using the address of an element or a captured object as a number
  skel::map([&](Index i) { return reinterpret_cast<std::uintptr_t>(&w[i]) % 64; }, all);
  // CHECK-DAG: addresses.cpp:[[@LINE+1]]:{{.*}} error: this stores an address that is only good on the device
  skel::forEach([&](Index i) { pointers[i] = &w[i]; }, all);
  // CHECK-DAG: addresses.cpp:[[@LINE+1]]:{{.*}} error: this reads beyond the captured variable 'base'
  skel::map([&](Index i) { const int* tail = static_cast<const Derived&>(base).tail; return std::accumulate(tail, tail + i, 0); }, all);
  // CHECK-DAG: addresses.cpp:[[@LINE+1]]:{{.*}} error: this reads beyond the captured variable 'base'
  skel::map([&](Index i) { return static_cast<const Derived&>(base).tail[i - 1]; }, all);
  // CHECK-DAG: addresses.cpp:[[@LINE+1]]:{{.*}} error: this reads beyond the captured variable 'second'
  skel::map([&](Index i) { return second.whole().table[8 - i]; }, all);
  // CHECK-DAG: addresses.cpp:[[@LINE+1]]:{{.*}} error: this reads beyond the captured variable 'base'
  skel::map([&](Index i) { return (&base)[i / 4].head[i % 4]; }, all);
  // CHECK-DAG: addresses.cpp:[[@LINE+1]]:{{.*}} error: not supported: using the address of an element or a captured object as a number
  skel::map([&](Index i) { return std::bit_cast<std::array<unsigned, 2>>(&w[i])[i % 2] + 1; }, all);
  skel::map([&](Index i) { return byteSum(reinterpret_cast<const char*>(&word), i); }, all);
}
