// Finds a request's route, and lets it through only to what its person may see.
#include "app/api/call.hpp"
#include "app/dashboard/files.hpp"
#include "base/net/url.hpp"
#include "db/case_browse.hpp"
#include "db/github.hpp"

namespace paddock::app::api {
namespace {

// What a route is about. The last five are named by its first stars.
enum class Scope { nothing, all_readable, repository, run, job, artifact, suite };
// All but the first two are for a server alone.
enum class Who { anyone, known, visitor_of_server, known_to_server, sees_fleet, operators };

struct Route {
  std::string_view pattern;
  Scope scope = Scope::nothing;
  Who who = Who::anyone;
  Result<Json> (*to_json)(Call&) = nullptr;
  Answer (*to_response)(Call&) = nullptr;
};

using enum Scope;
using enum Who;

constexpr Route routes[] = {
    {"GET auth/login", nothing, visitor_of_server, nullptr, begin_sign_in},
    {"GET auth/callback", nothing, visitor_of_server, nullptr, finish_sign_in},
    {"POST auth/logout", nothing, visitor_of_server, nullptr, sign_out},
    {"GET api/v1/me", all_readable, anyone, show_me},
    {"GET api/v1/tokens", nothing, known_to_server, list_tokens},
    {"POST api/v1/tokens", nothing, known_to_server, create_token},
    {"DELETE api/v1/tokens/*", nothing, known_to_server, revoke_token},
    {"GET api/v1/requests", all_readable, operators, list_requests},
    {"GET api/v1/repos", all_readable, anyone, list_repositories},
    {"GET api/v1/repos/*/*", repository, anyone, show_repository},
    {"GET api/v1/repos/*/*/runs", repository, anyone, list_runs},
    {"GET api/v1/repos/*/*/pulls", repository, anyone, list_pulls},
    {"GET api/v1/repos/*/*/pulls/*", repository, anyone, show_pull},
    {"GET api/v1/repos/*/*/flaky", repository, anyone, list_flaky},
    {"GET api/v1/repos/*/*/requests", repository, anyone, list_requests},
    {"POST api/v1/repos/*/*/dispatch", repository, known_to_server, nullptr, dispatch_workflow},
    {"GET api/v1/runs/*", run, anyone, show_run},
    {"GET api/v1/runs/*/tests", run, anyone, show_grid},
    {"POST api/v1/runs/*/rerun", run, known, nullptr, rerun},
    {"POST api/v1/runs/*/cancel", run, known, nullptr, cancel},
    {"GET api/v1/jobs/*", job, anyone, show_job},
    {"GET api/v1/jobs/*/log", job, anyone, nullptr, send_log},
    {"GET api/v1/artifacts/*", artifact, anyone, nullptr, send_artifact},
    {"GET api/v1/suites/*/cases/*", suite, anyone, show_case},
    {"GET api/v1/fleet", all_readable, sees_fleet, show_fleet},
    {"GET api/v1/fleet/usage", all_readable, sees_fleet, show_usage},
    {"POST api/v1/runners/*/*", nothing, operators, order_runner},
    {"POST api/v1/runners/*/cards/*/*/*", nothing, operators, order_runner},
};

constexpr std::size_t max_body_bytes = 128 << 10;
constexpr int posts_in_an_hour = 60;

// What the stars stand for, if the path fits.
std::optional<Strings> match(std::string_view pattern, const Strings& path) {
  const Strings wanted = split(pattern.substr(pattern.find(' ')), "/");
  if (wanted.size() != path.size()) return std::nullopt;
  Strings parts;
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (wanted[i] != "*" && wanted[i] != path[i]) return std::nullopt;
    if (wanted[i] == "*") parts.push_back(net::form_field("part=" + path[i], "part").value_or(""));
  }
  return parts;
}

// No page of another site can set a header of its choosing, as we answer no preflight.
Result<> refuse_other_sites(const Call& call) {
  const net::Headers& headers = call.request.headers;
  if (call.credential && !call.credential->is_session) return {};
  if (headers.get("paddock-request") != "1")
    return refusal(403, "Without a token, this request needs the header Paddock-Request: 1.");
  if (!headers.contains("origin")) return {};
  const auto origin = net::parse_url(headers.get("origin"));
  const auto home = net::parse_url(call.site.server == nullptr ? "" : call.site.server->public_url);
  if (origin &&
      (origin->host_header() == ascii_lower(headers.get("host")) || (home && home->origin() == origin->origin())))
    return {};
  return refusal(403, "This request comes from another site.");
}

Result<Json> read_body(const net::Request& request) {
  if (request.body.empty()) return Json::object();
  if (request.body.size() > max_body_bytes) return refusal(413, "The body is over 128 KiB.");
  if (!ascii_lower(request.headers.get("content-type")).starts_with("application/json"))
    return refusal(415, "The body must be sent as application/json.");
  auto body = parse_json(request.body);
  if (!body || !body->is_object()) return fail("The body is not a JSON object.");
  return body;
}

Task<> find_readable(Call& call) {
  const Executor loop = co_await asio::this_coro::executor;
  const auto all = call.site.keeper.repositories();
  std::vector<Future<bot::Rights>> answers;
  answers.reserve(all.size());
  for (const auto& each : all) answers.emplace_back(loop, call.site.keeper.rights(call.person, each));
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (const auto rights = co_await answers[i].get(); rights.reads) call.readable.push_back({all[i], rights});
  }
}

