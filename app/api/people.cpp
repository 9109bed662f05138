// Signing in, tokens, and the record of requests.
#include <re2/re2.h>

#include "app/api/call.hpp"
#include "app/api/tokens.hpp"
#include "base/net/url.hpp"
#include "base/system/process.hpp"
#include "base/text/unicode.hpp"

namespace paddock::app::api {
namespace {

constexpr Duration time_to_sign_in = 10min;

bool is_secure(const Call& call) { return call.site.server->public_url.starts_with("https:"); }

// With this prefix, a browser takes the cookie from no other host, not even a sibling.
std::string cookie_name(const Call& call, std::string_view purpose) {
  return fmt::format("{}paddock_{}", is_secure(call) ? "__Host-" : "", purpose);
}

std::string read_cookie(const Call& call, std::string_view purpose) {
  const std::string start = cookie_name(call, purpose) + "=";
  for (const auto& cookie : split(call.request.headers.get("cookie"), ";")) {
    if (cookie.starts_with(start)) return cookie.substr(start.size());
  }
  return {};
}

std::string cookie(const Call& call, std::string_view purpose, std::string_view value, Duration lifetime) {
  return fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{}", cookie_name(call, purpose), value,
                     std::chrono::ceil<std::chrono::seconds>(lifetime).count(), is_secure(call) ? "; Secure" : "");
}

// Browsers read //host and /\host as other sites, and drop tabs and line ends first.
std::string own_path(const std::string& path) {
  return path.size() <= 1000 && RE2::FullMatch(path, R"(/(\w[!-\[\]-~]*)?)") ? path : "/";
}

Result<actions::SignIn> attempt_with(const Call& call, std::string verifier) {
  const Server& server = *call.site.server;
  if (server.options.oauth.id.empty())
    return refusal(404, "Signing in is off. The server file needs github.client-id and github.client-secret-file.");
  return actions::SignIn{server.public_url.empty() ? "" : server.public_url + "/auth/callback", std::move(verifier)};
}

void end_session(Call& call) {
  if (call.credential && call.credential->is_session) db::delete_credential(call.database, call.credential->id);
}

std::vector<db::Credential> own_tokens(const Call& call) {
  auto tokens = db::live_tokens(call.database);
  std::erase_if(tokens, [&](const db::Credential& token) {
    return !equals_ignoring_case(token.login, call.credential->login) ||
           (token.account != 0 && call.credential->account != 0 && token.account != call.credential->account);
  });
  return tokens;
}

}  // namespace

Result<> identify(Call& call) {
  if (call.site.server == nullptr) {
    call.person = {{user_name()}, true, "dashboard"};
    return {};
  }
  constexpr std::string_view scheme = "bearer ";
  const std::string header = call.request.headers.get("authorization");
  // Any other scheme is meant for a proxy in front of us.
  if (ascii_lower(header).starts_with(scheme)) {
    call.credential = db::redeem(call.database, trim(std::string_view{header}.substr(scheme.size())), false);
    if (!call.credential) return refusal(401, "The token is wrong, expired or revoked.");
    call.person.via = call.request.headers.get("user-agent").starts_with("paddock/") ? "command line" : "api";
  } else if (const std::string secret = read_cookie(call, "session"); !secret.empty()) {
    call.credential = db::redeem(call.database, secret, true);
    call.person.via = "dashboard";
  }
  if (!call.credential) return {};
  call.person.is_host = call.credential->login.empty();
  // No login has a colon.
  call.person.account = {call.person.is_host ? "token:" + call.credential->name : call.credential->login,
                         call.credential->account};
  return {};
}

// The attempt lives in the browser's cookie alone, so a stranger's visit costs the server nothing.
Answer begin_sign_in(Call& call) {
  CO_TRY_SET(const auto attempt, attempt_with(call, random_token() + random_token()));
  const Server& server = *call.site.server;
  const std::string kept =
      fmt::format("v={}&next={}", attempt.verifier, net::percent_encode(own_path(call.text("next"))));
  co_return net::Response{302,
                          {{"location", actions::sign_in_url(server.context.api.app(), server.options.oauth, attempt)},
                           {"set-cookie", cookie(call, "sign_in", kept, time_to_sign_in)}}};
}

Answer finish_sign_in(Call& call) {
  const std::string kept = read_cookie(call, "sign_in");
  CO_TRY_SET(const auto attempt, attempt_with(call, net::form_field(kept, "v").value_or("")));
  // GitHub comes here unasked once the App has been installed.
  if (call.text("state").empty() && !call.text("setup_action").empty())
    co_return net::Response{302, {{"location", "/"}}};
  if (attempt.verifier.empty() || !equals_in_constant_time(call.text("state"), attempt.state()))
    co_return net::text_response(400, "This browser did not begin this sign-in, or took too long. Sign in again.");
  net::Response response{302, {{"location", own_path(net::form_field(kept, "next").value_or(""))}}};
  if (call.text("error") == "access_denied") co_return response;

  Server& server = *call.site.server;
  const auto account = co_await actions::finish_sign_in(server.network, server.context.api.app(), server.options.oauth,
                                                        attempt, call.text("code"));
  if (!account)
    co_return net::text_response(account.error().transient ? 502 : 400,
                                 "Cannot sign you in. " + account.error().message);
  end_session(call);
  db::Credential session{.is_session = true, .login = account->login, .account = account->id};
  response.headers["set-cookie"] =
      cookie(call, "session", db::issue(call.database, session, server.options.session), server.options.session);
  co_return response;
}

