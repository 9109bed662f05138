#pragma once

#include "runners/host/settings.hpp"

// The runner that an engine starts on a node, for one job.
namespace paddock::cluster {

// All that it needs, as the node has no runner file.
struct Order {
  std::string server;
  std::string token;
  std::string certificates;
  std::string kind;
  int cards = 0;
  std::string work;
  bool sandboxed = true;
  std::map<std::string, bool> shared_folders;  // With whether each is writable.
  Strings private_folders;
  std::int64_t silence_milliseconds = 0;
  std::int64_t min_free_bytes = -1;

  PADDOCK_JSON(Order, server, token, certificates, kind, cards, work, sandboxed, shared_folders, private_folders,
               silence_milliseconds, min_free_bytes)
};

// With what all of a runner's jobs have in common, less the server.
Order order_for(const host::Settings& settings);

// Follows the order in the environment. `leave` must end the process; this returns only if it cannot begin.
Result<> run_one_job(const std::function<void(const Result<>&)>& leave);

}  // namespace paddock::cluster
