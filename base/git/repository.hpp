#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/system/file.hpp"
#include "base/text/diagnostic.hpp"
#include "base/text/text.hpp"

struct git_repository;

// Everything here blocks, so it belongs on a thread of its own. Commits are named by their full SHA.
namespace paddock::git {

struct FileChange;
struct Landing;
struct Replay;

struct Remote {
  std::string url;
  std::string user;
  std::string password;
  fs::path ca_file;
};

struct Merge {
  std::string commit;  // Empty where there are conflicts.
  Strings conflicts;
};

// A working folder, as a commit.
struct Snapshot {
  std::string commit;
  std::string branch;  // Empty where the folder is on none.
  std::string origin;  // That remote's address, if there is one.
};

using Refs = std::map<std::string, std::string>;  // Objects by full name.
using Holdings = std::map<std::string, int>;      // Commits and tags, each with that depth of history; 0 for all.

// A bare repository.
class Repository {
 public:
  // Makes it if need be.
  static Result<Repository> open(const fs::path& folder);

  // Copies the remote's refs of these names, which may end in *, and drops those that it lacks.
  // Its default branch is named by remote_head.
  static constexpr const char* remote_head = "refs/remotes/origin/HEAD";
  Result<> fetch(const Remote& remote, const Strings& refs) const;
  // Points the remote's ref at a commit, whatever it held. A refusal is not transient.
  Result<> push(const Remote& remote, const std::string& commit, const std::string& ref) const;

  // The commit that a full ref name or SHA leads to. With a closing ^, that commit's first parent.
  std::optional<std::string> resolve(const std::string& name) const;

  Result<std::string> message_of(const std::string& commit) const;

  Result<Merge> merge(const std::string& base, const std::string& head) const;

  // The files directly in a folder; none if there is no such folder.
  Result<std::vector<SourceFile>> read_folder(const std::string& commit, const std::string& folder) const;

  Result<Strings> paths_in(const std::string& commit) const;
  Result<Strings> changed_paths(const std::string& from, const std::string& to) const;
  // What a head has changed since it parted from a base, as a pull request shows it.
  Result<std::vector<FileChange>> changes(const std::string& base, const std::string& head, bool with_lines) const;

  // What merging, squashing or rebasing a head put on a base, which went from `old_base`, or later, to `merged`.
  Result<Landing> landing_of(const std::string& merged, const std::string& head, const std::string& old_base) const;
  // Cherry-picks or reverts commits, less those that would change nothing.
  Result<Merge> replay(const Replay& replay) const;

  // The tags within that depth of a commit; for a depth of 0, every tag and branch.
  Result<Refs> refs_for(const std::string& commit, int depth) const;

  // Writes a pack of what is wanted and not held. False, and no file, if that is nothing.
  Result<bool> write_pack(const Holdings& wanted, const Holdings& held, const fs::path& file) const;

  // Commits a folder's files here, less those that git ignores and `excluded`. If the folder is a checkout, its history
  // is borrowed and nothing in it is changed.
  Result<Snapshot> snapshot(const fs::path& folder, const fs::path& excluded) const;
  // Takes over the branches and tags of a checkout whose history has been borrowed.
  Result<> copy_refs(const fs::path& folder) const;

 private:
  std::shared_ptr<git_repository> repository_;
};

}  // namespace paddock::git
