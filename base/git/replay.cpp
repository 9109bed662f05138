#include "base/git/replay.hpp"

#include <algorithm>
#include <set>

#include "base/git/handle.hpp"

namespace paddock::git {
namespace {

// What a rebase keeps of a commit.
std::string identity_of(const git_commit* commit) {
  const git_signature* author = git_commit_author(commit);
  return fmt::format("{} {} {}", author->email, author->when.time, trim(git_commit_message(commit)));
}

// Those that lead to `tip` and not to `other`.
Result<std::multiset<std::string>> identities_between(git_repository* repository, const git_commit* other,
                                                      const git_commit* tip) {
  Handle<git_revwalk, git_revwalk_free> walk;
  TRY(check(git_revwalk_new(walk.out(), repository)));
  TRY(check(git_revwalk_push(walk, git_commit_id(tip))));
  TRY(check(git_revwalk_hide(walk, git_commit_id(other))));
  std::multiset<std::string> identities;
  for (git_oid id; git_revwalk_next(&id, walk) == 0;) {
    TRY_SET(const Commit commit, find_commit(repository, to_sha(id)));
    identities.insert(identity_of(commit));
  }
  return identities;
}

std::string message_for(git_commit* commit, bool reverts) {
  const std::string sha = to_sha(*git_commit_id(commit));
  if (reverts) return fmt::format("Revert \"{}\"\n\nThis reverts commit {}.\n", git_commit_summary(commit), sha);
  return fmt::format("{}\n\n(cherry picked from commit {})\n", trim(git_commit_message(commit)), sha);
}

}  // namespace

Result<Landing> Repository::landing_of(const std::string& merged, const std::string& head,
                                       const std::string& old_base) const {
  git_repository* repository = repository_.get();
  TRY_SET(Commit commit, find_commit(repository, merged));
  // GitHub also marks a pull request as merged when its commits reach the base in some other way.
  constexpr std::string_view unclear =
      "its commits reached the base in a way that does not show which of them are its own";
  if (git_commit_parentcount(commit) > 1) {
    if (to_sha(*git_commit_parent_id(commit, 1)) != head) return fail("{}", unclear);
    return Landing{{merged}, true};
  }

  // GitHub does not say how it merged. A rebase left copies of the head's commits in a row, and a squash left none.
  TRY_SET(const Commit tip, find_commit(repository, head));
  TRY_SET(const Commit other, find_commit(repository, merged == head ? old_base : merged));
  TRY_SET(auto originals, identities_between(repository, other, tip));
  Landing landing;
  while (git_commit_parentcount(commit) == 1 && to_sha(*git_commit_id(commit)) != old_base &&
         originals.extract(identity_of(commit))) {
    landing.commits.push_back(to_sha(*git_commit_id(commit)));
    TRY_SET(commit, find_commit(repository, to_sha(*git_commit_parent_id(commit, 0))));
  }
  if (merged == head && to_sha(*git_commit_id(commit)) != old_base && originals.contains(identity_of(commit)))
    return fail("{}", unclear);
  if (landing.commits.empty()) landing.commits = {merged};
  std::ranges::reverse(landing.commits);
  return landing;
}

Result<Merge> Repository::replay(const Replay& replay) const {
  git_repository* repository = repository_.get();
  Handle<git_signature, git_signature_free> us;
  TRY(check(
      git_signature_new(us.out(), "Paddock", "paddock@localhost", std::chrono::system_clock::to_time_t(replay.at), 0)));
  Merge result{.commit = replay.onto};
  for (const auto& sha : replay.commits) {
    TRY_SET(const Commit tip, find_commit(repository, result.commit));
    TRY_SET(const Commit commit, find_commit(repository, sha));
    const unsigned mainline = git_commit_parentcount(commit) > 1 ? 1 : 0;
    Index index;
    TRY(check((replay.reverts ? git_revert_commit : git_cherrypick_commit)(index.out(), repository, commit, tip,
                                                                           mainline, nullptr)));
    if (git_index_has_conflicts(index) != 0) {
      TRY_SET(Strings conflicts, conflicted_paths(index));
      return Merge{.conflicts = std::move(conflicts)};
    }
    git_oid id;
    TRY(check(git_index_write_tree_to(&id, index, repository)));
    if (git_oid_equal(&id, git_commit_tree_id(tip)) != 0) continue;
    Tree tree;
    TRY(check(git_tree_lookup(tree.out(), repository, &id)));
    const git_signature* author = replay.reverts ? us : git_commit_author(commit);
    const git_commit* parent = tip;
    TRY(check(git_commit_create(&id, repository, nullptr, author, us, nullptr,
                                message_for(commit, replay.reverts).c_str(), tree, 1, &parent)));
    result.commit = to_sha(id);
  }
  return result;
}

}  // namespace paddock::git
