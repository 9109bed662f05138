#include "workflows/policy/causes.hpp"

#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <deque>

#include "base/text/markdown.hpp"
#include "base/text/unicode.hpp"
#include "workflows/model/filter.hpp"

namespace paddock::workflows {
namespace {

using git::ChangedLine;
using git::FileChange;
using Lines = std::vector<const ChangedLine*>;

constexpr std::size_t max_causes = 5;
constexpr std::size_t max_line_bytes = 160;

class AnyOf {
 public:
  explicit AnyOf(const Strings& patterns) {
    for (const auto& pattern : patterns) regexes_.emplace_back(pattern, RE2::Quiet);
  }
  bool matches(const std::string& text) const {
    return std::ranges::any_of(regexes_, [&](const RE2& regex) { return RE2::PartialMatch(text, regex); });
  }

 private:
  std::deque<RE2> regexes_;
};

// Each file's lines that some rule looks for, found in one pass for all rules.
std::vector<Lines> sift(std::span<const ApprovalRule> rules, Strings ApprovalRule::* patterns,
                        const git::Changes& changes, std::vector<ChangedLine> FileChange::* side) {
  std::vector<Lines> kept(changes.size());
  RE2::Set all{RE2::Quiet, RE2::UNANCHORED};
  bool is_wanted = false;
  for (const auto& rule : rules) {
    for (const auto& pattern : rule.*patterns) is_wanted = all.Add(pattern, nullptr) >= 0 || is_wanted;
  }
  if (!is_wanted) return kept;
  const bool can_sift = all.Compile();
  for (std::size_t i = 0; i < changes.size(); ++i) {
    for (const ChangedLine& line : changes[i].*side) {
      RE2::Set::ErrorInfo error{RE2::Set::kNoError};  // A set can run out of memory, which one pattern cannot.
      if (!can_sift || all.Match(line.text, nullptr, &error) || error.kind != RE2::Set::kNoError)
        kept[i].push_back(&line);
    }
  }
  return kept;
}

struct Diff {
  const git::Changes& files;
  std::vector<Lines> added;
  std::vector<Lines> removed;
};

class Search {
 public:
  explicit Search(const ApprovalRule& rule)
      : rule_(rule), paths_(rule.paths), added_(rule.added), removed_(rule.removed), excepted_(rule.except_lines) {}

  Strings in(const Diff& diff) {
    for (std::size_t i = 0; i < diff.files.size(); ++i) {
      if (!concerns(diff.files[i])) continue;
      const std::size_t found_before = found_;
      look_at(diff.files[i], diff.added[i], diff.removed[i]);
      if (found_ > found_before) measure(diff.files[i]);
    }
    const bool may_be_empty = rule_.paths.empty() && rule_.kinds.empty() && !rule_.matches_lines();
    if ((found_ == 0 && !may_be_empty) || has_companion(diff.files)) return {};
    if (found_ > causes_.size()) causes_.push_back(fmt::format("and {} more", found_ - causes_.size()));
    if (rule_.min_files > 0 || rule_.min_added_lines > 0) {
      causes_ = size_causes();
      if (causes_.empty()) return {};
    }
    if (!rule_.unchanged.empty()) causes_.push_back("nothing changes in " + markdown::code(rule_.unchanged.front()));
    return causes_;
  }

 private:
  bool covers(const std::string& path) const {
    if (path.empty() || rule_.paths.empty()) return !path.empty();
    // No wildcard matches a byte that is not UTF-8.
    const bool is_ascii = std::ranges::all_of(path, [](unsigned char byte) { return byte < 0x80; });
    return is_ascii ? paths_.matches(path) : paths_.matches(printable(path));
  }
  bool wants(std::string_view kind) const { return rule_.kinds.empty() || std::ranges::count(rule_.kinds, kind) > 0; }

  // To the rule's paths, a file that moves in is added, and one that moves out is deleted.
  bool concerns(const FileChange& file) const {
    if (file.old_path == file.new_path) return wants("modified") && covers(file.new_path);
    const bool was = covers(file.old_path);
    const bool is = covers(file.new_path);
    const bool is_renamed = !file.old_path.empty() && !file.new_path.empty();
    if (is_renamed && (was || is) && wants("renamed")) return true;
    return was && is ? wants("modified") : was ? wants("deleted") : is && wants("added");
  }

