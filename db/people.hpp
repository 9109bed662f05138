#pragma once

#include "db/database.hpp"

// Who can use the API, and what they have asked for.
namespace paddock::db {

// A browser's session, or a token.
struct Credential {
  Id id = 0;
  bool is_session = false;
  std::string digest;  // SHA-256 of its secret.
  std::string login;   // Empty for a host token.
  Id account = 0;      // GitHub's number for that login, where it is known: a login can pass to someone else.
  std::string name;
  Time created_at;
  Time expires_at;
  Time used_at;

  PADDOCK_ROW("credentials", id, is_session, digest, login, account, name, created_at, expires_at, used_at)
};

// Stores it, and gives its secret.
std::string issue(Database& database, Credential& credential, Duration lifetime);
// Notes the use. Nothing once it has expired.
std::optional<Credential> redeem(Database& database, std::string_view secret, bool is_session);
std::vector<Credential> live_tokens(Database& database);
void delete_credential(Database& database, Id id);

struct RequestRecord {
  Id id = 0;
  Time at = now();
  std::string who;
  std::string via;
  std::string what;
  Id repository = 0;  // These three are 0 where there is none.
  Id pull = 0;
  Id run = 0;
  bool refused = false;
  std::string answer;

  PADDOCK_ROW("requests", id, at, who, via, what, repository, pull, run, refused, answer)
};

// Keeps only the start of long texts.
void record_request(Database& database, RequestRecord record);
// Newest first. A repository or pull of 0 stands for all.
std::vector<RequestRecord> requests_before(Database& database, Id before, Id repository, Id pull, std::int64_t limit);

}  // namespace paddock::db
