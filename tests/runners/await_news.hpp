#pragma once

#include "runners/host/testing/worker.hpp"

namespace paddock::testing {

// A Wait for a worker that no pool looks after.
inline Result<> await_news(Worker& worker) {
  std::vector<pollfd> sources;
  worker.watch(sources);
  ::poll(sources.data(), sources.size(), 1);
  worker.advance();
  return {};
}

}  // namespace paddock::testing
