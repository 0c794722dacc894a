// Lets one run of the benchmark compare several values of SKEL_DEVICES.
#pragma once

#include "api/runtime.hpp"

#include <cstdlib>

namespace bench {

/// It must outlive the containers that use it.
class OwnMachine {
 public:
  explicit OwnMachine(const std::string& devices)
      : previous_(skel::detail::Runtime::replaceCurrent(&runtime_)) {
    setenv("SKEL_DEVICES", devices.c_str(), /*replace=*/1);
  }
  OwnMachine(const OwnMachine&) = delete;
  OwnMachine& operator=(const OwnMachine&) = delete;
  ~OwnMachine() { skel::detail::Runtime::replaceCurrent(previous_); }

 private:
  skel::detail::Runtime runtime_;
  skel::detail::Runtime* previous_;
};

}  // namespace bench
