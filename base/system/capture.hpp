#pragma once

#include "base/system/process.hpp"
#include "base/time.hpp"

namespace paddock {

struct Captured {
  static constexpr std::size_t max_bytes = 4 << 20;

  int code = 0;
  std::string output;  // Both streams, cut off at max_bytes.
};

// Runs a program to its end. Past the limit it kills the program's group and fails, without waiting for a process that
// is stuck in a driver, and it starts no more of a command while three are. It blocks, and any thread may call it.
Result<Captured> capture(Launch launch, Duration limit);

}  // namespace paddock
