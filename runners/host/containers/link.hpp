#pragma once

#include <vector>

#include "base/json.hpp"
#include "base/system/file.hpp"

// Local sockets that carry JSON and open files. Their paths may be of any length.
namespace paddock::containers {

struct Parcel {
  Json body;
  std::vector<File> files;
};

// Whoever can reach its folder may connect.
Result<File> listen_at(const fs::path& path);
Result<File> connect_to(const fs::path& path);
// Reads and writes on the result give up on a peer that stalls.
Result<File> accept_from(const File& listener);

Result<> send_parcel(const File& socket, const Json& body, const std::vector<int>& descriptors = {});
Result<Parcel> receive_parcel(const File& socket);

bool is_readable(const File& file, int wait_milliseconds = 0);

}  // namespace paddock::containers
