#include "runners/host/uplink.hpp"

#include <fcntl.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "base/crypto.hpp"

namespace paddock::host {
namespace {

constexpr Duration longest_pause = 5s;  // Well within a lease.

}  // namespace

Result<std::string> own_credential(const fs::path& work) {
  const fs::path path = work / credential_file;
  if (!fs::exists(path)) {
    TRY_SET(const File draft, File::open(work / "credential.new", O_WRONLY | O_CREAT | O_TRUNC, 0600));
    TRY(draft.write(random_token() + random_token() + "\n"));
    TRY(draft.sync());
    fs::rename(work / "credential.new", path);
  }
  TRY_SET(const std::string text, read_file(path));
  if (!RE2::FullMatch(text, R"([0-9a-f]{64}\s*)"))
    return fail("{} is damaged; delete it, so that this runner enrols again", path.string());
  return std::string{trim(text)};
}

net::Request knock_of(const Uplink& uplink) {
  return {.url = uplink.server + std::string{protocol::connect_path},
          .headers = {{"authorization", "Bearer " + uplink.credential},
                      {protocol::token_header, uplink.token},
                      {protocol::version_header, std::to_string(protocol::version)},
                      {protocol::release_header, PADDOCK_VERSION}}};
}

Task<> keep_alive(const ChannelPtr& current, ChannelPtr channel, Duration lease,
                  const std::chrono::steady_clock::time_point& heard_at) {
  while (current == channel) {
    if (std::chrono::steady_clock::now() - heard_at > lease * 0.6) co_return channel->close();
    channel->send(encode(protocol::Pulse{}));
    co_await sleep_for(lease / 4);
  }
}

Task<Error> keep_serving(Serve serve, net::Client& client, Uplink uplink) {
  const std::string& server = uplink.server;
  const net::Request request = knock_of(uplink);
  for (int failures = 0;; ++failures) {
    const auto channel = co_await client.open_websocket(request);
    Error error;
    if (channel) {
      spdlog::info("connected to {}", server);
      failures = 0;
      error = co_await serve(*channel);
    } else {
      error = channel.error();
    }
    if (!error.transient || error.status == 401 || error.status == 426) co_return error;
    spdlog::warn("no connection to the server, so dialling again: {}", error.message);
    co_await sleep_for(backoff(failures, longest_pause));
  }
}

}  // namespace paddock::host
