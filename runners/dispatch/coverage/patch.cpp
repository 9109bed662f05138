#include "runners/dispatch/coverage/patch.hpp"

#include <re2/re2.h>

#include <filesystem>
#include <set>

#include "workflows/model/filter.hpp"

namespace paddock::dispatch {
namespace {

namespace fs = std::filesystem;

// From the file's own name up.
Strings parts_of(const std::string& path) {
  Strings parts = split(path, "/");
  std::erase(parts, "..");
  std::ranges::reverse(parts);
  return parts;
}

std::string kind_of(const fs::path& path) {
  const std::string extension = ascii_lower(path.extension().string());
  return extension == ".cc" || extension == ".cxx" || extension == ".c" ? ".cpp" : extension;
}

// A source that no test loads is in no report at all. It is expected there if files of its kind in its folder are, or
// in a folder above it other than the root. A header may hold no code, and tests are seldom measured.
bool is_expected(const std::string& path, const std::set<std::pair<std::string, std::string>>& measured) {
  static const RE2 exempt{
      R"((?i)(^|/)(tests?|testing|benchmarks?|examples?|docs)/|(^|/)(test_[^/]*|conftest\.py|setup\.py)$|_test\.\w+$|\.(h|hh|hpp|hxx|cuh|inc|inl)$)"};
  if (RE2::PartialMatch(path, exempt)) return false;
  fs::path folder = fs::path{path}.parent_path();
  do {
    if (measured.contains({folder, kind_of(path)})) return true;
    folder = folder.parent_path();
  } while (!folder.empty());
  return false;
}

char state_of(const protocol::CoveredLines* lines, const PatchLine& line) {
  if (lines == nullptr) return line.has_words ? protocol::line_missed : protocol::line_without_code;
  return std::cmp_less_equal(line.tested, lines->size()) ? (*lines)[line.tested - 1] : protocol::line_without_code;
}

// Missed lines make one annotation until a covered or unchanged line parts them.
void measure_file(const std::string& path, const std::vector<PatchLine>& changed, const protocol::CoveredLines* lines,
                  Measurement& result) {
  int runs_to = -1;
  for (const PatchLine& line : changed) {
    const char state = state_of(lines, line);
    result.patch.total += state == protocol::line_without_code ? 0 : 1;
    result.patch.hit += state == protocol::line_hit ? 1 : 0;
    const bool goes_on = line.shown == runs_to + 1 && state != protocol::line_hit;
    if (state == protocol::line_missed && !goes_on)
      result.missed.push_back({"warning",
                               lines == nullptr ? "No coverage report has this file." : "No test runs this code.",
                               "Not covered", path, line.shown});
    if (state == protocol::line_missed) result.missed.back().end_line = line.shown;
    if (state == protocol::line_missed || goes_on) runs_to = line.shown;
  }
}

}  // namespace

std::map<std::string, std::string> match_paths(const Strings& reported, const Strings& repository) {
  static const RE2 of_system{R"(^/usr/(local/)?(include|lib/gcc|cuda)[/-])"};
  const std::set<std::string_view> files{repository.begin(), repository.end()};
  std::multimap<std::string_view, const std::string*> by_name;
  for (const auto& path : repository) by_name.emplace(std::string_view{path}.substr(path.rfind('/') + 1), &path);

  // Of the reported paths that could mean one file, only the closest do.
  std::map<std::string, std::map<std::size_t, Strings>> claims;
  for (const auto& path : reported) {
    const Strings parts = parts_of(path);
    if (files.contains(path)) claims[path][parts.size()].push_back(path);
    if (files.contains(path) || parts.empty() || RE2::PartialMatch(path, of_system)) continue;
    std::map<std::pair<std::size_t, bool>, std::vector<const std::string*>> candidates;
    for (auto [candidate, end] = by_name.equal_range(parts.front()); candidate != end; ++candidate) {
      const Strings theirs = parts_of(*candidate->second);
      const auto common = static_cast<std::size_t>(std::ranges::mismatch(parts, theirs).in1 - parts.begin());
      if (common > 1 || common == std::min(parts.size(), theirs.size()))
        candidates[{common, common == theirs.size()}].push_back(candidate->second);
    }
    if (!candidates.empty() && candidates.rbegin()->second.size() == 1)
      claims[*candidates.rbegin()->second.front()][candidates.rbegin()->first.first].push_back(path);
  }

  std::map<std::string, std::string> matches;
  for (const auto& [file, by_closeness] : claims) {
    const Strings& closest = by_closeness.rbegin()->second;
    // A name alone, in several places, may be several files.
    const bool is_doubtful = by_closeness.rbegin()->first == 1 && closest.size() > 1;
    for (const auto& path : closest) {
      if (!is_doubtful || path == file) matches[path] = file;
    }
  }
  return matches;
}

Patch make_patch(const git::Changes& tested, const git::Changes& of_head) {
  static const RE2 no_code{R"(\s*(#.*|//.*|/\*.*|\*(\s.*|/)?|[][(){},;\s]*))", RE2::Latin1};
  std::map<std::string_view, const git::FileChange*> in_head;
  for (const auto& change : of_head) in_head.try_emplace(change.new_path, &change);
  Patch patch;
  for (const auto& change : tested) {
    if (change.new_path.empty() || change.is_only_in_merge) continue;
    if (change.is_unread) patch.try_emplace(change.new_path);
    // The base may have moved the lines, but they keep their order.
    const auto* own = in_head[change.new_path];
    const auto& shown = own != nullptr && own->added.size() == change.added.size() ? own->added : change.added;
    for (std::size_t i = 0; i < change.added.size(); ++i)
      patch[change.new_path].push_back(
          {change.added[i].number, shown[i].number, !RE2::FullMatch(change.added[i].text, no_code)});
  }
  return patch;
}

void merge_into(protocol::CoveredLines& lines, const protocol::CoveredLines& more) {
  lines.resize(std::max(lines.size(), more.size()), protocol::line_without_code);
  std::ranges::transform(more, lines, lines.begin(), std::ranges::max);
}

Measurement measure(const protocol::CoveredFiles& files, const Patch& patch, const Strings& exclude) {
  const workflows::Filter excluded{exclude};
  Measurement result;
  std::set<std::pair<std::string, std::string>> measured;
  for (const auto& [path, lines] : files) {
    if (excluded.matches(path)) continue;
    const auto hit = std::ranges::count(lines, protocol::line_hit);
    result.project.hit += hit;
    result.project.total += hit + std::ranges::count(lines, protocol::line_missed);
    measured.emplace(fs::path{path}.parent_path(), kind_of(path));
  }
  for (const auto& [path, changed] : patch) {
    const auto found = files.find(path);
    const bool is_unreported = found == files.end();
    if (excluded.matches(path) || (is_unreported && !is_expected(path, measured))) continue;
    if (changed.empty()) result.unread.push_back(path);
    if (is_unreported && std::ranges::any_of(changed, &PatchLine::has_words)) result.unreported.push_back(path);
    measure_file(path, changed, is_unreported ? nullptr : &found->second, result);
  }
  return result;
}

}  // namespace paddock::dispatch
