#pragma once

#include <optional>
#include <string>
#include <utility>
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
  // The head's own diff lacks this, but merging does it. Its lines are numbered as in the base and the merge.
  bool is_only_in_merge = false;
  // The whole of a renamed file, before and after, unless there is too much of such text.
  std::optional<std::pair<std::string, std::string>> moved_texts;

  const std::string& path() const { return new_path.empty() ? old_path : new_path; }
};

using Changes = std::vector<FileChange>;

// Every line of a file, as if it were added or deleted whole.
std::vector<ChangedLine> lines_in(std::string_view text);

}  // namespace paddock::git
