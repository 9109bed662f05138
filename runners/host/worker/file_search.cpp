#include "runners/host/worker/file_search.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <span>

#include "base/crypto.hpp"
#include "base/system/process.hpp"

namespace paddock::host {
namespace {

constexpr const char* wildcards = "*?[";

bool matches(std::span<const std::string> pattern, std::span<const std::string> path) {
  if (pattern.empty()) return true;
  if (pattern[0] == "**")
    return matches(pattern.subspan(1), path) || (!path.empty() && matches(pattern, path.subspan(1)));
  return !path.empty() && (pattern[0] == path[0] || ::fnmatch(pattern[0].c_str(), path[0].c_str(), 0) == 0) &&
         matches(pattern.subspan(1), path.subspan(1));
}

}  // namespace

fs::path input_path(const fs::path& workspace, std::string_view text) {
  const bool from_home = text == "~" || text.starts_with("~/");
  const fs::path path = from_home ? fs::path{environment_variable("HOME").append(text.substr(1))} : workspace / text;
  const fs::path normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

FileSearch::FileSearch(const fs::path& workspace, const std::string& lines) {
  for (const auto& line : split(lines, "\n")) {
    if (line.starts_with('#')) continue;
    const bool includes = !line.starts_with('!');
    const fs::path pattern = input_path(workspace, trim(std::string_view{line}.substr(includes ? 0 : 1)));
    patterns_.push_back({includes, {pattern.begin(), pattern.end()}});
    if (!includes) continue;
    fs::path root;
    for (const auto& part : pattern) {
      if (part.string().find_first_of(wildcards) != std::string::npos && !is_within(workspace, root / part)) break;
      root /= part;
    }
    if (std::ranges::any_of(roots_, [&](const fs::path& other) { return is_within(root, other); })) continue;
    std::erase_if(roots_, [&](const fs::path& other) { return is_within(other, root); });
    roots_.push_back(root);
  }
}

bool FileSearch::is_wanted(const fs::path& path) const {
  const Strings parts{path.begin(), path.end()};
  bool wanted = false;
  for (const auto& pattern : patterns_) {
    if (pattern.includes != wanted && matches(pattern.parts, parts)) wanted = pattern.includes;
  }
  return wanted;
}

std::vector<fs::path> FileSearch::find(const fs::path& root, bool with_hidden) const {
  std::vector<fs::path> found;
  const auto is_shown = [&](const fs::path& path) { return with_hidden || !path.filename().string().starts_with('.'); };
  if (!fs::exists(fs::symlink_status(root)) || !is_shown(root)) return found;
  if (is_wanted(root)) found.push_back(root);
  if (!fs::is_directory(root)) return found;
  for (fs::recursive_directory_iterator entry{root}, end; entry != end; ++entry) {
    if (!is_shown(entry->path())) {
      entry.disable_recursion_pending();
    } else if (is_wanted(entry->path())) {
      found.push_back(entry->path());
    }
  }
  std::ranges::sort(found);
  return found;
}

Result<std::vector<fs::path>> find_files(const fs::path& folder, const std::string& lines) {
  const FileSearch search{folder, lines};
  std::vector<fs::path> files;
  for (const auto& root : search.roots()) {
    std::ranges::copy_if(search.find(root, true), std::back_inserter(files),
                         [](const fs::path& path) { return !fs::is_directory(path); });
  }
  if (files.empty()) return fail("no file matches {}", quote(join(split(lines, "\n"), ", ")));
  return files;
}

Result<std::string> hash_files(const fs::path& workspace, const Strings& patterns) {
  const FileSearch search{workspace, join(patterns, "\n")};
  std::string digests;
  for (const auto& root : search.roots()) {
    if (!is_within(root, workspace)) continue;
    for (const auto& file : search.find(root, true)) {
      if (!fs::is_regular_file(file)) continue;
      TRY_SET(const std::string digest, sha256_of_file(file));
      digests += boost::algorithm::unhex(digest);
    }
  }
  return digests.empty() ? "" : hex(sha256(digests));
}

}  // namespace paddock::host
