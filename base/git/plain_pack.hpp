#pragma once

// Private to base/git.

#include <span>

#include "base/git/handle.hpp"
#include "base/system/file.hpp"

namespace paddock::git {

// Writes a pack with no deltas. libgit2 cannot be told to skip its search for them, which takes most of the time and
// finds little among the files of one commit.
Result<> write_plain_pack(git_repository* repository, std::span<const git_oid> ids, const File& out);

}  // namespace paddock::git
