#include "db/stashes.hpp"

#include <algorithm>

namespace paddock::db {

Stashes::Stashes(Database& database, const fs::path& data) : database_(database), folder_(data / "blobs") {
  fs::create_directories(folder_);
}

Result<fs::path> Stashes::path(std::string_view blob) const {
  if (blob.size() < 32 || blob.size() > 64 || blob.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    return fail("no blob can have this id");
  }
  return folder_ / blob;
}

Result<fs::path> Stashes::upload_path(Id job, std::string_view upload) const {
  TRY(path(upload));
  return folder_ / fmt::format("upload-{}-{}", job, upload);
}

void Stashes::keep(Stash& stash) {
  const auto earlier = find(stash);
  database_.save(stash);
  if (earlier && earlier->blob != stash.blob) fs::remove(folder_ / earlier->blob);
}

void Stashes::remove(const Stash& stash) {
  database_.run("DELETE FROM stashes WHERE id = ?", stash.id);
  fs::remove(folder_ / stash.blob);
}

std::optional<Stash> Stashes::find(const Stash& like) {
  return database_.select_one<Stash>("WHERE repository = ? AND kind = ? AND scope = ? AND name = ? AND version = ?",
                                     like.repository, like.kind, like.scope, like.name, like.version);
}

std::optional<Stash> Stashes::find_by_blob(std::string_view blob) {
  return database_.select_one<Stash>("WHERE blob = ?", blob);
}

std::optional<Stash> Stashes::newest_with_prefix(const Stash& like) {
  return database_.select_one<Stash>(
      "WHERE repository = ? AND kind = ? AND scope = ? AND instr(name, ?) = 1 AND version = ? ORDER BY id DESC",
      like.repository, like.kind, like.scope, like.name, like.version);
}

std::vector<Stash> Stashes::artifacts(Id repository, std::string_view scope) {
  return database_.select<Stash>("WHERE repository = ? AND kind = 'artifact' AND scope = ? ORDER BY name", repository,
                                 scope);
}

void Stashes::shrink_cache(Id repository, std::int64_t max_bytes) {
  std::int64_t total = 0;
  for (const Stash& entry : database_.select<Stash>(
           "WHERE repository = ? AND kind = 'cache' ORDER BY scope LIKE 'pull %', expires_at DESC", repository)) {
    total += entry.size;
    if (total > max_bytes) remove(entry);
  }
}

void Stashes::sweep() {
  // One statement, as each would wait for the disk.
  for (const auto& blob :
       database_.query<std::string>("DELETE FROM stashes WHERE expires_at < ? RETURNING blob", now()))
    fs::remove(folder_ / blob);
  const auto kept = database_.query<std::string>("SELECT blob FROM stashes ORDER BY blob");
  for (const auto& file : fs::directory_iterator{folder_}) {
    if (std::ranges::binary_search(kept, file.path().filename().native())) continue;
    std::error_code gone;
    const auto written_at = file.last_write_time(gone);
    if (!gone && fs::file_time_type::clock::now() - written_at > 24h) fs::remove(file);
  }
}

}  // namespace paddock::db
