#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/net/http.hpp"

namespace paddock::net {

struct ServerOptions {
  std::string host = "127.0.0.1";
  std::string port = "8080";
  fs::path cert_file;  // With key_file, serves HTTPS.
  fs::path key_file;
  Duration request_limit = 10s;  // For the headers, again for the body, and for each block of the answer.
  std::size_t max_body_bytes = 25 << 20;
  bool is_private = false;  // Only this user, and root, are answered.
};

// Runs on the server's loop, and must not block it.
using Handler = std::function<Task<Response>(Request)>;

// Starts answering on the loop, for as long as it runs. Gives the address that it listens on, with the real port.
Result<std::string> start_server(const Executor& loop, const ServerOptions& options, Handler handler);

}  // namespace paddock::net
