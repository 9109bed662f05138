#include "base/git/workspace.hpp"

#include <fcntl.h>

#include "base/git/history.hpp"
#include "base/git/refs.hpp"

namespace paddock::git {
namespace {

Result<> set_ref(git_repository* repository, const std::string& name, const std::string& sha) {
  git_oid id;
  TRY(check(git_oid_fromstrp(&id, sha.c_str())));
  Handle<git_reference, git_reference_free> ref;
  return check(git_reference_create(ref.out(), repository, name.c_str(), &id, 1, nullptr));
}

Result<> set_refs(git_repository* repository, const Checkout& checkout) {
  for (const auto& [name, sha] : checkout.refs) {
    TRY(set_ref(repository, is_branch(name) ? "refs/remotes/origin/" + short_name(name) : name, sha));
  }
  if (checkout.branch.empty()) return set_ref(repository, "HEAD", checkout.commit);
  const std::string local = branch_ref(checkout.branch);
  TRY(set_ref(repository, local, checkout.commit));
  TRY(set_ref(repository, "refs/remotes/origin/" + checkout.branch, checkout.commit));
  TRY(check(git_repository_set_head(repository, local.c_str())));
  if (checkout.origin.empty()) return {};
  Handle<git_reference, git_reference_free> branch;
  TRY(check(git_reference_lookup(branch.out(), repository, local.c_str())));
  return check(git_branch_set_upstream(branch, ("origin/" + checkout.branch).c_str()));
}

}  // namespace

Result<> index_pack(const fs::path& pack, const fs::path& folder) {
  initialise();
  TRY_SET(const File file, File::open(pack, O_RDONLY));
  Handle<git_indexer, git_indexer_free> indexer;
  TRY(check(git_indexer_new(indexer.out(), folder.c_str(), 0444, nullptr, nullptr)));
  git_indexer_progress progress{};
  for (std::int64_t offset = 0;;) {
    TRY_SET(const std::string block, file.read_at(offset, 256 << 10));
    if (block.empty()) return check(git_indexer_commit(indexer, &progress));
    TRY(check(git_indexer_append(indexer, block.data(), block.size(), &progress)));
    offset += std::ssize(block);
  }
}

Result<> check_out(const Checkout& checkout, const fs::path& folder) {
  initialise();
  RawRepository repository;
  TRY(check(git_repository_init(repository.out(), folder.c_str(), 0)));
  fs::copy(checkout.packs, folder / ".git/objects/pack", fs::copy_options::recursive | fs::copy_options::skip_existing);
  Odb objects;
  TRY(check(git_repository_odb(objects.out(), repository)));
  TRY(check(git_odb_refresh(objects)));

  TRY_SET(const auto history, history_of(repository, {checkout.commit}, checkout.depth));
  std::string shallow;
  for (const auto& commit : history) shallow += commit.cut_off ? to_sha(commit.id) + "\n" : "";
  fs::remove(folder / ".git/shallow");
  if (!shallow.empty()) TRY(write_file(folder / ".git/shallow", shallow));
  Handle<git_remote, git_remote_free> origin;
  git_remote_delete(repository, "origin");  // That of an earlier checkout here.
  if (!checkout.origin.empty())
    TRY(check(git_remote_create(origin.out(), repository, "origin", checkout.origin.c_str())));

  git_checkout_options options;
  git_checkout_options_init(&options, GIT_CHECKOUT_OPTIONS_VERSION);
  options.checkout_strategy = GIT_CHECKOUT_FORCE;
  TRY_SET(const Tree tree, find_tree(repository, checkout.commit));
  TRY(check(git_checkout_tree(repository, reinterpret_cast<git_object*>(static_cast<git_tree*>(tree)), &options)));
  return set_refs(repository, checkout);
}

Result<std::vector<Submodule>> init_submodules(const fs::path& folder) {
  RawRepository repository;
  TRY(check(git_repository_open(repository.out(), folder.c_str())));
  std::vector<Submodule> found;
  const auto add = [](git_submodule* submodule, const char* /*name*/, void* list) {
    if (git_submodule_url(submodule) == nullptr || git_submodule_head_id(submodule) == nullptr) return 0;
    static_cast<std::vector<Submodule>*>(list)->push_back(
        {git_submodule_path(submodule), git_submodule_url(submodule), to_sha(*git_submodule_head_id(submodule))});
    return git_submodule_init(submodule, 0);
  };
  TRY(check(git_submodule_foreach(repository, add, &found)));
  return found;
}

}  // namespace paddock::git
