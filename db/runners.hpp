#pragma once

#include "db/database.hpp"

namespace paddock::db {

// A runner that has enrolled.
struct Runner {
  Id id = 0;
  std::string name;
  std::string group_name;
  std::string credential;  // Its SHA-256.
  bool revoked = false;
  std::string offer;  // JSON: what it last had to give.
  bool connected = false;
  Time seen_at;

  PADDOCK_ROW("runners", id, name, group_name, credential, revoked, offer, connected, seen_at)
};

std::optional<Runner> find_runner(Database& database, std::string_view credential);
std::vector<Runner> all_runners(Database& database);
// Leaves `revoked` alone, which another process may have set.
void note_runner(Database& database, Id id, std::string_view name, std::string_view offer, bool connected);
void note_all_disconnected(Database& database);
// Gives how many of that name were not yet revoked.
int revoke_runners(Database& database, std::string_view name);
std::vector<Id> revoked_runners(Database& database);

}  // namespace paddock::db
