#pragma once

#include "db/policy.hpp"
#include "runners/dispatch/checks.hpp"

namespace paddock::dispatch {

// With its waiver, if it has one.
Check as_check(db::Database& database, const db::PolicyCheck& stored);

// What the open pull requests on a commit have to say under a check's name. One whose code has no leave to run is
// heard only where no other is.
std::vector<Check> policy_contributions(db::Database& database, db::Id repository, const std::string& sha,
                                        const std::string& name);

}  // namespace paddock::dispatch
