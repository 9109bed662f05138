#include "db/picks.hpp"

namespace paddock::db {

std::optional<Pick> find_pick(Database& database, Id id) { return database.select_one<Pick>("WHERE id = ?", id); }

std::vector<Pick> picks_of(Database& database, PullKey pull) {
  return database.select<Pick>("WHERE repository = ? AND pull = ? ORDER BY id", pull.repository, pull.pull);
}

bool is_picked_head(Database& database, Id repository, std::string_view sha) {
  return database.number("SELECT 1 FROM picks WHERE repository = ? AND head = ?", repository, sha) != 0;
}

}  // namespace paddock::db
