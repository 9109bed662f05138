#pragma once

#include "db/commands.hpp"

namespace paddock::db {

// Excuses jobs or policy checks for one pull request, at one head and base.
struct Waiver {
  enum class Kind {
    job,  // By its name, with its matrix legs.
    all,
    targets  // As typed, while the run has no jobs to resolve them by. It excuses nothing until then.
  };

  Id id = 0;
  Id repository = 0;
  Id pull = 0;
  std::string sha;
  std::string base_ref;
  Kind kind = Kind::job;
  std::string subject;
  std::string given_by;
  std::string label;  // Empty if it came in a comment.
  Time labelled_at;   // On GitHub's clock.
  PADDOCK_ROW("waivers", id, repository, pull, sha, base_ref, kind, subject, given_by, label, labelled_at)
};

NLOHMANN_JSON_SERIALIZE_ENUM(Waiver::Kind, {{Waiver::Kind::job, "job"},
                                            {Waiver::Kind::all, "all"},
                                            {Waiver::Kind::targets, "targets"}})

std::vector<Waiver> waivers_on(Database& database, PullKey pull, std::string_view sha, std::string_view base_ref);
// On any head.
std::vector<Waiver> waivers_by_label(Database& database, PullKey pull);
void delete_waiver(Database& database, Id id);

}  // namespace paddock::db
