#include "base/git/change.hpp"

#include "base/git/handle.hpp"
#include "base/git/repository.hpp"

namespace paddock::git {
namespace {

constexpr std::size_t max_file_bytes = 16 << 20;
constexpr std::size_t max_held_bytes = 256 << 20;
// Each new file is compared with this many deleted ones. Past that, a rename shows as a deletion and an addition.
constexpr std::size_t max_rename_sources = 200;

using Diff = Handle<git_diff, git_diff_free>;

Result<Diff> diff_from_fork_point(git_repository* repository, const std::string& base, const std::string& head) {
  TRY_SET(const Commit ours, find_commit(repository, base));
  TRY_SET(const Commit theirs, find_commit(repository, head));
  git_oid fork_point = *git_commit_id(ours);
  if (const int code = git_merge_base(&fork_point, repository, git_commit_id(ours), git_commit_id(theirs));
      code != GIT_ENOTFOUND)
    TRY(check(code));
  TRY_SET(const Tree before, find_tree(repository, to_sha(fork_point)));
  TRY_SET(const Tree after, find_tree(repository, head));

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
  git_object_t type{};
  return file.mode != 0 && file.mode != GIT_FILEMODE_COMMIT &&
         git_odb_read_header(&size, &type, objects, &file.id) == 0 && size > max_file_bytes;
}

struct LineReader {
  FileChange& change;
  std::size_t& held_bytes;

  static int take(const git_diff_delta* /*delta*/, const git_diff_hunk* /*hunk*/, const git_diff_line* line,
                  void* payload) {
    auto& self = *static_cast<LineReader*>(payload);
    std::string_view text{line->content, line->content_len};
    text = text.substr(0, text.find_last_not_of("\r\n") + 1);
    if (line->origin == GIT_DIFF_LINE_ADDITION)
      self.change.added.emplace_back(line->new_lineno, std::string{line->new_lineno == 1 ? without_bom(text) : text});
    if (line->origin == GIT_DIFF_LINE_DELETION)
      self.change.removed.emplace_back(line->old_lineno, std::string{line->old_lineno == 1 ? without_bom(text) : text});
    self.held_bytes += sizeof(ChangedLine) + text.size();
    return self.held_bytes > max_held_bytes ? GIT_EUSER : 0;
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
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_FORCE_TEXT;
  options.context_lines = 0;
  const int code = git_diff_buffers(old_text.data(), old_text.size(), nullptr, new_text.data(), new_text.size(),
                                    nullptr, &options, nullptr, nullptr, nullptr, LineReader::take, &reader);
  if (reader.held_bytes > max_held_bytes)
    return fail("the changed lines come to over {} MB; split the change", max_held_bytes >> 20);
  return check(code);
}

}  // namespace

Result<Changes> Repository::changes(const std::string& base, const std::string& head, bool with_lines) const {
  TRY_SET(const Diff diff, diff_from_fork_point(repository_.get(), base, head));
  Odb objects;
  TRY(check(git_repository_odb(objects.out(), repository_.get())));
  Changes changes(git_diff_num_deltas(diff));
  std::size_t held_bytes = 0;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const git_diff_delta& delta = *git_diff_get_delta(diff, i);
    FileChange& change = changes[i];
    if (delta.status != GIT_DELTA_ADDED) change.old_path = delta.old_file.path;
    if (delta.status != GIT_DELTA_DELETED) change.new_path = delta.new_file.path;
    if (!with_lines || git_oid_equal(&delta.old_file.id, &delta.new_file.id) != 0) continue;
    change.is_unread = is_too_large(objects, delta.old_file) || is_too_large(objects, delta.new_file);
    if (!change.is_unread) TRY(read_lines(repository_.get(), delta, {change, held_bytes}));
  }
  return changes;
}

}  // namespace paddock::git
