#pragma once

#include "actions/api/api.hpp"
#include "base/text/text.hpp"

// Opening pull requests from branches of our own.
namespace paddock::actions {

struct NewPull {
  std::string branch;
  std::string base_ref;
  std::string title;
  std::string body;
};

// What the App lacks for it, as its settings page names that. A token is made for this, as one from before a
// permission was granted does not have it.
Task<Result<Strings>> lacking_to_open_pulls(Api& api, db::Repository repository);

// The newest pull request from that branch, open or not; 0 if there is none.
Task<Result<db::Id>> find_pull_from(Api& api, db::Repository repository, std::string branch);

// Fails for now if the branch has one already.
Task<Result<db::Id>> open_pull(Api& api, db::Repository repository, NewPull pull);

}  // namespace paddock::actions
