#pragma once

#include "base/net/client.hpp"
#include "runners/host/agent.hpp"

namespace paddock::host {

inline constexpr const char* credential_file = "credential";  // In the work folder.

// Made on first use, and stored before any server hears of it.
Result<std::string> own_credential(const fs::path& work);

struct Uplink {
  std::string server;
  std::string credential;
  std::string token;  // May be empty, once the runner is enrolled.
};

// What opens the WebSocket.
net::Request knock_of(const Uplink& uplink);

// Dials the server, and dials again whenever the connection ends. It returns only when the server refuses this runner.
Task<Error> keep_serving(Agent& agent, net::Client& client, Uplink uplink);

}  // namespace paddock::host
