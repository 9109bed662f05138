#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/text/diagnostic.hpp"

namespace paddock::workflows {

// True for the path, from a repository's root, of a file in either folder of workflows.
bool is_in_workflows_folder(const std::filesystem::path& path);

bool is_action_file(const std::filesystem::path& path);

// Workflows that are read only if a call or a re-run rule needs them.
struct UnreadFiles {
  std::vector<std::string> paths;
  std::function<std::optional<std::string>(const std::string& path)> read;
};

// Checks the wanted files, and the workflows that they call, and gives the findings for each by its path. `files` and
// `unread` hold those and all the repository's workflows, by their paths from its root. A file under any other path
// counts as loose: it may belong to another repository, so what it calls need not be there.
std::map<std::string, Diagnostics> check_files(const std::map<std::string, std::string>& files,
                                               const std::set<std::string>& wanted, UnreadFiles unread = {});

}  // namespace paddock::workflows
