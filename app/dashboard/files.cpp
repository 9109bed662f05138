#include "app/dashboard/files.hpp"

#include <re2/re2.h>

#include "base/crypto.hpp"
#include "base/system/embedded.hpp"

namespace paddock::app {
namespace {

constexpr EmbeddedFile files[] = {
#include <dashboard_files.inc>
};

constexpr std::string_view page_file = "/assets/index.html";

// With Trusted Types, the browser itself refuses to turn a string into markup.
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

// The routes of web/main.js.
bool is_page(std::string_view path) {
  static const RE2 pages{R"(/|/(fleet|tokens|jobs/\d+|runs/\d+(/tests)?|r/[\w.-]+/[\w.-]+(/flaky|/pull/\d+)?)/?)"};
  return RE2::FullMatch(path, pages);
}

std::map<std::string, net::Response, std::less<>> prepare_responses() {
  const std::map<fs::path, std::string> types{
      {".css", "text/css"}, {".html", "text/html"}, {".js", "text/javascript"}, {".svg", "image/svg+xml"}};
  std::map<std::string, net::Response, std::less<>> responses;
  for (const EmbeddedFile& file : files) {
    const auto type = types.find(fs::path{file.path}.extension());
    if (type == types.end()) continue;
    responses[fmt::format("/assets/{}", file.path)] = {
        .headers = {{"content-type", type->second + "; charset=utf-8"},
                    {"etag", fmt::format("\"{}\"", hex(sha256(file.text)).substr(0, 32))},
                    {"cache-control", "no-cache"},
                    {"content-security-policy", content_policy},
                    {"cross-origin-opener-policy", "same-origin"},
                    {"referrer-policy", "same-origin"},
                    {"x-content-type-options", "nosniff"}},
        .body = std::string{file.text}};
  }
  return responses;
}

}  // namespace

net::Response serve_dashboard(std::string_view path, const net::Headers& headers) {
  static const auto responses = prepare_responses();
  const auto found = responses.find(is_page(path) ? page_file : path);
  if (found == responses.end() || path == page_file)
    return net::text_response(404, "Not found. The dashboard is at /, and GitHub's webhooks go to /webhook.");
  const net::Response& response = found->second;
  if (headers.get("if-none-match").contains(response.headers.get("etag")))
    return {.status = 304, .headers = response.headers};
  return response;
}

}  // namespace paddock::app
