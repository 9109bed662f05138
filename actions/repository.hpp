#pragma once

#include <optional>
#include <string>

#include "actions/api/api.hpp"
#include "base/text/text.hpp"

// What we read of a repository.
namespace paddock::actions {

struct Pull {
  db::Id number = 0;
  bool open = false;
  std::string author;        // Empty for a deleted account.
  bool contributor = false;  // Whether the author has had a commit merged, or belongs to the project.
  std::string head_sha;
  std::string head_ref;
  db::Id head_repository = 0;  // 0 once a fork is deleted.
  std::string head_owner;
  std::string base_ref;
  Time updated_at;
  Json json;

  bool merged() const { return json_at(json, {"merged"}) == true; }
  // Anyone can open a pull request from someone else's fork, whose owner then decides what it holds.
  bool is_authors_branch(db::Id base_repository) const {
    return head_repository == base_repository || equals_ignoring_case(head_owner, author);
  }
  bool has_label(const std::string& name) const;
};

Task<Result<Pull>> get_pull(Api& api, db::Repository repository, db::Id number);

// Whether an event's sender is our own App, as it is for what a job does with its token.
Task<Result<bool>> is_our_bot(Api& api, db::Repository repository, Json sender);

Task<Result<bool>> can_write(Api& api, db::Repository repository, std::string login);

// The team is org/slug. Members of its child teams count, and those who are only invited do not.
Task<Result<bool>> is_team_member(Api& api, db::Repository repository, std::string team, std::string login);

Task<Result<Strings>> list_branches(Api& api, db::Repository repository);

// True also where GitHub's list of the files is cut off.
Task<Result<bool>> changes_file(Api& api, db::Repository repository, const Pull& pull, std::string path);

// From the default branch unless a ref is given; nothing if there is no such file.
Task<Result<std::optional<std::string>>> read_contents(Api& api, db::Repository repository, std::string path,
                                                       std::string ref = {});

// Looks a repository up by its name, with its installation.
Task<Result<std::pair<db::Repository, std::string>>> find_with_default_branch(Api& api, std::string full_name);

Task<Result<bool>> has_folder(Api& api, db::Repository repository, std::string path, std::string ref);

struct Reviews {
  Strings approvers;                     // Those whose standing review approves the very commit.
  Strings outdated;                      // Those whose standing review approves another, or is too old.
  std::map<db::Id, std::string> states;  // Of every review.
};

Task<Result<Reviews>> read_reviews(Api& api, db::Repository repository, db::Id number, std::string sha, Time after);

}  // namespace paddock::actions
