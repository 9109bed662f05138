#include "app/remote/session.hpp"

#include <re2/re2.h>

#include <thread>

#include "actions/api/api.hpp"
#include "app/exit.hpp"
#include "base/net/url.hpp"
#include "base/system/process.hpp"
#include "base/text/unicode.hpp"

namespace paddock::app::remote {
namespace {

Result<std::string> choose_server(const Options& options) {
  const std::string given{trim(options.server.empty() ? environment_variable("PADDOCK_SERVER") : options.server)};
  if (given.empty()) return fail("name a server with --server URL, or in PADDOCK_SERVER");
  TRY_SET(const net::Url url, net::parse_url(given));
  if (!url.tls && !url.is_loopback())
    return fail("{} is plain http, which is only for this machine; use https", quote(given));
  return given.substr(0, given.find_last_not_of('/') + 1);
}

// Empty for a visitor.
Result<std::string> read_token(const Options& options) {
  std::string text = options.token_file.empty() ? environment_variable("PADDOCK_TOKEN") : "";
  const fs::path file =
      options.token_file.empty() ? fs::path{environment_variable("PADDOCK_TOKEN_FILE")} : options.token_file;
  if (text.empty() && file.empty()) return text;
  if (text.empty()) {
    TRY_SET(text, read_file(file, 4096));
  }
  std::string token{trim(without_bom(text))};
  if (!RE2::FullMatch(token, R"([!-~]+)")) return fail("the token is not one word; `paddock token create` prints one");
  return token;
}

}  // namespace

Session::Session(std::string server, std::string token, const fs::path& ca_file)
    : server_(std::move(server)), token_(std::move(token)), client_(loop_.get_executor(), ca_file) {}

int Session::use(const Options& options, const std::function<Result<int>(Session&)>& work) {
  const auto server = choose_server(options);
  const auto token = read_token(options);
  if (!server || !token) return complain(server ? token.error() : server.error());
  if (!options.ca_file.empty()) {
    if (const auto certificates = read_file(options.ca_file); !certificates) return complain(certificates.error());
  }
  Session session{*server, *token, options.ca_file};
  const auto code = work(session);
  if (code) return *code;
  return complain(code.error(), code.error().transient || code.error().status == 409 ? finding : bad_usage);
}

Result<net::Response> Session::send_once(const net::Request& request) {
  TRY_SET(net::Response response, run_to_end(loop_, client_.send(request)));
  if (response.status == 200) return response;
  Strings lines = split(text_at(parse_json(response.body).value_or(Json{}), {"error"}), "\n");
  for (auto& line : lines) line = printable(line);
  if (lines.empty())
    lines.push_back(fmt::format("{} answered {}; is that the server's address?", server_, response.status));
  if (token_.empty() && response.status == 401) lines.emplace_back("Put one in PADDOCK_TOKEN, or give --token-file.");
  return std::unexpected(
      Error{.message = join(lines, "\n"), .transient = response.status >= 500, .status = response.status});
}

Result<net::Response> Session::send(const std::string& path, const Json& posted) {
  net::Request request{.url = server_ + "/api/v1" + path, .headers = {{"paddock-request", "1"}}};
  if (!token_.empty()) request.headers["authorization"] = "Bearer " + token_;
  if (!posted.is_null()) {
    request.method = "POST";
    request.headers["content-type"] = "application/json";
    request.body = dump_json(posted);
  }
  const Time deadline = now() + (posted.is_null() ? patience_ : 0ms);
  for (int failures = 0;; ++failures) {
    auto response = send_once(request);
    if (response || !response.error().transient || now() >= deadline) return response;
    if (failures == 0) fmt::print(stderr, "paddock: {}; trying again\n", response.error().message);
    std::this_thread::sleep_for(backoff(failures, 5s));
  }
}

Result<Json> Session::ask(const std::string& path, const Json& posted) {
  TRY_SET(const net::Response response, send(path, posted));
  auto answer = parse_json(response.body);
  if (!answer || !answer->is_object()) return fail("{} does not answer as a Paddock server does", server_);
  return answer;
}

Result<std::string> Session::repository_path(const std::string& name) {
  if (actions::is_repository_name(name)) return "/repos/" + name;
  if (!name.empty()) return fail("{} is not owner/name", quote(name));
  TRY_SET(const Json answer, ask("/repos"));
  Strings names;
  for (const Json& repository : json_at(answer, {"repositories"}))
    names.push_back(printable(text_at(repository, {"name"})));
  if (names.size() == 1) return "/repos/" + names.front();
  if (names.empty()) return fail("the server has no repository that you may see; a private one needs PADDOCK_TOKEN");
  return fail("choose a repository with --repo: {}", join(names, ", "));
}

Result<std::string> Session::run_path(const Subject& subject) {
  if (!subject.names_run()) return fail("name a run with --pull N, --branch NAME or --run ID");
  if (subject.run != 0) return fmt::format("/runs/{}", subject.run);
  TRY_SET(const std::string repository, repository_path(subject.repository));
  const std::string filter = subject.pull != 0 ? fmt::format("kind=pull&pull={}", subject.pull)
                                               : "branch=" + net::percent_encode(subject.branch);
  TRY_SET(const Json answer, ask(repository + "/runs?limit=1&" + filter));
  const Json& runs = json_at(answer, {"runs"});
  if (runs.empty()) return fail("that {} has had no run", subject.pull != 0 ? "pull request" : "branch");
  return fmt::format("/runs/{}", number_at(runs.front(), {"id"}));
}

}  // namespace paddock::app::remote
