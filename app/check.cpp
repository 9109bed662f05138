#include "workflows/check/check.hpp"

#include <malloc.h>

#include <cstdio>
#include <thread>

#include "app/commands.hpp"
#include "app/exit.hpp"
#include "app/local/checkout.hpp"
#include "runners/dispatch/graph/plan.hpp"

namespace paddock::app {
namespace {

using Paths = std::vector<fs::path>;

using Texts = std::map<std::string, std::string>;

// The files to check that share a repository: as the user would type them, by their paths from the root.
using Group = std::map<std::string, fs::path>;

struct Findings {
  SourceFile source;
  Diagnostics diagnostics;
};

bool is_yaml_file(const fs::directory_entry& entry) {
  std::error_code ignored;
  return dispatch::is_workflow_file(entry.path()) && entry.is_regular_file(ignored);
}

Paths yaml_files_in(const fs::path& folder) {
  Paths files;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator{folder, ignored}) {
    if (is_yaml_file(entry)) files.push_back(entry.path());
  }
  return files;
}

Paths files_of_repository(const fs::path& root) {
  auto files = yaml_files_in(root / workflows::paddock_folder);
  if (files.empty()) files = yaml_files_in(root / workflows::github_folder);
  for (const auto path : workflows::config_paths) {
    if (fs::exists(root / path)) files.push_back(root / path);
  }
  return files;
}

// The end of a file's absolute path that Paddock knows it by, such as .paddock/config.yml; else empty.
fs::path known_ending(const fs::path& file) {
  const auto folder = file.parent_path();
  auto ending = folder.filename() / file.filename();
  if (ending == workflows::config_paths.front()) return ending;
  ending = folder.parent_path().filename() / ending;
  return workflows::is_in_workflows_folder(ending) ? ending : fs::path{};
}

Paths files_under(const fs::path& folder) {
  Paths files;
  for (fs::recursive_directory_iterator entry{folder, fs::directory_options::skip_permission_denied};
       entry != end(entry); ++entry) {
    if (entry->path().filename() == ".git" || entry->path().filename() == "node_modules")
      entry.disable_recursion_pending();
    if (!is_yaml_file(*entry)) continue;
    // .github also holds issue forms and the settings of other services.
    const auto file = fs::absolute(entry->path()).lexically_normal();
    if (!file.string().contains("/.github/") || workflows::is_action_file(file) || !known_ending(file).empty())
      files.push_back(entry->path());
  }
  return files;
}

Result<Paths> files_at(const fs::path& path) {
  std::error_code error;
  const auto status = fs::status(path, error);
  if (error) return fail("cannot read {}: {}", path.string(), error.message());
  if (!fs::is_directory(status)) return Paths{path};
  auto files = files_of_repository(path);
  if (files.empty()) files = files_under(path);
  if (files.empty()) return fail("{} has no workflow; those end in .yml or .yaml", path.string());
  return files;
}

// By each repository's root. A loose file within this checkout goes with it, and one elsewhere with its folder.
Result<std::map<fs::path, Group>> find_groups(const Paths& paths, const fs::path& here) {
  const fs::path checkout = Checkout::find().root();
  Paths files;
  for (const auto& path : paths) {
    TRY_SET(const auto more, files_at(path));
    files.insert(files.end(), more.begin(), more.end());
  }
  if (paths.empty()) files = files_of_repository(checkout.lexically_proximate(here));
  if (files.empty()) {
    return fail("{} has no workflow in {} or {}", checkout.string(), workflows::paddock_folder,
                workflows::github_folder);
  }
  std::map<fs::path, Group> groups;
  for (const auto& file : files) {
    const auto shown = file.lexically_normal();
    auto root = (here / file).lexically_normal();
    const auto ending = known_ending(root);
    if (ending.empty()) {
      const bool is_outside = *root.lexically_relative(checkout).begin() == "..";
      groups[is_outside ? root.parent_path() : checkout].emplace(shown, file);
    } else {
      for ([[maybe_unused]] const auto& part : ending) root = root.parent_path();
      groups[root].emplace(ending, file);
    }
  }
  return groups;
}

// One that cannot be read matters only if it is called, and is then reported as absent.
workflows::UnreadFiles other_workflows(const fs::path& root, const Group& group, Texts& read) {
  workflows::UnreadFiles others{.read = [&](const std::string& path) -> std::optional<std::string> {
    auto text = read_file(root / path);
    return text ? std::optional{read[path] = std::move(*text)} : std::nullopt;
  }};
  for (const auto folder : {workflows::paddock_folder, workflows::github_folder}) {
    for (const auto& file : yaml_files_in(root / folder)) {
      auto path = fmt::format("{}/{}", folder, file.filename().native());
      if (!group.contains(path)) others.paths.push_back(std::move(path));
    }
  }
  return others;
}

Result<std::vector<Findings>> find_all(const Paths& paths) {
  const auto here = fs::current_path();
  TRY_SET(const auto groups, find_groups(paths, here));
  std::vector<Findings> all;
  for (const auto& [root, group] : groups) {
    Texts texts;
    std::set<std::string> wanted;
    for (const auto& [path, file] : group) {
      TRY_SET(texts[path], read_file(file));
      wanted.insert(path);
    }
    Texts others;
    for (auto& [path, diagnostics] : workflows::check_files(texts, wanted, other_workflows(root, group, others))) {
      const auto shown =
          wanted.contains(path) ? group.at(path).lexically_normal() : (root / path).lexically_proximate(here);
      for (auto& diagnostic : diagnostics) diagnostic.file = shown.string();
      all.push_back(
          {{shown.string(), std::move((wanted.contains(path) ? texts : others).at(path))}, std::move(diagnostics)});
    }
  }
  return all;
}

Json as_json(const Diagnostic& diagnostic) {
  return {{"file", diagnostic.file},
          {"line", diagnostic.at.line},
          {"column", diagnostic.at.column},
          {"severity", diagnostic.severity == Diagnostic::Severity::error ? "error" : "warning"},
          {"message", diagnostic.message},
          {"hint", diagnostic.hint}};
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

int check(const Paths& paths, bool json) {
  // Files are parsed on several threads, which would wait for one another in a single arena.
  ::mallopt(M_ARENA_MAX, static_cast<int>(std::thread::hardware_concurrency()));
  const auto all = find_all(paths);
  if (!all) return complain(all.error());
  std::size_t errors = 0;
  std::size_t warnings = 0;
  Json findings = Json::array();
  for (const auto& [source, diagnostics] : *all) {
    for (const auto& diagnostic : diagnostics) {
      ++(diagnostic.severity == Diagnostic::Severity::error ? errors : warnings);
      if (json) findings.push_back(as_json(diagnostic));
    }
    if (!json && !diagnostics.empty()) fmt::print("{}", render(diagnostics, source));
  }
  if (json) {
    fmt::print("{}\n",
               dump_json({{"files", all->size()}, {"errors", errors}, {"warnings", warnings}, {"findings", findings}}));
  }
  std::fflush(stdout);  // So that the summary comes last where both streams go to one file.
  fmt::print(stderr, "Checked {}: {}, {}.\n", counted(all->size(), "file"), counted(errors, "error"),
             counted(warnings, "warning"));
  return errors == 0 ? success : finding;
}

}  // namespace paddock::app
