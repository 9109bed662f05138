#pragma once

#include <boost/asio/io_context.hpp>

#include "app/remote/remote.hpp"
#include "base/net/client.hpp"

namespace paddock::app::remote {

// One command's calls to a server. Each blocks, and takes a path below /api/v1.
class Session {
 public:
  // Does the work and gives its exit code, or else tells its error.
  static int use(const Options& options, const std::function<Result<int>(Session&)>& work);

  // Any answer but a success is an error with the server's words.
  Result<net::Response> send(const std::string& path, const Json& posted = {});
  Result<Json> ask(const std::string& path, const Json& posted = {});
  // From now on, a GET outlasts a restart of the server.
  void be_patient() { patience_ = 2min; }

  // The named repository's, or else that of the only one.
  Result<std::string> repository_path(const std::string& name);
  Result<std::string> run_path(const Subject& subject);
  const std::string& server() const { return server_; }

 private:
  Session(std::string server, std::string token, const fs::path& ca_file);
  Result<net::Response> send_once(const net::Request& request);

  std::string server_;
  std::string token_;
  Duration patience_{0};
  asio::io_context loop_{1};
  net::Client client_;
};

}  // namespace paddock::app::remote
