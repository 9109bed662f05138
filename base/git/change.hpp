#pragma once

#include <string>
#include <vector>

namespace paddock::git {

struct ChangedLine {
  int number = 0;    // In the new file if it was added, else in the old.
  std::string text;  // Without its line end.
};

struct FileChange {
  std::string old_path;  // Empty for a new file.
  std::string new_path;  // Empty for a deleted one.
  std::vector<ChangedLine> added;
  std::vector<ChangedLine> removed;
  bool is_binary = false;  // Its lines are still given, as one NUL in a source file makes it so.
  bool is_unread = false;  // Too large for its lines to be given.

  const std::string& path() const { return new_path.empty() ? old_path : new_path; }
};

using Changes = std::vector<FileChange>;

}  // namespace paddock::git
