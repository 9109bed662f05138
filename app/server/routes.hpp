#pragma once

#include "app/api/site.hpp"
#include "app/operator/metrics.hpp"
#include "bot/events/intake.hpp"
#include "runners/dispatch/fleet/fleet.hpp"

namespace paddock::app {

struct Routes {
  // Called on the network's loop.
  Task<net::Response> answer(net::Request request);

  bot::Context& context;
  bot::Intake& intake;
  dispatch::Fleet& fleet;
  api::Site& site;
  Metrics& metrics;
  std::string runner_token;
};

}  // namespace paddock::app
