// Each kind of kernel keeps its values in registers on the oldest card, a common one and the newest.
// REQUIRES: nvcc
// RUN: %skelc %s -o %t.cu
// DEFINE: %{assemble} = %nvcc -std=c++20 -I%include -DSKEL_GPU_PART -Xptxas=-v -cubin %t.cu -o %t.cubin
// DEFINE: %{check} = 2>&1 | %support/check_spills.py 10
// RUN: %{assemble} -arch=sm_75 %{check}
// RUN: %{assemble} -arch=sm_86 %{check}
// RUN: %if nvcc-120 %{ %{assemble} -arch=sm_120 %{check} %}
#include <skel/skel.hpp>

#include <array>
#include <functional>

using Table = std::array<double, 36>;

Table addTables(Table left, const Table& right) {
  for (std::size_t k = 0; k < left.size(); ++k) left[k] += right[k];
  return left;
}

void runAll(skel::Vector<float>& v, const skel::Vector<int>& keys, skel::Matrix<float>& m,
            skel::Vector<Table>& tables, const std::array<float, 81>& weights) {
  v = skel::scan(std::plus<>{}, v);
  v.set(0, skel::reduce(std::plus<>{}, v));
  tables.set(0, skel::reduce(addTables, tables));
  skel::forEach([&](int key) { v[key] += 1; }, keys);
  m = skel::map([&](skel::Index2 p) { return m(p.col, p.row); }, skel::indices(m.cols(), m.rows()));
  const auto convolve = [weights](skel::Window2<float> w) {
    float sum = 0;
    for (int r = -4; r <= 4; ++r)
      for (int c = -4; c <= 4; ++c) sum += weights[(r + 4) * 9 + c + 4] * w(r, c);
    return sum;
  };
  m = skel::mapOverlap(convolve, 4, skel::nearest, m);
}