bool find_subject(Call& call, Scope scope) {
  db::Id id = parse_number(call.parts[0]).value_or(0);
  if (scope == artifact) id = call.site.stashes.find_by_blob(call.parts[0]).value_or(db::Stash{}).job;
  if (scope == job || scope == artifact) {
    call.job = db::find_job(call.database, id).value_or(db::Job{});
    id = call.job.run;
  }
  if (scope != repository) {
    auto found = scope == suite ? db::run_of_suite(call.database, id) : db::find_run(call.database, id);
    if (!found) return false;
    call.run = std::move(*found);
  }
  for (auto& each : call.site.keeper.repositories()) {
    if (scope == repository ? !equals_ignoring_case(each.full_name, join(std::span{call.parts}.first(2), "/"))
                            : each.id != call.run.repository)
      continue;
    call.repository = std::move(each);
    return true;
  }
  return false;
}

bool has_sign_in(const Call& call) {
  return call.site.server != nullptr && !call.site.server->options.oauth.id.empty();
}

// Where nobody can sign in, the links on a job's check are all that its readers have. Elsewhere they would outlast a
// person's access.
bool link_is_enough(const Call& call, const Route& route) {
  if (has_sign_in(call)) return false;
  return route.scope == artifact || (route.to_response == send_log && !call.job.log_key.empty() &&
                                     equals_in_constant_time(call.text("key"), call.job.log_key));
}

// Those links lead past the dashboard, which would offer to sign in.
bool must_sign_in_first(const Call& call, const Route& route) {
  return (route.scope == artifact || route.to_response == send_log) && has_sign_in(call) && !call.person.is_known() &&
         call.request.headers.get("accept").contains("text/html");
}

// Anyone on GitHub can sign in, and each POST spends the App's quota or pushes an old request off the record.
Result<> ration_posts(Call& call) {
  if (call.rights.writes || call.is_operator()) return {};
  const std::string mark = "posts of " + ascii_lower(call.person.account.login);
  const Time used_until = std::max(db::read_mark(call.database, mark), now()) + Duration{1h} / posts_in_an_hour;
  if (used_until > now() + 1h) return refusal(429, "You have asked for too much. Try again in a minute.");
  db::write_mark(call.database, mark, used_until);
  return {};
}

