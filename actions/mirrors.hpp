#pragma once

#include <optional>
#include <string>
#include <vector>

#include "actions/api/api.hpp"
#include "actions/mirror_store.hpp"

namespace paddock::actions {

// The tree that a run tests.
struct Sources {
  std::string commit;  // Empty if there are conflicts.
  std::string head_message;
  Strings conflicts;
  std::optional<Strings> changed_paths;          // Nothing where there is no commit to compare with.
  std::vector<std::vector<SourceFile>> folders;  // The files of each that was asked for.
};

// The mirrors of the repositories that we serve.
class Mirrors {
 public:
  Mirrors(Api& api, MirrorStore& store) : api_(api), store_(store) {}

  // Merges a pull request's head into the present tip of its base.
  Task<Result<Sources>> merge_pull(db::Repository repository, db::Id number, std::string head, std::string base_ref,
                                   Strings folders);

  // A commit that the ref leads to, or has led to.
  Task<Result<Sources>> read_commit(db::Repository repository, std::string ref, std::string commit,
                                    std::string compare_with, Strings folders);

  // The commit that a ref leads to now; empty if there is none.
  Task<Result<std::string>> tip_of(db::Repository repository, std::string ref);

  Task<Result<MirrorStore::Found>> find(db::Repository repository, MirrorStore::Query query);

  // Both do their work off the loop, after fetching.
  Task<Result<>> on_mirror(db::Repository repository, Strings refs,
                           std::function<Result<>(const git::Repository&, const git::Remote&)> work);
  // The work gets the tip of the base. With `may_reuse`, nothing is fetched if the mirror has that and the head.
  Task<Result<>> on_pull(db::Repository repository, db::Id number, std::string head, std::string base_ref,
                         bool may_reuse, std::function<Result<>(const git::Repository&, const std::string&)> work);

 private:
  using Read = std::function<Result<Sources>(const git::Repository&)>;

  Task<Result<MirrorStore::Place>> place_of(db::Repository repository);
  Task<Result<Sources>> fetch_and(db::Repository repository, Strings refs, Read read);

  Api& api_;
  MirrorStore& store_;
};

}  // namespace paddock::actions
