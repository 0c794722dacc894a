// The passes about objects that a device has a copy of: guard-bounds and lay-out-arguments.
// RUN: %skelc --print-after=guard-bounds,lay-out-arguments %s -o %t.cu 2>&1 | FileCheck %s
#include <skel/skel.hpp>

struct Point {
  float x, y, z;
};

auto testsUnknownOffsets(const Point& p, const skel::Vector<int>& axes) {
  // CHECK-LABEL: after guard-bounds: {{.*}}testsUnknownOffsets
  // CHECK: fails: this reads beyond one object
  return skel::map([&](int axis) { return (&p.x)[axis]; }, axes);
}

auto showsBoundedOffsets(const Point& p, const skel::Vector<unsigned>& axes) {
  // CHECK-LABEL: after guard-bounds: {{.*}}showsBoundedOffsets
  // CHECK-NOT: fails:
  // CHECK-LABEL: after lay-out-arguments:
  return skel::map([&](unsigned axis) { return (&p.x)[axis % 2]; }, axes);
}

struct Settings {
  double table[100];
  float gain;
};

auto carriesOnlyWhatIsRead(const Settings& settings, const skel::Vector<float>& v) {
  // CHECK-LABEL: after lay-out-arguments: {{.*}}carriesOnlyWhatIsRead
  // CHECK: argument block: 4 bytes, aligned to 8{{$}}
  // CHECK-NEXT: at 0: bytes [800, 804) of the captured variable 'settings'
  return skel::map([&](float x) { return settings.gain * x; }, v);
}

auto notesIndexedArrays(const Settings& settings, const skel::Vector<int>& keys) {
  // CHECK-LABEL: after lay-out-arguments: {{.*}}notesIndexedArrays
  // CHECK: argument block: 808 bytes, aligned to 8, indexed at run time
  return skel::map([&](int key) { return settings.table[key]; }, keys);
}

auto carriesPointersToElements(const skel::Vector<float>& table, const skel::Vector<int>& keys) {
  // CHECK-LABEL: after lay-out-arguments: {{.*}}carriesPointersToElements
  // CHECK: argument block: 8 bytes
  // CHECK: at 0: a pointer into the elements of the captured variable 'table'
  return skel::map([&](int key) { return table[key]; }, keys);
}
