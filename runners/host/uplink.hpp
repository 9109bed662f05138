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

// Works for the server until the connection ends, and says why it did.
using Serve = std::function<Task<Error>(ChannelPtr)>;

// Pulses while the channel is the current one. A link that has died in silence is given up while the lease still
// leaves time to dial again.
Task<> keep_alive(const ChannelPtr& current, ChannelPtr channel, Duration lease,
                  const std::chrono::steady_clock::time_point& heard_at);

// Dials the server, and dials again whenever the connection ends. It returns only when the server refuses this runner.
Task<Error> keep_serving(Serve serve, net::Client& client, Uplink uplink);

}  // namespace paddock::host
