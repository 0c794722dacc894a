// Counts passes in self-checking programs. Those that are built with --no-fuse define UNFUSED.
#pragma once

#include "expect.hpp"

/// Expects a number of passes during its lifetime.
class Passes {
 public:
  explicit Passes(std::size_t count, int line = __builtin_LINE())
      : goal_(skel::stats().passes + count), line_(line) {}
  Passes(const Passes&) = delete;
  Passes& operator=(const Passes&) = delete;
#ifdef UNFUSED
  ~Passes() { expect(skel::stats().passes >= goal_, "to take more passes", line_); }
#else
  ~Passes() { expect(skel::stats().passes == goal_, "to take that many passes", line_); }
#endif

 private:
  std::size_t goal_;
  int line_;
};
