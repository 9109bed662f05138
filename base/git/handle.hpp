#pragma once

// Private to base/git.

#include <git2.h>

#include <memory>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "base/text/text.hpp"

namespace paddock::git {

// Owns a libgit2 object. Its address can be passed where libgit2 fills in a pointer.
template <class T, void (*release)(T*)>
class Handle {
 public:
  Handle() = default;
  Handle(Handle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Handle() { release(object_); }

  T** out() { return &object_; }
  operator T*() const { return object_; }

 private:
  T* object_ = nullptr;
};

using Blob = Handle<git_blob, git_blob_free>;
using Commit = Handle<git_commit, git_commit_free>;
using Index = Handle<git_index, git_index_free>;
using Odb = Handle<git_odb, git_odb_free>;
using RawRepository = Handle<git_repository, git_repository_free>;
using Tree = Handle<git_tree, git_tree_free>;
using TreeEntry = Handle<git_tree_entry, git_tree_entry_free>;

struct ByValue {
  bool operator()(const git_oid& a, const git_oid& b) const { return git_oid_cmp(&a, &b) < 0; }
};

// Starts libgit2 on first use, which spares the commands that need no git.
void initialise();

// The failure that a libgit2 return code stands for.
Result<> check(int code);

std::string to_sha(const git_oid& id);
Result<Commit> find_commit(git_repository* repository, const std::string& sha);
Result<Tree> find_tree(git_repository* repository, const std::string& commit);
// For work that visits every path. A few trees that name one another can stand for billions of them.
Result<Tree> find_bounded_tree(git_repository* repository, const std::string& commit);

struct Remote;
Result<> fetch_within(git_repository* repository, const Remote& remote, const Strings& refs, std::size_t max_bytes);

Result<Strings> conflicted_paths(git_index* index);
// Commits an index as Paddock, at the time of the newest parent, so that the same input gives the same commit.
Result<std::string> commit_index(git_repository* repository, git_index* index, std::vector<const git_commit*> parents,
                                 const std::string& message);

}  // namespace paddock::git
