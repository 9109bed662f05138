#pragma once

#include "runners/host/containers/orders.hpp"
#include "runners/host/containers/requests.hpp"

// What a job may ask of the engine.
namespace paddock::containers {

// What is unset comes from the image, or else from Docker's defaults.
struct Health {
  Strings command;
  std::optional<Duration> interval, timeout, start_period;
  std::optional<int> retries;
  bool is_off = false;
};

// A request that may be granted. Each of `options` is one argument, so that no value can be read as an option.
struct Granted {
  std::string image;  // With its registry.
  Strings options;
  Strings named_volumes;
  Environment environment;
  std::string entrypoint;
  Health health;
};

Result<Granted> grant(const Wanted& wanted, const Orders& orders, const KeeperFolder& folder);

}  // namespace paddock::containers
