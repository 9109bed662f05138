#include "base/git/change.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "base/git/handle.hpp"
#include "base/git/repository.hpp"

namespace paddock::git {
namespace {

constexpr std::size_t max_file_bytes = 16 << 20;
constexpr std::size_t max_held_bytes = 256 << 20;
constexpr std::size_t max_moved_bytes = 64 << 20;
// Each new file is compared with this many deleted ones. Past that, a rename shows as a deletion and an addition.
constexpr std::size_t max_rename_sources = 200;

using Diff = Handle<git_diff, git_diff_free>;

// Where a head parted from a base: several commits if they have crossed, and the base if they are unrelated.
Result<Strings> fork_points(git_repository* repository, const std::string& base, const std::string& head) {
  TRY_SET(const Commit ours, find_commit(repository, base));
  TRY_SET(const Commit theirs, find_commit(repository, head));
  git_oidarray found{};
  const int code = git_merge_bases(&found, repository, git_commit_id(ours), git_commit_id(theirs));
  if (code == GIT_ENOTFOUND) return Strings{base};
  TRY(check(code));
  Strings points;
  for (const git_oid& id : std::span{found.ids, found.count}) points.push_back(to_sha(id));
  git_oidarray_dispose(&found);
  return points;
}

Result<Diff> diff_between(git_repository* repository, const std::string& from, const std::string& to) {
  TRY_SET(const Tree before, find_tree(repository, from));
  TRY_SET(const Tree after, find_bounded_tree(repository, to));
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_FORCE_TEXT;
  options.context_lines = 0;
  options.ignore_submodules = GIT_SUBMODULE_IGNORE_NONE;
  Diff diff;
  TRY(check(git_diff_tree_to_tree(diff.out(), repository, before, after, &options)));
  const git_diff_find_options renames{
      .version = GIT_DIFF_FIND_OPTIONS_VERSION, .flags = GIT_DIFF_FIND_RENAMES, .rename_limit = max_rename_sources};
  TRY(check(git_diff_find_similar(diff, &renames)));
  return diff;
}

// Null for a side that is absent, or is a submodule.
Result<Blob> blob_of(git_repository* repository, const git_diff_file& file) {
  Blob blob;
  if (file.mode != 0 && file.mode != GIT_FILEMODE_COMMIT) TRY(check(git_blob_lookup(blob.out(), repository, &file.id)));
  return blob;
}

bool is_too_large(git_odb* objects, const git_diff_file& file) {
  std::size_t size = 0;
  git_object_t type = GIT_OBJECT_INVALID;
  return file.mode != 0 && file.mode != GIT_FILEMODE_COMMIT &&
         git_odb_read_header(&size, &type, objects, &file.id) == 0 && size > max_file_bytes;
}

bool is_alike(const git_diff_delta& one, const git_diff_delta& other) {
  return git_oid_equal(&one.old_file.id, &other.old_file.id) != 0 &&
         git_oid_equal(&one.new_file.id, &other.new_file.id) != 0;
}

ChangedLine line_at(int number, std::string_view text) {
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  return {number, std::string{number == 1 ? without_bom(text) : text}};
}

struct Held {
  std::size_t line_bytes = 0;
  std::size_t moved_bytes = 0;
};

struct LineReader {
  FileChange& change;
  Held& held;

