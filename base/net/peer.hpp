#pragma once

#include <sys/types.h>

#include <optional>

namespace paddock::net {

// Who holds the other end of a TCP connection. Nothing if that is on another machine, or has been closed.
std::optional<uid_t> user_at_other_end(int socket);

}  // namespace paddock::net
