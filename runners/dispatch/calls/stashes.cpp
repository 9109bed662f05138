#include <fcntl.h>

#include "base/crypto.hpp"
#include "base/git/refs.hpp"
#include "runners/dispatch/calls/job_calls.hpp"

namespace paddock::dispatch {
namespace {

using namespace protocol;
using Kind = db::Stash::Kind;

constexpr std::int64_t max_blob_bytes = std::int64_t{20} << 30;
constexpr std::int64_t max_cache_bytes = std::int64_t{20} << 30;  // For a repository.
constexpr std::size_t max_artifacts = 1000;                       // For a workflow's run.
constexpr int default_retention_days = 30;
constexpr int max_retention_days = 90;
constexpr Duration cache_life = 24h * 7;  // From its last use.
// A job's disk must not fill the one that holds the database.
constexpr std::uintmax_t spare_disk_bytes = 256 << 20;

// It may write to the first alone. A pull request's is its own even after it is merged.
Strings cache_scopes(const db::Run& run) {
  Strings scopes{run.pull != 0 ? fmt::format("pull {}", run.pull) : run.ref};
  for (const auto& branch : {run.base_ref, run.default_branch}) {
    if (!branch.empty()) scopes.push_back(git::branch_ref(branch));
  }
  return scopes;
}

}  // namespace

Stash JobCalls::describe(const db::Stash& stash) const {
  return {.id = stash.id,
          .name = stash.name,
          .blob = {stash.blob, stash.size, stash.sha256},
          .url = stash.kind == Kind::cache ? "" : artifact_url(public_url_, stash)};
}

Task<Result<Nothing>> JobCalls::handle(Caller& caller, ReadBlob request) {
  CO_TRY_SET(const fs::path path, stashes_.path(request.id));
  const auto file = File::open(path, O_RDONLY);
  if (!file) co_return fail("the server no longer has it");
  CO_TRY_SET(caller.bytes,
             file->read_at(request.offset, std::clamp<std::int64_t>(file->size() - request.offset, 0, chunk_bytes)));
  co_return Nothing{};
}

Task<Result<Nothing>> JobCalls::handle(Caller& caller, WriteBlob request) {
  const std::string bytes = std::exchange(caller.bytes, {});
  CO_TRY_SET(const fs::path path, stashes_.upload_path(caller.job.id, request.id));
  if (request.offset > max_blob_bytes) co_return fail("it is over {} GB", max_blob_bytes >> 30);
  if (fs::space(path.parent_path()).available < spare_disk_bytes) co_return fail("the server's disk is nearly full");
  CO_TRY(append_from(path, request.offset, bytes));
  co_return Nothing{};
}

Task<Result<db::Stash>> JobCalls::keep_upload(const Caller& caller, Blob upload, db::Stash stash,
                                              std::function<Result<>(const db::Stash&)> may_replace) {
  CO_TRY_SET(const fs::path uploaded, stashes_.upload_path(caller.job.id, upload.id));
  stash.repository = caller.run.repository;
  stash.job = caller.job.id;
  stash.blob = hex(hmac_sha256(caller.job.lease, upload.id));  // The same if the call comes twice.
  stash.size = upload.size;
  stash.sha256 = upload.sha256;
  const fs::path kept = stashes_.path(stash.blob).value();
  const auto verify = [&]() -> Result<> {
    std::error_code moved_already;
    fs::rename(uploaded, kept, moved_already);
    TRY_SET(const std::string digest, sha256_of_file(kept));
    if (digest != upload.sha256 || std::cmp_not_equal(fs::file_size(kept), upload.size))
      return fail("it was damaged on its way");
    TRY_SET(const File file, File::open(kept, O_RDONLY));
    return file.sync();
  };
  auto usable = co_await run_on(workers_, as_task(verify));
  const auto earlier = stashes_.find(stash);
  if (earlier && earlier->blob == stash.blob) co_return *earlier;
  if (usable && earlier) usable = may_replace(*earlier);
  // What an earlier attempt leaves as it stops must not replace a later one's.
  if (usable && !db::find_job(database_, stash.job)->latest) usable = fail("the job has a later attempt");
  if (!usable) {
    fs::remove(kept);
    co_return std::unexpected(usable.error());
  }
  stashes_.keep(stash);
  co_return stash;
}

Task<Result<Stash>> JobCalls::handle(Caller& caller, SaveArtifact request) {
  CO_TRY(check_artifact_name(request.name));
  const int days =
      request.retention_days > 0 ? std::min(request.retention_days, max_retention_days) : default_retention_days;
  const db::Stash artifact{
      .scope = std::to_string(caller.job.root), .name = request.name, .expires_at = now() + 24h * days};
  if (stashes_.artifacts(caller.run.repository, artifact.scope).size() >= max_artifacts) {
    co_return fail("a workflow's run may have {} artifacts", max_artifacts);
  }
  const auto may_replace = [&](const db::Stash& earlier) -> Result<> {
    const auto uploader = db::find_job(database_, earlier.job);
    if (request.overwrite || !uploader || !uploader->latest) return {};
    return fail("{} has already uploaded an artifact named {}; choose another name, or set `overwrite: true`",
                uploader->name, quote(request.name));
  };
  CO_TRY_SET(const auto kept, co_await keep_upload(caller, request.blob, artifact, may_replace));
  co_return describe(kept);
}

Task<Result<std::vector<Stash>>> JobCalls::handle(Caller& caller, ListArtifacts /*request*/) {
  std::vector<Stash> artifacts;
  for (const auto& artifact : stashes_.artifacts(caller.run.repository, std::to_string(caller.job.root)))
    artifacts.push_back(describe(artifact));
  co_return artifacts;
}

Task<Result<Stash>> JobCalls::handle(Caller& caller, FindCache request) {
  if (request.keys.size() > 10) co_return fail("a cache may have 10 keys, restore-keys included");
  for (const auto& scope : cache_scopes(caller.run)) {
    for (const auto& key : request.keys) {
      const db::Stash like{.repository = caller.run.repository,
                           .kind = Kind::cache,
                           .scope = scope,
                           .name = key,
                           .version = request.version};
      auto found = stashes_.find(like);
      if (!found) found = stashes_.newest_with_prefix(like);
      if (!found) continue;
      found->expires_at = now() + cache_life;
      database_.save(*found);
      co_return describe(*found);
    }
  }
  co_return Stash{};
}

Task<Result<Nothing>> JobCalls::handle(Caller& caller, SaveCache request) {
  if (caller.runner_is_exposed && caller.run.pull == 0) {
    co_return fail("this runner takes forks' jobs without a sandbox, so it may not write a branch's cache");
  }
  const db::Stash entry{.kind = Kind::cache,
                        .scope = cache_scopes(caller.run).front(),
                        .name = request.key,
                        .version = request.version,
                        .expires_at = now() + cache_life};
  const auto never = [](const db::Stash&) -> Result<> { return fail("it exists already, and an entry never changes"); };
  CO_TRY(co_await keep_upload(caller, request.blob, entry, never));
  stashes_.shrink_cache(caller.run.repository, max_cache_bytes);
  co_return Nothing{};
}

Task<Result<Nothing>> JobCalls::handle(Caller& /*caller*/, DropCache request) {
  const auto entry = stashes_.find_by_blob(request.id);
  if (!entry || entry->kind != Kind::cache) co_return Nothing{};
  const auto digest = [path = stashes_.path(entry->blob).value()] { return sha256_of_file(path); };
  if (co_await run_on(workers_, as_task(digest)) != entry->sha256) stashes_.remove(*entry);
  co_return Nothing{};
}

}  // namespace paddock::dispatch
