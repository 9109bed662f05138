#pragma once

#include <set>

#include "base/system/file.hpp"
#include "base/text/text.hpp"

namespace paddock::git {

struct Needs {
  std::set<std::string> refs;  // Full names.
  Strings commits;
};

// Frees a mirror of what nobody needs, and joins its small packs. Refs other than tags go once they have not been
// fetched for a week, and objects that nothing leads to once they are a day old. The mirror can be used meanwhile.
// It blocks, and deletes no object if it cannot read one.
Result<> prune(const fs::path& folder, const Needs& needs);

// No file of the mirror is deleted until the result is closed. An open Repository holds one.
Result<File> hold_off_pruning(const fs::path& folder);

}  // namespace paddock::git
