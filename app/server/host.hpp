#pragma once

#include "base/system/process.hpp"
#include "bot/access.hpp"

namespace paddock::app {

// Whoever types a command on the server's host.
inline bot::Person host_person() { return {{user_name()}, true, "host"}; }

}  // namespace paddock::app
