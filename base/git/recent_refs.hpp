#pragma once

// Private to base/git.

#include "base/git/handle.hpp"

// A fetch looks up the commit of every ref, to tell the remote of the newest few. A mirror gains a ref with each pull
// request, so a fetch is shown only those that were fetched last.
namespace paddock::git {

// A second view of the repository, which lists only those refs and the wanted ones, if any exists and none has a *.
Result<RawRepository> open_with_recent_refs(git_repository* repository, const Strings& wanted);

void note_recent_refs(git_repository* repository, const Strings& fetched);

}  // namespace paddock::git
