#pragma once

#include "base/git/repository.hpp"
#include "base/time.hpp"

// Carrying what a pull request brought to its base over to another branch, or undoing it.
namespace paddock::git {

struct Landing {
  Strings commits;        // On the base, oldest first.
  bool is_merge = false;  // It is one commit, whose first parent is the base.
};

struct Replay {
  Strings commits;  // In the order in which to apply them.
  std::string onto;
  bool reverts = false;
  Time at;
};

}  // namespace paddock::git
