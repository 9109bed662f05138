#pragma once

#include <functional>

#include "runners/host/containers/orders.hpp"

namespace paddock::containers {

struct EngineCall {
  Strings arguments;
  Duration limit = 5min;
  Environment variables;
  const File* output = nullptr;  // Takes both streams, where they are not to be kept.
  // Ends it early. A call that makes something has none, as a daemon would go on making it after the clearing up.
  std::function<bool()> is_unwanted;
};

struct EngineReply {
  int code = 0;
  std::string output;
  std::string errors;
};

// The command of Docker or Podman, with the runner's environment. It blocks.
class Engine {
 public:
  Engine(std::string name, fs::path folder) : name_(std::move(name)), folder_(std::move(folder)) {}

  Result<EngineReply> attempt(const EngineCall& call) const;
  // Its output, or its own words for a failure.
  Result<std::string> run(const EngineCall& call) const;

 private:
  std::string name_;
  fs::path folder_;
};

// The start of a `create` or `run` for any container of the job.
Strings common_options(const Orders& orders, const std::string& command);

// Removes all that a job had of the engine, makes its files the runner's, and then removes the keeper's folder. After
// a failure the orders stay, for another try.
Result<> clear_up(const KeeperFolder& folder);

Result<Orders> read_orders(const KeeperFolder& folder);

inline void append(Strings& to, const Strings& more) { to.insert(to.end(), more.begin(), more.end()); }

}  // namespace paddock::containers