  void note(const std::function<std::string()>& cause) {
    if (++found_ <= max_causes) causes_.push_back(cause());
  }

  void look_at(const FileChange& file, const Lines& added, const Lines& removed) {
    if (!rule_.matches_lines()) return note([&] { return describe(file); });
    // To the rule's paths, all the lines of a file that moves in or out are added or removed.
    const bool moves =
        !file.old_path.empty() && !file.new_path.empty() && covers(file.old_path) != covers(file.new_path);
    const bool moves_in = moves && covers(file.new_path);
    const bool reads_whole = moves && !(moves_in ? rule_.added : rule_.removed).empty();
    if (file.is_unread || (reads_whole && !file.moved_texts))
      return note([&] { return markdown::code(file.path()) + " is too large to search"; });
    if (!reads_whole) return search_lines(file, added, removed);
    const auto whole = git::lines_in(moves_in ? file.moved_texts->second : file.moved_texts->first);
    Lines all;
    for (const ChangedLine& line : whole) all.push_back(&line);
    search_lines(file, moves_in ? all : added, moves_in ? removed : all);
  }

  void search_lines(const FileChange& file, const Lines& added, const Lines& removed) {
    const auto search = [&](const Lines& lines, const AnyOf& wanted, const std::string& path, std::string_view verb) {
      for (const ChangedLine* line : lines) {
        if (!wanted.matches(line->text) || excepted_.matches(line->text)) continue;
        note([&] {
          return fmt::format("{} {} {}", markdown::code(fmt::format("{}:{}", path, line->number)), verb,
                             markdown::code(abbreviate(trim(line->text), max_line_bytes)));
        });
      }
    };
    search(added, added_, file.new_path, "adds");
    search(removed, removed_, file.old_path, "removes");
  }

  static std::string describe(const FileChange& file) {
    const std::string path = markdown::code(file.path());
    if (file.old_path.empty()) return path + " is added";
    if (file.new_path.empty()) return path + " is deleted";
    return file.old_path == file.new_path ? path + " is modified"
                                          : markdown::code(file.old_path) + " is renamed to " + path;
  }

  void measure(const FileChange& file) {
    ++files_;
    if (!file.is_binary) added_lines_ += std::ssize(file.added);
    if (file.is_unread && !file.new_path.empty()) unread_ = file.new_path;
  }

  Strings size_causes() const {
    Strings causes;
    if (rule_.min_files > 0 && files_ >= rule_.min_files)
      causes.push_back(fmt::format("{} files change, and the rule applies from {}", files_, rule_.min_files));
    if (rule_.min_added_lines == 0) return causes;
    if (added_lines_ >= rule_.min_added_lines) {
      causes.push_back(
          fmt::format("{} lines are added, and the rule applies from {}", added_lines_, rule_.min_added_lines));
    } else if (!unread_.empty()) {
      causes.push_back(markdown::code(unread_) + " is too large to count its lines");
    }
    return causes;
  }

  bool has_companion(const git::Changes& files) const {
    if (rule_.unchanged.empty()) return false;
    const Filter companions{rule_.unchanged};
    const auto is_one = [&](const std::string& path) { return !path.empty() && companions.matches(path); };
    return std::ranges::any_of(files, [&](const FileChange& file) {
      return is_one(file.new_path) || (file.old_path != file.new_path && is_one(file.old_path));
    });
  }

  const ApprovalRule& rule_;
  Filter paths_;
  AnyOf added_;
  AnyOf removed_;
  AnyOf excepted_;
  Strings causes_;
  std::size_t found_ = 0;
  std::int64_t files_ = 0;
  std::int64_t added_lines_ = 0;
  std::string unread_;
};

}  // namespace

Causes find_causes(std::span<const ApprovalRule> rules, const git::Changes& changes) {
  const Diff diff{changes, sift(rules, &ApprovalRule::added, changes, &FileChange::added),
                  sift(rules, &ApprovalRule::removed, changes, &FileChange::removed)};
  Causes causes;
  for (const auto& rule : rules) causes.push_back(rule.reads_diff() ? Search{rule}.in(diff) : Strings{});
  return causes;
}

}  // namespace paddock::workflows