Task<Result<>> admit(Call& call, const Route& route) {
  if (route.who >= visitor_of_server && call.site.server == nullptr)
    co_return refusal(404, "Only a server has this, and these are local runs.");
  const std::string advice = call.person.is_known() ? "" : " If it is private, sign in or send a token.";
  if (route.scope == all_readable) co_await find_readable(call);
  if (route.scope >= repository) {
    const bool exists = find_subject(call, route.scope);
    if (exists && link_is_enough(call, route)) co_return Result<>{};
    if (exists) call.rights = co_await call.site.keeper.rights(call.person, call.repository);
    // It is read again, as it may have changed while GitHub was asked.
    if (!call.rights.reads || !find_subject(call, route.scope))
      co_return refusal(404, "There is no such thing here that you may see." + advice);
  }
  if (route.who == anyone || route.who == visitor_of_server || (route.who == sees_fleet && call.sees_fleet()))
    co_return Result<>{};
  if (!call.person.is_known()) co_return refusal(401, "Sign in, or send a token.");
  if (route.who == sees_fleet) co_return refusal(403, "The fleet is shown to those who can read a repository here.");
  if (route.who == operators && !call.is_operator())
    co_return refusal(403, "This is for operators, whom `operators` in the server file names.");
  co_return Result<>{};
}

Answer follow(Call& call, const Route& route) {
  CO_TRY(identify(call));
  if (call.request.method != "GET") {
    CO_TRY(refuse_other_sites(call));
    CO_TRY_SET(call.body, read_body(call.request));
  }
  const auto admitted = co_await admit(call, route);
  if (!admitted && must_sign_in_first(call, route))
    co_return net::Response{302, {{"location", "/auth/login?next=" + net::percent_encode(call.request.url)}}};
  CO_TRY(admitted);
  if (call.request.method == "POST" && route.who != visitor_of_server) CO_TRY(ration_posts(call));
  if (route.to_response != nullptr) co_return co_await route.to_response(call);

  CO_TRY_SET(const Json value, route.to_json(call));
  net::Response response = json_response(value);
  if (call.request.method != "GET") co_return response;
  const std::string tag = fmt::format("\"{}\"", hex(sha256(response.body).substr(0, 16)));
  if (call.request.headers.get("if-none-match").contains(tag)) response = {.status = 304};
  response.headers["etag"] = tag;
  response.headers["cache-control"] = "private, no-cache";
  co_return response;
}

net::Response error_response(const Error& error) {
  net::Response response = json_response({{"error", error.message}}, error.status == 0 ? 400 : error.status);
  if (error.status == 401) response.headers["www-authenticate"] = "Bearer";
  return response;
}

net::Response no_route(const Strings& methods) {
  if (methods.empty()) return error_response({.message = "The API has no such path.", .status = 404});
  const std::string allowed = join(methods, ", ");
  net::Response response = error_response(
      {.message = fmt::format("Only {} is allowed here. GitHub's webhooks go to /webhook.", allowed), .status = 405});
  response.headers["allow"] = allowed;
  return response;
}

}  // namespace

Task<net::Response> Site::answer(net::Request request) {
  const auto question_mark = request.url.find('?');
  const std::string path = request.url.substr(0, question_mark);
  if (!path.starts_with("/api/") && !path.starts_with("/auth/"))
    co_return request.method == "GET" ? serve_dashboard(path, request.headers) : no_route({"GET"});

  std::string query = question_mark == std::string::npos ? "" : request.url.substr(question_mark + 1);
  Call call{*this, database, std::move(request), std::move(query)};
  const Strings segments = split(path, "/");
  const Route* chosen = nullptr;
  Strings methods;
  for (const Route& route : routes) {
    auto parts = match(route.pattern, segments);
    if (!parts) continue;
    if (methods.emplace_back(route.pattern.substr(0, route.pattern.find(' '))) != call.request.method) continue;
    chosen = &route;
    call.parts = std::move(*parts);
  }
  if (chosen == nullptr) co_return no_route(methods);

  auto answer = co_await follow(call, *chosen);
  net::Response response = answer ? std::move(*answer) : error_response(answer.error());
  // Whatever a browser makes of users' text here, it can run nothing, and no other site can load it.
  response.headers.insert(
      {{"content-security-policy", "sandbox allow-downloads; default-src 'none'; frame-ancestors 'none'"},
       {"cross-origin-resource-policy", "same-origin"},
       {"referrer-policy", "no-referrer"},
       {"cache-control", "no-store"},
       {"paddock-now", dump_json(or_null(now()))}});
  co_return response;
}

}  // namespace paddock::app::api
