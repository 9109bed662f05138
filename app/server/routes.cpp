#include "app/server/routes.hpp"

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
    spawn(routes.context.api.loop(), routes.fleet.serve(std::move(channel), knock.credential, knock.is_for_one_job()));
  }};
}

Task<Response> answer_from_state(Routes& routes, net::Request request, std::string path) {
  if (request.method == "GET") {
    if (path == "/healthz") co_return health(routes);
    if (path == "/metrics") co_return routes.metrics.answer(request);
    if (path == protocol::connect_path) co_return connect_runner(routes, request);
  }
  co_return co_await routes.site.answer(std::move(request));
}

}  // namespace

Task<Response> Routes::answer(net::Request request) {
  std::string path = request.url.substr(0, request.url.find('?'));
  if (path != "/webhook")
    co_return co_await run_on(context.api.loop(), answer_from_state(*this, std::move(request), std::move(path)));
  if (request.method == "POST") co_return co_await intake.receive(std::move(request));
  Response refusal = text_response(405, "Only POST is allowed here.");
  refusal.headers["allow"] = "POST";
  co_return refusal;
}

}  // namespace paddock::app
