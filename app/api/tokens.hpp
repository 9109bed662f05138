#pragma once

#include "bot/access.hpp"
#include "db/people.hpp"

// What the API and `paddock token` share. Both changes are put on record.
namespace paddock::app::api {

inline constexpr int default_token_days = 90;

Json token_json(const db::Credential& token);
// Only this answer has the secret.
Result<Json> make_token(db::Database& database, const bot::Person& maker, db::Credential token, std::int64_t days);
Result<Json> revoke_among(db::Database& database, const bot::Person& revoker, std::span<const db::Credential> tokens,
                          db::Id id);

}  // namespace paddock::app::api
