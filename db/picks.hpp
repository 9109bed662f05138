#pragma once

#include "db/commands.hpp"

namespace paddock::db {

// A request for a pull request that backports or reverts another.
struct Pick {
  enum class State { waiting, working, over };  // The first is for the merge.

  Id id = 0;
  Id repository = 0;
  Id pull = 0;
  std::string branch;  // Where to backport to; empty for a revert.
  std::string asked_by;
  Id comment = 0;
  std::string label;  // Where no comment asked.
  Time labelled_at;   // On GitHub's clock.
  State state = State::waiting;
  std::string head;  // Our commit, recorded before it is pushed.
  Id opened = 0;     // The pull request that this request made.

  bool reverts() const { return branch.empty(); }
  PADDOCK_ROW("picks", id, repository, pull, branch, asked_by, comment, label, labelled_at, state, head, opened)
};

NLOHMANN_JSON_SERIALIZE_ENUM(Pick::State, {{Pick::State::waiting, "waiting"},
                                           {Pick::State::working, "working"},
                                           {Pick::State::over, "over"}})

std::optional<Pick> find_pick(Database& database, Id id);
std::vector<Pick> picks_of(Database& database, PullKey pull);  // Oldest first.
bool is_picked_head(Database& database, Id repository, std::string_view sha);

}  // namespace paddock::db
