#include "db/runners.hpp"

namespace paddock::db {

std::optional<Runner> find_runner(Database& database, std::string_view credential) {
  return database.select_one<Runner>("WHERE credential = ?", credential);
}

std::vector<Runner> all_runners(Database& database) { return database.select<Runner>("ORDER BY name, id"); }

void note_runner(Database& database, Id id, std::string_view name, std::string_view offer, bool connected) {
  database.run("UPDATE runners SET name = ?, offer = ?, connected = ?, seen_at = ? WHERE id = ?", name, offer,
               connected, now(), id);
}

void note_all_disconnected(Database& database) {
  database.run("UPDATE runners SET connected = 0, seen_at = ? WHERE connected", now());
}

int revoke_runners(Database& database, std::string_view name) {
  return database.run("UPDATE runners SET revoked = 1 WHERE name = ? AND NOT revoked", name);
}

std::vector<Id> revoked_runners(Database& database) {
  return database.query<Id>("SELECT id FROM runners WHERE revoked");
}

}  // namespace paddock::db
