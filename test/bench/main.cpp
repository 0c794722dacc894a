#include "harness.hpp"

#include <skel/skel.hpp>

#include <cstdlib>
#include <iostream>

int main(int argc, char** argv) {
  // The peers use one GPU, so the product does too, unless the caller says otherwise.
  setenv("SKEL_DEVICES", "gpu:0", /*replace=*/0);
  try {
    for (const auto& device : skel::devices()) std::cout << "Device: " << device.name << '\n';
  } catch (const skel::Error& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
  bench::addScalingRows();
  return bench::runAll(argc, argv);
}
