#include "app/server/routes.hpp"

#include <re2/re2.h>

#include "base/net/url.hpp"
#include "runners/dispatch/fleet/roster.hpp"

namespace paddock::app {
namespace {

using net::Response;
using net::text_response;

std::string bearer(const net::Request& request) {
  constexpr std::string_view scheme = "Bearer ";
  const std::string header = request.headers.get("authorization");
  return header.starts_with(scheme) ? header.substr(scheme.size()) : "";
}

Response health(Routes& routes) {
  return {.headers = {{"content-type", "application/json"}},
          .body = dump_json({{"status", "ok"},
                             {"inbox", routes.context.inbox.size()},
                             {"outbox", routes.context.outbox.size()},
                             {"set_aside", db::Queue::count_set_aside(routes.context.database)},
                             {"runners", routes.fleet.size()}}) +
                  "\n"};
}

Response connect_runner(Routes& routes, const net::Request& request) {
  const dispatch::Knock knock{request.headers.get(protocol::version_header),
                              request.headers.get(protocol::release_header), bearer(request),
                              request.headers.get(protocol::token_header)};
  if (const auto admitted = dispatch::admit(routes.context.database, knock, routes.runner_token); !admitted)
    return text_response(admitted.error().status, admitted.error().message);
  return {.websocket = [&routes, knock](ChannelPtr channel) {
    spawn(routes.context.api.loop(), routes.fleet.serve(std::move(channel), knock.credential));
  }};
}

// As with a log, the address stands only in the job's check.
Response send_artifact(Routes& routes, const std::string& blob) {
  const auto artifact = routes.stashes.find_by_blob(blob);
  if (!artifact || artifact->kind != db::Stash::Kind::artifact)
    return text_response(404, "No such artifact. It may have expired.");
  return {.headers = {{"content-type", "application/zstd"},
                      {"content-disposition",
                       fmt::format("attachment; filename*=UTF-8''{}.tar.zst", net::percent_encode(artifact->name))}},
          .file = routes.stashes.path(blob).value()};
}

// The key stands only in the job's check, so whoever may read that may read the log.
Response send_log(Routes& routes, db::Id id, std::string_view query) {
  const auto job = db::find_job(routes.context.database, id);
  if (!job || job->log_key.empty() ||
      !equals_in_constant_time(net::form_field(query, "key").value_or(""), job->log_key)) {
    return text_response(404, "No such log. Follow the link on the job's check.");
  }
  Response response{.headers = {{"content-type", "text/plain; charset=utf-8"}, {"cache-control", "no-store"}}};
  if (routes.logs.size(id) > 0) response.file = routes.logs.path(id);
  return response;
}

Task<Response> answer_from_state(Routes& routes, net::Request request, std::string path, std::string query) {
  static const RE2 log_path{R"(/api/v1/jobs/(\d+)/log)"};
  static const RE2 artifact_path{R"(/api/v1/artifacts/(\w+))"};
  if (path == "/healthz") co_return health(routes);
  if (path == "/metrics") co_return routes.metrics.answer(request);
  if (path == protocol::connect_path) co_return connect_runner(routes, request);
  if (std::string blob; RE2::FullMatch(path, artifact_path, &blob)) co_return send_artifact(routes, blob);
  if (db::Id job = 0; RE2::FullMatch(path, log_path, &job)) co_return send_log(routes, job, query);
  co_return text_response(404, "Not found. GitHub's webhooks go to /webhook.");
}

Response wrong_method(const std::string& allowed) {
  Response response =
      text_response(405, fmt::format("Only {} is allowed here. GitHub's webhooks go to /webhook.", allowed));
  response.headers["allow"] = allowed;
  return response;
}

}  // namespace

Task<Response> Routes::answer(net::Request request) {
  const auto question_mark = request.url.find('?');
  std::string path = request.url.substr(0, question_mark);
  std::string query = question_mark == std::string::npos ? "" : request.url.substr(question_mark + 1);
  const std::string method = path == "/webhook" ? "POST" : "GET";
  if (request.method != method) co_return wrong_method(method);
  if (path == "/webhook") co_return co_await intake.receive(std::move(request));
  co_return co_await run_on(context.api.loop(),
                            answer_from_state(*this, std::move(request), std::move(path), std::move(query)));
}

}  // namespace paddock::app
