#pragma once

// Private to base/git.

#include <set>

#include "base/git/handle.hpp"
#include "base/system/file.hpp"

// libgit2 keeps what each fetch brings as a pack, and searches every pack for every object. So, as git does, we turn a
// small one into loose objects.
namespace paddock::git {

std::set<fs::path> pack_indexes_of(git_repository* repository);

// The pack goes only once all its objects are loose, so readers miss none.
Result<> unpack_if_small(const fs::path& index);

}  // namespace paddock::git
