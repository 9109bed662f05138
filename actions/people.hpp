#pragma once

#include "actions/api/api.hpp"

// Who someone is on GitHub, and what they may see there.
namespace paddock::actions {

struct Account {
  std::string login;
  db::Id id = 0;  // 0 where it is not known.
};

// The App's own name and password in the web flow.
struct OAuthClient {
  std::string id;
  std::string secret;
};

struct SignIn {
  std::string redirect;  // Empty for the App's first callback address.
  std::string verifier;  // Known only to the browser that began it.

  // What GitHub hands back with the code.
  std::string state() const;
};

std::string sign_in_url(const App& app, const OAuthClient& client, const SignIn& attempt);
// The person's token is used once and dropped.
Task<Result<Account>> finish_sign_in(net::Client& network, const App& app, const OAuthClient& client, SignIn attempt,
                                     std::string code);

enum class Role { none, reader, writer };

// For a login that has passed to another account, none.
Task<Result<Role>> role_of(Api& api, db::Repository repository, Account account, Priority priority);
// The repository's record; it fails if its name has passed to another.
Task<Result<Json>> get_repository(Api& api, db::Repository repository, Priority priority);

}  // namespace paddock::actions
