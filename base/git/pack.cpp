// Makes the pack that brings a runner's mirror up to date.

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "base/git/history.hpp"
#include "base/git/plain_pack.hpp"
#include "base/git/refs.hpp"
#include "base/git/repository.hpp"

namespace paddock::git {
namespace {

using Builder = Handle<git_packbuilder, git_packbuilder_free>;

// Older trees add little to what these hold, and each must be walked.
constexpr std::size_t trees_compared = 16;
constexpr std::size_t most_commits_without_deltas = 3;  // A merge, with its parents.

using Ids = std::set<git_oid, ByValue>;

// What goes in a pack.
struct Contents {
  std::vector<git_oid> ids;
  Strings names;  // In their trees, by which the search for deltas finds an object's like.

  void add(const git_oid& id, std::string name = {}) {
    ids.push_back(id);
    names.push_back(std::move(name));
  }
};

// Adds a tree and all below it to `seen`, and what was new there to the contents, if there are any.
Result<> add_tree(git_repository* repository, const git_oid& id, Ids& seen, Contents* contents) {
  if (!seen.insert(id).second) return {};
  if (contents != nullptr) contents->add(id);
  for (std::vector<git_oid> pending{id}; !pending.empty();) {
    Tree tree;
    TRY(check(git_tree_lookup(tree.out(), repository, &pending.back())));
    pending.pop_back();
    for (std::size_t i = 0; i < git_tree_entrycount(tree); ++i) {
      const git_tree_entry* entry = git_tree_entry_byindex(tree, i);
      if (git_tree_entry_type(entry) == GIT_OBJECT_COMMIT || !seen.insert(*git_tree_entry_id(entry)).second) continue;
      if (contents != nullptr) contents->add(*git_tree_entry_id(entry), git_tree_entry_name(entry));
      if (git_tree_entry_type(entry) == GIT_OBJECT_TREE) pending.push_back(*git_tree_entry_id(entry));
    }
  }
  return {};
}

Result<> write_with_deltas(git_repository* repository, const Contents& contents, File& out) {
  Builder builder;
  TRY(check(git_packbuilder_new(builder.out(), repository)));
  git_packbuilder_set_threads(builder, 0);
  for (std::size_t i = 0; i < contents.ids.size(); ++i)
    TRY(check(git_packbuilder_insert(builder, &contents.ids[i], contents.names[i].c_str())));
  const auto append = [](void* bytes, std::size_t size, void* to) {
    const auto written = static_cast<File*>(to)->write({static_cast<char*>(bytes), size});
    if (!written) git_error_set_str(GIT_ERROR_OS, written.error().message.c_str());
    return written ? 0 : -1;
  };
  return check(git_packbuilder_foreach(builder, append, &out));
}

}  // namespace

Result<bool> Repository::write_pack(const Holdings& wanted, const Holdings& held, const fs::path& file) const {
  git_repository* repository = repository_.get();
  const auto history = [&](const Holdings& tips) -> Result<std::vector<HistoryEntry>> {
    std::map<int, Strings> by_depth;
    for (const auto& [sha, depth] : tips) {
      if (const auto commit = resolve(sha)) by_depth[depth].push_back(*commit);
    }
    std::vector<HistoryEntry> commits;
    for (const auto& [depth, shas] : by_depth) {
      TRY_SET(const auto more, history_of(repository, shas, depth));
      commits.insert(commits.end(), more.begin(), more.end());
    }
    std::ranges::sort(commits, std::greater{}, &HistoryEntry::time);
    return commits;
  };
  TRY_SET(const auto needed, history(wanted));
  TRY_SET(const auto present, history(held));
  Ids seen;
  for (const auto& commit : present) seen.insert(commit.id);

  Contents contents;
  std::size_t commits = 0;
  for (const auto& commit : needed) {
    if (!seen.insert(commit.id).second) continue;
    if (++commits == 1) {
      for (const auto& known : std::span{present}.first(std::min(present.size(), trees_compared))) {
        TRY(add_tree(repository, known.tree, seen, nullptr));
      }
    }
    contents.add(commit.id);
    TRY(add_tree(repository, commit.tree, seen, &contents));
  }
  for (const auto& [sha, depth] : wanted) {
    git_oid tag;
    TRY(check(git_oid_fromstrp(&tag, sha.c_str())));
    if (!held.contains(sha) && seen.insert(tag).second) contents.add(tag);
  }
  if (contents.ids.empty()) return false;
  TRY_SET(File out, File::open(file, O_WRONLY | O_CREAT | O_TRUNC));
  TRY(commits > most_commits_without_deltas ? write_with_deltas(repository, contents, out)
                                            : write_plain_pack(repository, contents.ids, out));
  return true;
}

Result<Refs> Repository::refs_for(const std::string& commit, int depth) const {
  TRY_SET(const auto history, history_of(repository_.get(), {commit}, depth == 0 ? 1 : depth));
  Handle<git_reference_iterator, git_reference_iterator_free> all;
  TRY(check(git_reference_iterator_new(all.out(), repository_.get())));
  Refs refs;
  for (Handle<git_reference, git_reference_free> ref; git_reference_next(ref.out(), all) == 0; ref = {}) {
    const std::string name = git_reference_name(ref);
    const auto target = resolve(name);
    if (!target || git_reference_target(ref) == nullptr) continue;
    const auto is_target = [&](const HistoryEntry& entry) { return to_sha(entry.id) == *target; };
    if (depth == 0 ? is_tag(name) || is_branch(name) : is_tag(name) && std::ranges::any_of(history, is_target)) {
      refs[name] = to_sha(*git_reference_target(ref));
    }
  }
  return refs;
}

}  // namespace paddock::git
