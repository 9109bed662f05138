#pragma once

#include "db/database.hpp"

namespace paddock::db {

// An operator's word that a runner, or one of its cards, is to take no job.
struct Hold {
  std::string runner;  // Its name, which outlasts its credential.
  std::string kind;    // Empty for the whole runner.
  int card = 0;
  std::string given_by;
  std::string reason;
  Time at;

  bool operator==(const Hold&) const = default;
  PADDOCK_ROW("holds", runner, kind, card, given_by, reason, at)
};

inline std::vector<Hold> all_holds(Database& database) { return database.select<Hold>("ORDER BY 1, 2, 3"); }

// False if there was none.
inline bool lift_hold(Database& database, const Hold& hold) {
  return database.run("DELETE FROM holds WHERE runner = ? AND kind = ? AND card = ?", hold.runner, hold.kind,
                      hold.card) > 0;
}

}  // namespace paddock::db
