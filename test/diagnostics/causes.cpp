// Every cause in a file is reported in one run, on its own line, and both targets refuse alike.
// RUN: rm -f %t.cu && not %skelc %s -o %t.cu 2> %t.cuda && not test -e %t.cu
// RUN: FileCheck %s --implicit-check-not=error: < %t.cuda
// RUN: not %skelc --target=cpu %s -o %t.cpp 2>&1 | diff %t.cuda -
// clang-format off
#include <skel/skel.hpp>

#include <immintrin.h>
#include <atomic>
#include <iostream>
#include <memory>
#include <string>

std::string text;
int counter = 0;
struct Counted {
  int copies;
  explicit Counted(int start) : copies(start) {}
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: elements move as bytes, but the copy constructor of 'Counted' does more
  Counted(const Counted& other) : copies(other.copies + 1) {}
};
int elsewhere(int);
struct Shape { virtual int area() const = 0; };
struct Linked { int value; Linked* next; };
struct Tally {
  int count = 0;
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: {{.*}}the member 'count'
  void run(const skel::Vector<int>& v) { skel::forEach([this](int x) { count = x; }, v); }
};

struct Listed : Tally { char list[9]; }* listed;
std::pair<int, int>* pairs;
[[gnu::weak]] int replaceable(int x) { return x; }

auto [low, high] = std::pair(1, 2);

void refused(const skel::Vector<int>& v, const Shape& shape, const int* raw, const Linked* list, const int** places, int& one, std::vector<int>& slots) {
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: this follows pointers from one object to the next
  skel::map([list](int x) { for (const Linked* at = list; at != nullptr; at = at->next) x += at->value; return x; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: this follows a pointer that an element holds
  skel::map([list](int x) { return list[x].next->value; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: not supported: following a pointer in the captured variable 'maybe'
  skel::map([maybe = std::optional(raw)](int x) { return (*maybe)[x]; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: this stores an address that is only good on the device
  skel::forEach([raw, places](int x) { places[x] = raw[x] > 0 ? raw + x : nullptr; }, v);
  skel::map([](int x) { return Counted{x}; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: not supported: reading a static structured binding or anonymous union
  skel::map([](int x) { return low + x; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: this follows a pointer that may lead to host memory
  skel::map([address = reinterpret_cast<std::uintptr_t>(raw)](int x) { return reinterpret_cast<int*>(address)[x]; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: this reads beyond the captured variable 'one'
  skel::map([&](int x) { return (&one)[x]; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: this reaches from an element to its neighbours
  skel::map([](const int& x) { return (&x)[1]; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: not supported: comparing the addresses
  skel::map([raw](const int& x) { return &x - raw; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a user function cannot allocate memory
  skel::map([](int x) { return *std::make_unique<int>(x); }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a user function cannot make or resize a std::string
  skel::map([](int x) { return std::string(x, 'a').size(); }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a user function cannot catch
  skel::map([](int x) { try { return x > 0 ? x : throw x; } catch (int) { return 0; } }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a user function cannot make or resize a std::string
  skel::forEach([&](int x) { text += char(x); }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a user function cannot catch
  skel::map([](int x) { try { return std::array{1, 2}.at(x); } catch (...) { return 0; } }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a user function cannot do input or output
  skel::forEach([](int x) { std::cout << x << std::endl; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a user function cannot make a virtual call
  skel::map([&](int x) { return shape.area() + x; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a std::function hides which function it calls
  skel::map(std::function<int(int)>(), v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a GPU has no 'long double'
  skel::map([](int x) { return float(x + 1.0L); }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a user function cannot use inline assembly
  skel::map([](int x) { asm("incl %0" : "+r"(x)); return x; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a user function cannot use the CPU intrinsic 'x86.rdtsc'
  skel::map([](int x) { return __rdtsc() + x; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: 'elsewhere(int)' has no body in the build
  skel::map(elsewhere, v);
  // One cause has one refusal, however many uses it has.
  skel::map([](int x) { return elsewhere(x) + 1; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'slots' is used both by atomic operations and by plain ones
  skel::forEach([&](int x) { std::atomic_ref(slots[x]).exchange(slots[x + 1]); }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a user function cannot keep state between elements
  skel::map([sum = 0](int x) mutable { return sum += x; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a user function cannot write to the global 'calls'
  skel::map([](int x) { static int calls = 0; return x + ++calls; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: not supported: a static local variable that is initialised at run time
  skel::map([](int x) { static const int first = counter; return x + first; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a user function cannot call a skeleton
  skel::map([](int x) { return skel::reduce(std::plus<>{}, skel::indices(x), 0); }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: the element type 'Linked' holds a pointer
  skel::map([](int x) { return Linked{x, nullptr}; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: a user function cannot make or resize a std::string
  skel::map([](int x) { const std::string fits = "abc"; return fits[x]; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: this reads beyond the captured variable 'first'
  skel::map([&first = pairs[0]](int x) { return (&first)[x].second; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: this reads beyond the captured variable 'tally'
  skel::map([&tally = static_cast<Tally&>(*listed)](int x) { return static_cast<Listed&>(tally).list[x]; }, v);
  // CHECK-DAG: causes.cpp:[[@LINE+1]]:{{.*}} error: not supported: the weak function 'replaceable'
  skel::map(replaceable, v);

  // Code that never runs is not refused.
  skel::map([](int x) { const bool verbose = false; if (verbose) std::cout << x; return x; }, v);
}
