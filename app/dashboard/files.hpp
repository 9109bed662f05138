#pragma once

#include "base/net/http.hpp"

namespace paddock::app {

// The dashboard's answer to a GET outside /api/: one of its files, or its page for any of its own routes.
net::Response serve_dashboard(std::string_view path, const net::Headers& headers);

}  // namespace paddock::app
