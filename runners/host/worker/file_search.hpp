#pragma once

#include <vector>

#include "base/system/file.hpp"
#include "base/text/text.hpp"

namespace paddock::host {

// The `path` of artifacts and caches, and the arguments of hashFiles(): patterns with *, **, ? and [a-z], one a line.
// A leading ! excludes, ~ is the home folder, and a folder stands for all that is in it.
class FileSearch {
 public:
  FileSearch(const fs::path& workspace, const std::string& lines);

  // Where the search starts: each pattern up to its first wildcard, less those that lie within another.
  const std::vector<fs::path>& roots() const { return roots_; }

  // What matches at or below one root, parents first. Links are listed, not followed, unless the root is one to a
  // folder.
  std::vector<fs::path> find(const fs::path& root, bool with_hidden) const;

 private:
  struct Pattern {
    bool includes = true;
    Strings parts;
  };

  bool is_wanted(const fs::path& path) const;

  std::vector<Pattern> patterns_;
  std::vector<fs::path> roots_;
};

// The files that match, in order. It fails if there is none.
Result<std::vector<fs::path>> find_files(const fs::path& folder, const std::string& lines);

// hashFiles(): the SHA-256 of the matching files' own SHA-256s, or "" if none in the workspace matches.
Result<std::string> hash_files(const fs::path& workspace, const Strings& patterns);

// A path as a step's input gives it: from the workspace, or from the home folder after a ~.
fs::path input_path(const fs::path& workspace, std::string_view text);

}  // namespace paddock::host
