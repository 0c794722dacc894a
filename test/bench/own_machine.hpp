// Lets one run of the benchmark compare several values of SKEL_DEVICES.
#pragma once

#include "machine.hpp"

#include <cstdlib>

namespace bench {

/// It must outlive the containers that use it.
class OwnMachine {
 public:
  explicit OwnMachine(const std::string& devices)
      : previous_(skel::detail::Machine::replaceCurrent(&machine_)) {
    setenv("SKEL_DEVICES", devices.c_str(), /*replace=*/1);
  }
  OwnMachine(const OwnMachine&) = delete;
  OwnMachine& operator=(const OwnMachine&) = delete;
  ~OwnMachine() { skel::detail::Machine::replaceCurrent(previous_); }

 private:
  skel::detail::Machine machine_;
  skel::detail::Machine* previous_;
};

}  // namespace bench
