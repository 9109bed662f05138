#include "actions/people.hpp"

#include "actions/permission.hpp"
#include "base/net/url.hpp"
#include "base/text/text.hpp"

namespace paddock::actions {
namespace {

std::string redirect_field(const SignIn& attempt) {
  return attempt.redirect.empty() ? "" : "&redirect_uri=" + net::percent_encode(attempt.redirect);
}

Task<Result<Json>> ask(net::Client& network, net::Request request) {
  request.headers["accept"] = "application/json";
  CO_TRY_SET(const net::Response response, co_await network.send(std::move(request)));
  if (response.status != 200) co_return fail_for_now("GitHub answered {}", response.status);
  co_return parse_json(response.body);
}

}  // namespace

std::string SignIn::state() const { return hex(sha256("state " + verifier)); }

std::string sign_in_url(const App& app, const OAuthClient& client, const SignIn& attempt) {
  return fmt::format("{}/login/oauth/authorize?client_id={}&state={}&code_challenge={}&code_challenge_method=S256{}",
                     app.git_url, net::percent_encode(client.id), attempt.state(), base64_url(sha256(attempt.verifier)),
                     redirect_field(attempt));
}

Task<Result<Account>> finish_sign_in(net::Client& network, const App& app, const OAuthClient& client, SignIn attempt,
                                     std::string code) {
  const net::Request exchange{
      .method = "POST",
      .url = app.git_url + "/login/oauth/access_token",
      .headers = {{"content-type", "application/x-www-form-urlencoded"}},
      .body = fmt::format("client_id={}&client_secret={}&code={}&code_verifier={}{}", net::percent_encode(client.id),
                          net::percent_encode(client.secret), net::percent_encode(code),
                          net::percent_encode(attempt.verifier), redirect_field(attempt))};
  CO_TRY_SET(const Json grant, co_await ask(network, exchange));
  const std::string token = text_at(grant, {"access_token"});
  if (token.empty()) co_return fail("GitHub refused: {}", text_at(grant, {"error_description"}));

  const net::Request question{.url = app.api_url + "/user", .headers = {{"authorization", "Bearer " + token}}};
  CO_TRY_SET(const Json user, co_await ask(network, question));
  Account account{text_at(user, {"login"}), number_at(user, {"id"})};
  if (account.login.empty() || account.id == 0) co_return fail("GitHub named no user");
  co_return account;
}

Task<Result<Role>> role_of(Api& api, db::Repository repository, Account account, Priority priority) {
  CO_TRY_SET(const Permission permission, co_await permission_of(api, repository, account, priority));
  if (permission >= Permission::write) co_return Role::writer;
  co_return permission == Permission::read ? Role::reader : Role::none;
}

Task<Result<Json>> get_repository(Api& api, db::Repository repository, Priority priority) {
  CO_TRY_SET(Json found, co_await api.call(repository, {.priority = priority}));
  if (number_at(found, {"id"}) != repository.id) co_return fail("{} is now another repository", repository.full_name);
  co_return found;
}

}  // namespace paddock::actions
