#include "db/waivers.hpp"

namespace paddock::db {

std::vector<Waiver> waivers_on(Database& database, PullKey pull, std::string_view sha, std::string_view base_ref) {
  return database.select<Waiver>("WHERE repository = ? AND pull = ? AND sha = ? AND base_ref = ? ORDER BY id",
                                 pull.repository, pull.pull, sha, base_ref);
}

std::vector<Waiver> waivers_by_label(Database& database, PullKey pull) {
  return database.select<Waiver>("WHERE repository = ? AND pull = ? AND label != ''", pull.repository, pull.pull);
}

void delete_waiver(Database& database, Id id) { database.run("DELETE FROM waivers WHERE id = ?", id); }

}  // namespace paddock::db
