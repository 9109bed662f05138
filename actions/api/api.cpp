#include "actions/api/api.hpp"

#include <re2/re2.h>

#include "actions/meters.hpp"
#include "base/net/url.hpp"
#include "base/text/text.hpp"

namespace paddock::actions {
namespace {

constexpr int max_redirects = 5;
constexpr int max_pages = 100;
constexpr std::size_t page_size = 100;
// A new token may be refused until it has spread through GitHub.
constexpr Duration time_to_spread = 5s;

std::string next_link(const std::string& header) {
  static const RE2 pattern{R"re(<([^>]*)>;\s*rel="next")re"};
  std::string url;
  RE2::PartialMatch(header, pattern, &url);
  return url;
}

Error refusal(const net::Response& response, std::optional<Duration> rate_limit) {
  const Json body = parse_json(response.body).value_or(Json{});
  std::string message = text_at(body, {"message"});
  for (const Json& detail : json_at(body, {"errors"})) {
    if (const std::string more = text_at(detail, {"message"}); !more.empty()) message += ": " + more;
  }
  if (const auto needed = response.headers.get("x-accepted-github-permissions");
      !needed.empty() && message.contains("not accessible")) {
    message += fmt::format(" (the App needs {})", needed);
  }
  if (response.status == 401 && message.contains("JSON web token"))
    message += " (check github.app-id and github.private-key-file)";
  return {.message = fmt::format("GitHub answered {}: {}", response.status, message),
          .transient = rate_limit || response.status >= 500 || response.status == 401,
          .retry_after = rate_limit.value_or(0ms),
          .status = response.status};
}

void count(db::Id installation, const net::Response& response) {
  meters().calls.add({{"status", std::to_string(response.status)}}, 1);
  const auto show = [&](Meter& meter, std::string_view header) {
    if (const std::string value = response.headers.get(header); !value.empty())
      meter.set({{"installation", std::to_string(installation)}}, std::strtod(value.c_str(), nullptr));
  };
  show(meters().quota, "x-ratelimit-limit");
  show(meters().quota_left, "x-ratelimit-remaining");
  show(meters().quota_reset, "x-ratelimit-reset");
}

net::Headers api_headers() {
  return {{"accept", "application/vnd.github+json"}, {"x-github-api-version", "2022-11-28"}};
}

std::string path_in(const db::Repository& repository, std::string_view path) {
  return fmt::format("/repos/{}{}", repository.full_name, path);
}

}  // namespace

bool is_repository_name(const std::string& full_name) {
  static const RE2 pattern{R"([\w-]+/[\w.-]*[\w-][\w.-]*)"};
  return RE2::FullMatch(full_name, pattern);
}

Api::Api(Executor loop, net::Client& client, db::Database& database, App app)
    : loop_(std::move(loop)), client_(client), app_(std::move(app)), cache_(database) {}

Api::Installation& Api::state_of(db::Id installation) {
  return installations_.try_emplace(installation, loop_).first->second;
}

bool Api::has_quota(db::Id installation, Priority priority) {
  return state_of(installation).budget.wait_for({}, priority, github_time()) == 0ms;
}

std::string Api::make_jwt() const {
  const auto seconds = std::chrono::system_clock::to_time_t(github_time());
  const std::string content =
      base64_url(R"({"alg":"RS256","typ":"JWT"})") + "." +
      base64_url(dump_json({{"iat", seconds - 60}, {"exp", seconds + 540}, {"iss", std::to_string(app_.id)}}));
  return content + "." + base64_url(app_.key.sign_sha256(content));
}

Task<Result<std::string>> Api::token(db::Id installation, Duration lasting) {
  Installation& state = state_of(installation);
  if (state.expires_at > github_time() + lasting) co_return state.token;
  const Time asked_at = now();
  const auto turn = co_await state.minting.enter();
  if (state.minted_at >= asked_at && state.expires_at != Time{}) co_return state.token;
  const Call mint{.method = "POST", .path = fmt::format("/app/installations/{}/access_tokens", installation)};
  CO_TRY_SET(const Page page, co_await send(as_app, mint));
  state.token = text_at(page.body, {"token"});
  state.expires_at = parse_iso_time(text_at(page.body, {"expires_at"}));
  state.permissions = json_at(page.body, {"permissions"});
  state.minted_at = now();
  co_return state.token;
}

Task<Result<Json>> Api::permissions(db::Id installation) {
  CO_TRY(co_await token(installation));
  co_return state_of(installation).permissions;
}

// Whoever has the App's key can make tokens anyway.
std::string Api::sealing_key() const { return app_.key.sign_sha256("the key for stored tokens"); }

std::string Api::seal(const std::string& token) const { return paddock::seal(sealing_key(), "token", token); }

Task<Result<>> Api::revoke(std::string sealed_token) {
  CO_TRY_SET(const std::string token, unseal(sealing_key(), "token", sealed_token));
  const net::Request request{.method = "DELETE", .url = app_.api_url + "/installation/token", .headers = api_headers()};
  CO_TRY_SET(const net::Response response, co_await following_redirects(request, token));
  // A 401 says that it has expired, or that an earlier try worked.
  if (response.status / 100 == 2 || response.status == 401) co_return Result<>{};
  co_return std::unexpected(refusal(response, Budget{}.record({}, response, github_time())));
}

Task<Result<net::Response>> Api::following_redirects(net::Request request, std::string credential) {
  const std::string home = net::parse_url(app_.api_url).value().origin();
  for (int followed = 0; followed <= max_redirects; ++followed) {
    CO_TRY_SET(const net::Url url, net::parse_url(request.url));
    request.headers.erase("authorization");
    if (url.origin() == home) request.headers["authorization"] = "Bearer " + credential;
    CO_TRY_SET(net::Response response, co_await client_.send(request));
    if (response.status / 100 != 3 || !response.headers.contains("location")) co_return response;
    CO_TRY_SET(request.url, net::resolve_url(request.url, response.headers.get("location")));
  }
  co_return fail("GitHub redirected a call more than {} times", max_redirects);
}

Task<Result<net::Response>> Api::authenticated(db::Id installation, net::Request request) {
  Installation& state = state_of(installation);
  for (bool mended = false;;) {
    std::string credential;
    if (installation == as_app) {
      credential = make_jwt();
    } else {
      CO_TRY_SET(credential, co_await token(installation));
    }
    CO_TRY_SET(net::Response response, co_await following_redirects(request, credential));
    if (const Time date = parse_http_time(response.headers.get("date")); date != Time{}) {
      // The header drops fractions of a second, so a small difference is no drift.
      clock_offset_ = std::chrono::abs(date - now()) > 5s ? date - now() : 0ms;
    }
    if (response.status != 401) co_return response;
    if (installation != as_app && credential == state.token && now() - state.minted_at < time_to_spread) {
      co_await sleep_for(500ms);
    } else if (std::exchange(mended, true)) {
      co_return response;
    } else if (credential == state.token) {
      state.expires_at = {};
    }
  }
}

Task<Result<Page>> Api::send(db::Id installation, Call call) {
  net::Request request{.method = call.method,
                       .url = call.path.starts_with('/') ? app_.api_url + call.path : call.path,
                       .headers = api_headers()};
  if (!call.body.is_null()) {
    request.body = dump_json(call.body);
    request.headers["content-type"] = "application/json";
  }
  const std::string key = fmt::format("{} {} {}", installation, call.method, request.url);
  Budget& budget = state_of(installation).budget;
  if (const Duration wait = budget.wait_for(key, call.priority, github_time()); wait > 0ms) {
    co_return std::unexpected(Error{"GitHub's rate limit has been reached", true, wait, 429});
  }
  const auto cached = cache_.find(key);
  if (cached) request.headers["if-none-match"] = cached->etag;

  CO_TRY_SET(const net::Response response, co_await authenticated(installation, std::move(request)));
  count(installation, response);
  const auto rate_limit = budget.record(key, response, github_time());
  if (response.status == 304 && cached) co_return Page{parse_json(cached->body).value(), cached->next_page};
  if (response.status / 100 != 2) co_return std::unexpected(refusal(response, rate_limit));
  auto body = response.body.empty() ? Json{} : parse_json(response.body);
  if (!body) co_return fail_for_now("GitHub's answer is not JSON: {}", body.error().message);
  Page page{std::move(*body), next_link(response.headers.get("link"))};
  // A full last page keeps its ETag when another is added after it, so a stored copy would hide that one.
  const bool may_gain_a_page = page.next.empty() && page.body.is_array() && page.body.size() == page_size;
  if (call.method == "GET" && response.headers.contains("etag") && !page.body.is_null() && !may_gain_a_page) {
    cache_.store({.key = key, .etag = response.headers.get("etag"), .next_page = page.next, .body = response.body});
  }
  co_return page;
}

Task<Result<Json>> Api::call(db::Repository repository, Call call) {
  call.path = path_in(repository, call.path);
  CO_TRY_SET(Page page, co_await send(repository.installation, std::move(call)));
  co_return std::move(page.body);
}

Task<Result<Json>> Api::get(db::Repository repository, std::string path) {
  return call(std::move(repository), {.path = std::move(path)});
}

Task<Result<Json>> Api::list(db::Repository repository, std::string path, std::string member) {
  Json items = Json::array();
  Call call{.path =
                fmt::format("{}{}per_page={}", path_in(repository, path), path.contains('?') ? '&' : '?', page_size)};
  for (int pages = 0; !call.path.empty(); ++pages) {
    if (pages == max_pages) co_return fail("GitHub's list {} has over {} pages", path, max_pages);
    CO_TRY_SET(Page page, co_await send(repository.installation, call));
    Json& found = member.empty() || !page.body.is_object() ? page.body : page.body[member];
    if (!found.is_array()) co_return fail_for_now("GitHub's answer to {} holds no list", path);
    for (Json& item : found) items.push_back(std::move(item));
    call.path = page.next;
  }
  co_return items;
}

}  // namespace paddock::actions
