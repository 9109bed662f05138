#pragma once

#include "actions/api/api.hpp"
#include "app/api/site.hpp"
#include "base/net/server.hpp"
#include "base/system/log_format.hpp"
#include "base/text/diagnostic.hpp"
#include "bot/context.hpp"
#include "db/retention.hpp"

namespace paddock::app {

struct ServerSettings {
  net::ServerOptions http;
  std::string public_url;
  fs::path data;
  fs::path secrets_key_file;
  actions::App app;
  bot::Options bot;
  api::Options api;
  std::string runner_token;  // Empty where no runner may enrol.
  Duration lease = 60s;
  Duration unmatched_limit = 30min;
  db::Retention retention;
  Duration sweep_pause = 10min;
  std::string metrics_token;  // Empty where anyone may read them.
  LogFormat log_format = LogFormat::text;
};

Result<ServerSettings> read_server_file(const fs::path& file);

}  // namespace paddock::app
