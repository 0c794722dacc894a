// Classes that Clang cannot lay out as g++ does are refused wherever a user function meets them.
// RUN: env CXX=g++ not %skelc --target=cpu %s -o %t.cpp 2>&1 | FileCheck %s --implicit-check-not=error:
// clang-format off
#include <skel/skel.hpp>

struct Empty {};
struct Flags : Empty {
  unsigned bits : 3;
  [[no_unique_address]] Empty tag;
  char last;
};
struct Holder {
  Flags flags[2][2];
  int after;
};
template <class Tag> struct Packed {
  char first;
  [[no_unique_address]] Tag tag;
  int last;
} __attribute__((packed));
struct Counted : Empty { int count; };
#pragma pack(push, 1)
struct Repeats : Empty { Counted counted; };
struct Tight : Empty { char first; int last; };
#pragma pack(pop)
struct Ordinary {
  [[no_unique_address]] Empty tag;
  unsigned bits : 3;
};

Holder holder;
int fromGlobal(int x) { return x + holder.after; }

void refused(const skel::Vector<int>& v, const skel::Vector<Flags>& flags, Packed<Empty> packed) {
  // CHECK-DAG: layouts.cpp:[[@LINE+1]]:{{.*}} error: not supported: a class that g++ and Clang
  skel::map([](Flags each) { return each.last; }, flags);
  // CHECK-DAG: layouts.cpp:[[@LINE+1]]:{{.*}} error: not supported: a class that g++ and Clang
  skel::map([packed](int x) { return packed.last + x; }, v);
  // CHECK-DAG: layouts.cpp:[[@LINE+1]]:{{.*}} error: not supported: a class that g++ and Clang
  skel::map([](int x) { return fromGlobal(x); }, v);
  // CHECK-DAG: layouts.cpp:[[@LINE+1]]:{{.*}} error: not supported: a class that g++ and Clang
  skel::map([](int x) { return x * sizeof(Flags); }, v);
  // CHECK-DAG: layouts.cpp:[[@LINE+1]]:{{.*}} error: not supported: a class that g++ and Clang
  skel::map(fromGlobal, v);
  // CHECK-DAG: layouts.cpp:[[@LINE+1]]:{{.*}} error: not supported: a class that g++ and Clang
  skel::map([repeats = Repeats{}](int x) { return repeats.counted.count + x; }, v);

  skel::map([tight = Tight{}](int x) { return tight.last + x; }, v);
  skel::map([ordinary = Ordinary{}](int x) { return ordinary.bits + x; }, v);
}
