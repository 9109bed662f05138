#include "base/git/handle.hpp"

#include <mutex>

// libgit2 would parse every trusted certificate as it starts, for a TLS that fetch.cpp replaces with ours.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's --wrap needs this name.
extern "C" int __wrap_git_mbedtls_stream_global_init() { return 0; }

// In place of libgit2's Negotiate, for which we have no credentials. Each job would load Kerberos's seven libraries.
extern "C" int git_http_auth_negotiate(void** context, const void* /*url*/) {
  *context = nullptr;
  return GIT_PASSTHROUGH;
}

namespace paddock::git {

void initialise() {
  static std::once_flag once;
  std::call_once(once, [] {
    git_libgit2_init();
    git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, static_cast<ssize_t>(32 << 20));
    // Objects are hashed as they arrive, and zlib finds later damage. Hashing each read again took 40% of a large diff.
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
  });
}

Result<> check(int code) {
  if (code >= 0) return {};
  const git_error* error = git_error_last();
  return fail("git: {}", error != nullptr ? error->message : "unknown error");
}

std::string to_sha(const git_oid& id) { return git_oid_tostr_s(&id); }

Result<Commit> find_commit(git_repository* repository, const std::string& sha) {
  git_oid id;
  TRY(check(git_oid_fromstrp(&id, sha.c_str())));
  Commit commit;
  TRY(check(git_commit_lookup(commit.out(), repository, &id)));
  return commit;
}

Result<Tree> find_tree(git_repository* repository, const std::string& commit) {
  TRY_SET(const Commit found, find_commit(repository, commit));
  Tree tree;
  TRY(check(git_commit_tree(tree.out(), found)));
  return tree;
}

Result<Tree> find_bounded_tree(git_repository* repository, const std::string& commit) {
  constexpr std::size_t max_paths = 1'000'000;
  constexpr int max_depth = 200;
  TRY_SET(Tree root, find_tree(repository, commit));
  std::size_t paths = 0;
  for (std::vector<std::pair<git_oid, int>> pending{{*git_tree_id(root), 0}}; !pending.empty();) {
    const auto [id, depth] = pending.back();
    pending.pop_back();
    Tree tree;
    TRY(check(git_tree_lookup(tree.out(), repository, &id)));
    paths += git_tree_entrycount(tree);
    if (paths > max_paths) return fail("the commit {} has over {} files and folders", commit, max_paths);
    if (depth > max_depth) return fail("the commit {} has folders over {} deep", commit, max_depth);
    for (std::size_t i = 0; i < git_tree_entrycount(tree); ++i) {
      const git_tree_entry* entry = git_tree_entry_byindex(tree, i);
      if (git_tree_entry_type(entry) == GIT_OBJECT_TREE) pending.emplace_back(*git_tree_entry_id(entry), depth + 1);
    }
  }
  return root;
}

Result<std::string> commit_index(git_repository* repository, git_index* index, std::vector<const git_commit*> parents,
                                 const std::string& message) {
  git_oid id;
  TRY(check(git_index_write_tree_to(&id, index, repository)));
  if (parents.size() == 1 && git_oid_equal(&id, git_commit_tree_id(parents[0])) != 0) {
    return to_sha(*git_commit_id(parents[0]));
  }
  Tree tree;
  TRY(check(git_tree_lookup(tree.out(), repository, &id)));
  git_time_t time = 0;
  for (const git_commit* parent : parents) time = std::max(time, git_commit_time(parent));
  Handle<git_signature, git_signature_free> author;
  TRY(check(git_signature_new(author.out(), "Paddock", "paddock@localhost", time, 0)));
  TRY(check(git_commit_create(&id, repository, nullptr, author, author, nullptr, message.c_str(), tree, parents.size(),
                              parents.data())));
  return to_sha(id);
}

}  // namespace paddock::git