  static int take(const git_diff_delta* /*delta*/, const git_diff_hunk* /*hunk*/, const git_diff_line* line,
                  void* payload) {
    auto& self = *static_cast<LineReader*>(payload);
    const std::string_view text{line->content, line->content_len};
    if (line->origin == GIT_DIFF_LINE_ADDITION) self.change.added.push_back(line_at(line->new_lineno, text));
    if (line->origin == GIT_DIFF_LINE_DELETION) self.change.removed.push_back(line_at(line->old_lineno, text));
    self.held.line_bytes += sizeof(ChangedLine) + text.size();
    return self.held.line_bytes > max_held_bytes ? GIT_EUSER : 0;
  }
};

// From the two blobs' bytes, since a patch of the tree diff would search for each file's attributes.
Result<> read_lines(git_repository* repository, const git_diff_delta& delta, LineReader reader) {
  TRY_SET(const Blob before, blob_of(repository, delta.old_file));
  TRY_SET(const Blob after, blob_of(repository, delta.new_file));
  const auto bytes_of = [](const git_blob* blob) {
    return blob == nullptr
               ? std::string_view{""}
               : std::string_view{static_cast<const char*>(git_blob_rawcontent(blob)), git_blob_rawsize(blob)};
  };
  const std::string_view old_text = bytes_of(before);
  const std::string_view new_text = bytes_of(after);
  reader.change.is_binary = new_text.contains('\0');
  if (delta.status == GIT_DELTA_RENAMED && reader.held.moved_bytes <= max_moved_bytes) {
    reader.change.moved_texts.emplace(old_text, new_text);
    reader.held.moved_bytes += old_text.size() + new_text.size();
  }
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_FORCE_TEXT;
  options.context_lines = 0;
  const int code = git_diff_buffers(old_text.data(), old_text.size(), nullptr, new_text.data(), new_text.size(),
                                    nullptr, &options, nullptr, nullptr, nullptr, LineReader::take, &reader);
  if (reader.held.line_bytes > max_held_bytes)
    return fail("the changed lines come to over {} MiB; split the change", max_held_bytes >> 20);
  return check(code);
}

Result<FileChange> read_change(git_repository* repository, const git_diff_delta& delta, bool with_lines, Held& held) {
  FileChange change;
  if (delta.status != GIT_DELTA_ADDED) change.old_path = delta.old_file.path;
  if (delta.status != GIT_DELTA_DELETED) change.new_path = delta.new_file.path;
  const bool is_same = git_oid_equal(&delta.old_file.id, &delta.new_file.id) != 0;
  if (!with_lines || (is_same && (delta.status != GIT_DELTA_RENAMED || held.moved_bytes > max_moved_bytes)))
    return change;
  Odb objects;
  TRY(check(git_repository_odb(objects.out(), repository)));
  if (is_too_large(objects, delta.old_file) || is_too_large(objects, delta.new_file)) {
    change.is_unread = !is_same;
  } else {
    TRY(read_lines(repository, delta, {change, held}));
  }
  return change;
}

// If so, the base may have renamed it, and the merge then changes it under its new name.
Result<bool> lacks_a_changed_file(git_repository* repository, const std::string& base, const Changes& changes) {
  TRY_SET(const Tree tree, find_tree(repository, base));
  return std::ranges::any_of(changes, [&](const FileChange& change) {
    TreeEntry entry;
    return !change.old_path.empty() && git_tree_entry_bypath(entry.out(), tree, change.old_path.c_str()) != 0;
  });
}

}  // namespace

std::vector<ChangedLine> lines_in(std::string_view text) {
  std::vector<ChangedLine> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.push_back(line_at(static_cast<int>(lines.size()) + 1, line));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

Result<Changes> Repository::changes(const std::string& base, const std::string& head, bool with_lines) const {
  git_repository* repository = repository_.get();
  TRY_SET(const Strings starts, fork_points(repository, base, head));
  TRY_SET(const Diff own, diff_between(repository, starts.front(), head));
  Changes changes;
  Held held;
  std::map<std::string_view, const git_diff_delta*> by_path;
  for (std::size_t i = 0; i < git_diff_num_deltas(own); ++i) {
    const git_diff_delta* delta = git_diff_get_delta(own, i);
    TRY_SET(changes.emplace_back(), read_change(repository, *delta, with_lines, held));
    by_path[delta->new_file.path] = delta;
  }
  if (starts.front() == base) return changes;

  // A diff from one of several fork points does not show that the head undoes what led to another.
  const bool has_crossed = starts.size() > 1;
  TRY_SET(const bool may_follow_rename, lacks_a_changed_file(repository, base, changes));
  if (!has_crossed && !may_follow_rename) return changes;
  TRY_SET(const Merge merged, merge(base, head));
  if (merged.commit.empty() && has_crossed)
    return fail("the head conflicts with its base, and parted from it at several commits; merge the base into it");
  if (merged.commit.empty()) return changes;
  TRY_SET(const Diff effect, diff_between(repository, base, merged.commit));
  for (std::size_t i = 0; i < git_diff_num_deltas(effect); ++i) {
    const git_diff_delta& delta = *git_diff_get_delta(effect, i);
    const auto known = by_path.find(delta.new_file.path);
    if (known != by_path.end() && (!has_crossed || is_alike(*known->second, delta))) continue;
    TRY_SET(changes.emplace_back(), read_change(repository, delta, with_lines, held));
    changes.back().is_only_in_merge = true;
  }
  return changes;
}

}  // namespace paddock::git
