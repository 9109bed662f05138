#include "base/git/repository.hpp"

#include <set>

#include "base/git/handle.hpp"
#include "base/git/prune.hpp"

namespace paddock::git {

Result<Strings> conflicted_paths(git_index* index) {
  Handle<git_index_conflict_iterator, git_index_conflict_iterator_free> conflicts;
  TRY(check(git_index_conflict_iterator_new(conflicts.out(), index)));
  std::set<std::string> paths;
  const git_index_entry* ancestor = nullptr;
  const git_index_entry* ours = nullptr;
  const git_index_entry* theirs = nullptr;
  while (git_index_conflict_next(&ancestor, &ours, &theirs, conflicts) == 0) {
    for (const git_index_entry* side : {ancestor, ours, theirs}) {
      if (side != nullptr) paths.insert(side->path);
    }
  }
  return Strings{paths.begin(), paths.end()};
}

Result<Repository> Repository::open(const fs::path& folder) {
  initialise();
  RawRepository opened;
  if (git_repository_open_bare(opened.out(), folder.c_str()) < 0)
    TRY(check(git_repository_init(opened.out(), folder.c_str(), 1)));
  TRY_SET(File hold, hold_off_pruning(folder));
  const auto both = std::make_shared<std::pair<File, RawRepository>>(std::move(hold), std::move(opened));
  Repository result;
  result.repository_ = {both, both->second};
  return result;
}

std::optional<std::string> Repository::resolve(const std::string& name) const {
  if (name.ends_with('^')) {
    const auto child = find_commit(repository_.get(), resolve(name.substr(0, name.size() - 1)).value_or(""));
    if (!child || git_commit_parentcount(*child) == 0) return std::nullopt;
    return to_sha(*git_commit_parent_id(*child, 0));
  }
  git_oid id;
  const int found = name.starts_with("refs/") ? git_reference_name_to_id(&id, repository_.get(), name.c_str())
                                              : git_oid_fromstrp(&id, name.c_str());
  Handle<git_object, git_object_free> object;
  Handle<git_object, git_object_free> commit;
  if (found < 0 || git_object_lookup(object.out(), repository_.get(), &id, GIT_OBJECT_ANY) < 0 ||
      git_object_peel(commit.out(), object, GIT_OBJECT_COMMIT) < 0) {
    return std::nullopt;
  }
  return to_sha(*git_object_id(commit));
}

Result<std::string> Repository::message_of(const std::string& commit) const {
  TRY_SET(const Commit found, find_commit(repository_.get(), commit));
  return git_commit_message(found);
}

Result<Merge> Repository::merge(const std::string& base, const std::string& head) const {
  TRY_SET(const Commit ours, find_commit(repository_.get(), base));
  TRY_SET(const Commit theirs, find_commit(repository_.get(), head));
  TRY(find_bounded_tree(repository_.get(), head));
  Index index;
  TRY(check(git_merge_commits(index.out(), repository_.get(), ours, theirs, nullptr)));
  Merge merge;
  if (git_index_has_conflicts(index) != 0) {
    TRY_SET(merge.conflicts, conflicted_paths(index));
  } else {
    const std::string message = fmt::format("Merge {} into {}\n", head, base);
    TRY_SET(merge.commit, commit_index(repository_.get(), index, {ours, theirs}, message));
  }
  return merge;
}

Result<std::vector<SourceFile>> Repository::read_folder(const std::string& commit, const std::string& folder) const {
  TRY_SET(const Tree root, find_tree(repository_.get(), commit));
  std::vector<SourceFile> files;
  TreeEntry found;
  const int code = git_tree_entry_bypath(found.out(), root, folder.c_str());
  if (code == GIT_ENOTFOUND || (code == 0 && git_tree_entry_type(found) != GIT_OBJECT_TREE)) return files;
  TRY(check(code));
  Tree tree;
  TRY(check(git_tree_lookup(tree.out(), repository_.get(), git_tree_entry_id(found))));
  std::size_t total_bytes = 0;
  for (std::size_t i = 0; i < git_tree_entrycount(tree); ++i) {
    const git_tree_entry* entry = git_tree_entry_byindex(tree, i);
    if (git_tree_entry_type(entry) != GIT_OBJECT_BLOB) continue;
    Blob blob;
    TRY(check(git_blob_lookup(blob.out(), repository_.get(), git_tree_entry_id(entry))));
    const std::string_view text{static_cast<const char*>(git_blob_rawcontent(blob)), git_blob_rawsize(blob)};
    total_bytes += text.size();
    if (total_bytes > default_file_limit) return fail("{} holds over {} MiB", folder, default_file_limit >> 20);
    files.push_back({folder + "/" + git_tree_entry_name(entry), std::string{text}});
  }
  return files;
}

Result<Strings> Repository::paths_in(const std::string& commit) const {
  TRY_SET(const Tree tree, find_bounded_tree(repository_.get(), commit));
  Strings paths;
  const auto add = [](const char* folder, const git_tree_entry* entry, void* list) {
    if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB)
      static_cast<Strings*>(list)->push_back(std::string{folder} + git_tree_entry_name(entry));
    return 0;
  };
  TRY(check(git_tree_walk(tree, GIT_TREEWALK_PRE, add, &paths)));
  return paths;
}

Result<Strings> Repository::changed_paths(const std::string& from, const std::string& to) const {
  TRY_SET(const Tree before, find_tree(repository_.get(), from));
  TRY_SET(const Tree after, find_bounded_tree(repository_.get(), to));
  Handle<git_diff, git_diff_free> diff;
  TRY(check(git_diff_tree_to_tree(diff.out(), repository_.get(), before, after, nullptr)));
  Strings paths;
  for (std::size_t i = 0; i < git_diff_num_deltas(diff); ++i) {
    paths.emplace_back(git_diff_get_delta(diff, i)->new_file.path);
  }
  return paths;
}

}  // namespace paddock::git
