#pragma once

#include <map>
#include <string>

#include "base/async/task.hpp"
#include "db/runs.hpp"
#include "workflows/quarantine.hpp"

namespace paddock::dispatch {

// What the dispatcher needs from where the code comes from: GitHub for a server, the checkout for a local run.
class Origin {
 public:
  struct Wanted {
    std::string repository;  // owner/name; empty for the run's own.
    std::string ref;         // A name, a full ref or a commit; empty for the default branch.
    std::string token;       // For another repository that is private.
    bool with_all_refs = false;
    // For an action or a workflow: a fetch made since then will do, or any copy if there can be no fetch now.
    std::optional<Time> fresh_after;
  };

  struct Located {
    fs::path mirror;
    std::string commit;
    std::string ref;
  };

  // "read" or "write" by scope, as workflows spell it.
  using Permissions = std::map<std::string, std::string>;

  struct Token {
    std::string value;
    std::string notice;  // What it lacks of what was asked.
  };

  virtual ~Origin() = default;

  // Gets a commit into a mirror, if this run may have it.
  virtual Task<Result<Located>> locate(db::Run run, Wanted wanted) = 0;
  // For the job's repository alone, until the job ends.
  virtual Task<Result<Token>> make_token(db::Id repository, db::Id job, Permissions permissions) = 0;
  virtual Result<Json> secrets(db::Id repository) = 0;
  virtual Json variables(db::Id repository) = 0;
  // As the default branch has it now.
  virtual Task<Result<workflows::Quarantine>> quarantine(db::Id repository) = 0;
};

}  // namespace paddock::dispatch
