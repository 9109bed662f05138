#include "db/people.hpp"

#include "base/crypto.hpp"
#include "base/text/text.hpp"

namespace paddock::db {
namespace {

// Each write waits for the disk, which a page's every request should not.
constexpr Duration precision_of_use = 1h;
constexpr std::size_t max_text_bytes = 1000;
constexpr Id max_records = 200'000;

}  // namespace

std::string issue(Database& database, Credential& credential, Duration lifetime) {
  std::string secret = (credential.is_session ? "" : "pdk_") + random_token() + random_token();
  credential.digest = hex(sha256(secret));
  credential.created_at = now();
  credential.expires_at = credential.created_at + lifetime;
  database.transaction([&] {
    database.run("DELETE FROM credentials WHERE expires_at <= ?", now());
    database.save(credential);
  });
  return secret;
}

std::optional<Credential> redeem(Database& database, std::string_view secret, bool is_session) {
  auto found = database.select_one<Credential>("WHERE digest = ? AND is_session = ? AND expires_at > ?",
                                               hex(sha256(secret)), is_session, now());
  if (found && !is_session && now() - found->used_at > precision_of_use)
    database.run("UPDATE credentials SET used_at = ? WHERE id = ?", now(), found->id);
  return found;
}

std::vector<Credential> live_tokens(Database& database) {
  return database.select<Credential>("WHERE NOT is_session AND expires_at > ? ORDER BY id", now());
}

void delete_credential(Database& database, Id id) { database.run("DELETE FROM credentials WHERE id = ?", id); }

void record_request(Database& database, RequestRecord record) {
  for (std::string* text : {&record.what, &record.answer}) *text = std::string{utf8_head(trim(*text), max_text_bytes)};
  database.transaction([&] {
    database.save(record);
    database.run("DELETE FROM requests WHERE id <= ?", record.id - max_records);
  });
}

std::vector<RequestRecord> requests_before(Database& database, Id before, Id repository, Id pull, std::int64_t limit) {
  if (repository == 0) return database.select<RequestRecord>("WHERE id < ? ORDER BY id DESC LIMIT ?", before, limit);
  return database.select<RequestRecord>("WHERE id < ? AND repository = ? AND ? IN (0, pull) ORDER BY id DESC LIMIT ?",
                                        before, repository, pull, limit);
}

}  // namespace paddock::db