Answer sign_out(Call& call) {
  end_session(call);
  co_return net::Response{204, {{"set-cookie", cookie(call, "session", "", 0s)}}};
}

Result<Json> show_me(Call& call) {
  const Server* server = call.site.server;
  return Json{{"user", call.person.is_known() ? Json(call.person.account.login) : Json{}},
              {"local", server == nullptr},
              {"sign_in", server != nullptr && !server->options.oauth.id.empty()},
              {"can", {{"see_fleet", call.sees_fleet()}, {"operate", call.is_operator()}}},
              {"github_url", server == nullptr ? "" : server->context.api.app().git_url},
              {"version", PADDOCK_VERSION}};
}

Json token_json(const db::Credential& token) {
  return {{"id", token.id},
          {"name", token.name},
          {"user", token.login.empty() ? Json{} : Json(token.login)},
          {"created_at", or_null(token.created_at)},
          {"expires_at", or_null(token.expires_at)},
          {"used_at", or_null(token.used_at)}};
}

Result<Json> make_token(db::Database& database, const bot::Person& maker, db::Credential token, std::int64_t days) {
  if (count_characters(token.name) > 64 || !RE2::FullMatch(token.name, R"([\pL\pN][\pL\pN ._@-]*)"))
    return fail("a token needs a name of up to 64 letters, digits, spaces and . _ @ -");
  if (days < 1 || days > 366) return fail("a token can last from 1 to 366 days");
  const std::string secret = db::issue(database, token, 24h * days);
  db::record_request(database, {.who = maker.account.login,
                                .via = maker.via,
                                .what = fmt::format("create token {} ({}) for {}", token.id, token.name,
                                                    token.login.empty() ? "the host" : token.login)});
  Json made = token_json(token);
  made["token"] = secret;
  return made;
}

Result<Json> revoke_among(db::Database& database, const bot::Person& revoker, std::span<const db::Credential> tokens,
                          db::Id id) {
  const auto token = std::ranges::find(tokens, id, &db::Credential::id);
  if (token == tokens.end()) return refusal(404, "there is no such token");
  db::delete_credential(database, id);
  db::record_request(
      database,
      {.who = revoker.account.login, .via = revoker.via, .what = fmt::format("revoke token {} ({})", id, token->name)});
  return Json{{"message", fmt::format("The token {} is revoked.", quote(token->name))}};
}

Result<Json> list_tokens(Call& call) {
  Json tokens = Json::array();
  for (const auto& token : own_tokens(call)) tokens.push_back(token_json(token));
  return Json{{"tokens", tokens}};
}

Result<Json> create_token(Call& call) {
  constexpr std::size_t max_tokens = 50;
  // Or a stolen token could outlive its revocation.
  if (!call.credential->is_session) return refusal(403, "A token cannot make another. Sign in to the dashboard.");
  TRY(call.expect_body({{"name", "laptop"}, {"days", default_token_days}}));
  if (own_tokens(call).size() >= max_tokens) return refusal(409, "You have 50 tokens. Revoke one first.");
  return make_token(
      call.database, call.person,
      {.login = call.credential->login, .account = call.credential->account, .name = text_at(call.body, {"name"})},
      call.body.contains("days") ? number_at(call.body, {"days"}) : default_token_days);
}

Result<Json> revoke_token(Call& call) {
  return revoke_among(call.database, call.person, own_tokens(call), parse_number(call.parts[0]).value_or(0));
}

Result<Json> list_requests(Call& call) {
  TRY_SET(const auto limit, call.limit());
  TRY_SET(const auto after, call.after());
  TRY_SET(const auto pull, call.number("pull", 0));
  if (!call.parts.empty()) call.readable = {{call.repository}};
  auto records = db::requests_before(call.database, after, call.repository.id, pull, limit + 1);
  const Json next = cut_page(records, limit, &db::RequestRecord::id);
  Json list = Json::array();
  for (const auto& record : records) {
    const db::Repository* repository = call.find_readable(record.repository);
    if (repository == nullptr && record.repository != 0) continue;
    list.push_back({{"id", record.id},
                    {"at", or_null(record.at)},
                    {"who", record.who},
                    {"via", record.via},
                    {"what", record.what},
                    {"repository", repository == nullptr ? Json{} : Json(repository->full_name)},
                    {"pull", or_null(record.pull)},
                    {"run", or_null(record.run)},
                    {"refused", record.refused},
                    {"answer", record.answer}});
  }
  return Json{{"requests", list}, {"next", next}};
}

}  // namespace paddock::app::api
