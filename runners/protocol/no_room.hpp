#pragma once

#include <string_view>

namespace paddock::protocol {

// The error of a call that may work once the server's disk has room. The runner sends such a call again.
inline constexpr std::string_view no_room_message = "the server's disk is full, or nearly so";

}  // namespace paddock::protocol
