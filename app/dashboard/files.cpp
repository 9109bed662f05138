#include "app/dashboard/files.hpp"

#include "base/system/embedded.hpp"

namespace paddock::app {
namespace {

constexpr EmbeddedFile files[] = {
#include <dashboard_files.inc>
};

}  // namespace

net::Response serve_dashboard(std::string_view path, const net::Headers& /*headers*/) {
  if (path != "/") return net::text_response(404, "Not found. GitHub's webhooks go to /webhook.");
  return {.headers = {{"content-type", "text/html; charset=utf-8"}}, .body = std::string{files[0].text}};
}

}  // namespace paddock::app
