#pragma once

#include "actions/api/api.hpp"
#include "base/net/server.hpp"
#include "base/text/diagnostic.hpp"
#include "bot/context.hpp"

namespace paddock::app {

struct ServerSettings {
  net::ServerOptions http;
  std::string public_url;
  fs::path data;
  fs::path secrets_key_file;
  actions::App app;
  bot::Options bot;
  std::string runner_token;  // Empty where no runner may enrol.
  Duration lease = 60s;
  Duration unmatched_limit = 30min;
};

Result<ServerSettings> read_server_file(const fs::path& file);

}  // namespace paddock::app
