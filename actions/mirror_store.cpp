#include "actions/mirror_store.hpp"

#include "actions/api/api.hpp"
#include "base/git/refs.hpp"

namespace paddock::actions {
namespace {

bool is_sha(const std::string& ref) {
  return ref.size() == 40 && ref.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
}

// What a killed process left: a lock would fail every later fetch of its ref, and half a pack can take gigabytes.
void remove_remains(const fs::path& folder) {
  fs::remove(folder / "packed-refs.lock");
  std::error_code no_folder;
  for (const auto& entry : fs::recursive_directory_iterator{folder / "refs", no_folder}) {
    if (entry.path().extension() == ".lock") fs::remove(entry);
  }
  for (const char* part : {"objects", "objects/pack"}) {
    for (const auto& entry : fs::directory_iterator{folder / part, no_folder}) {
      if (entry.path().filename().string().contains("_git2_")) fs::remove(entry);
    }
  }
}

// libgit2 ignores some failed writes and then misses the object, so its words do not show that the disk was full.
Result<> put_off_if_disk_is_full(Result<> result, const fs::path& folder) {
  constexpr std::uintmax_t least_room = 16 << 20;
  std::error_code unknown;
  if (result || fs::space(folder, unknown).available >= least_room) return result;
  return fail_for_now("{} (the server's disk is nearly full)", result.error().message);
}

}  // namespace

Strings candidates_for(const std::string& ref) {
  if (ref.empty()) return {git::Repository::remote_head};
  if (is_sha(ref) || ref.starts_with("refs/")) return {ref};
  return {git::branch_ref(ref), "refs/tags/" + ref};
}

std::optional<MirrorStore::Found> find_among(const git::Repository& mirror, const Strings& candidates) {
  for (const auto& name : candidates) {
    if (auto commit = mirror.resolve(name)) {
      return MirrorStore::Found{std::move(*commit), is_sha(name) || name == git::Repository::remote_head ? "" : name};
    }
  }
  return std::nullopt;
}

MirrorStore::MirrorStore(Executor loop, Executor workers, fs::path data, std::string git_url, fs::path ca_file)
    : loop_(std::move(loop)),
      workers_(std::move(workers)),
      data_(std::move(data)),
      git_url_(std::move(git_url)),
      ca_file_(std::move(ca_file)) {}

MirrorStore::Place MirrorStore::place_of(const fs::path& folder, const std::string& full_name,
                                         const std::string& token) const {
  return {folder, {fmt::format("{}/{}.git", git_url_, full_name), "x-access-token", token, ca_file_}};
}

Task<Result<MirrorStore::Found>> MirrorStore::find_foreign(std::string full_name, std::string token, Query query) {
  if (!is_repository_name(full_name)) co_return fail("{} is not owner/name", quote(utf8_head(full_name, 200)));
  // What was fetched with a token lies apart, and is given out only after a fetch that works.
  const std::string key = hex(sha256(fmt::format("{}/{} {}", git_url_, ascii_lower(full_name), token.empty())));
  const fs::path folder = data_ / "mirrors" / fmt::format("other-{}.git", key.substr(0, 32));
  if (!token.empty()) query.fresh_after.reset();
  std::error_code not_yet_there;
  fs::last_write_time(folder, fs::file_time_type::clock::now(), not_yet_there);
  CO_TRY_SET(Found found, co_await find(place_of(folder, full_name, token), std::move(query)));
  found.folder = folder;
  co_return found;
}

void MirrorStore::sweep() {
  std::error_code no_folder;
  for (const auto& mirror : fs::directory_iterator{data_ / "mirrors", no_folder}) {
    const bool is_unused = fs::file_time_type::clock::now() - mirror.last_write_time() > 24h * 7;
    if (is_unused && mirror.path().filename().string().starts_with("other-")) fs::remove_all(mirror);
  }
}

Task<Result<>> MirrorStore::fetch_and(Place place, Strings refs, std::function<Result<>(const git::Repository&)> work) {
  const auto fetch = [&]() -> Result<> {
    TRY_SET(const auto mirror, git::Repository::open(place.folder));
    if (!refs.empty()) TRY(mirror.fetch(place.remote, refs));
    return work(mirror);
  };
  if (!fetching_.contains(place.folder)) remove_remains(place.folder);
  Gate& gate = fetching_.try_emplace(place.folder, loop_, 1).first->second;
  std::shared_ptr<void> turn;
  if (!refs.empty() || !fs::exists(place.folder / "HEAD")) turn = co_await gate.enter();
  const auto try_fetch = [&] { return put_off_if_disk_is_full(fetch(), place.folder.parent_path()); };
  co_return co_await run_on(workers_, as_task(try_fetch));
}

Task<Result<MirrorStore::Found>> MirrorStore::find(Place place, Query query) {
  const Strings candidates = candidates_for(query.ref);
  std::optional<Found> found;
  const auto look = [&](const git::Repository& mirror) {
    found = find_among(mirror, candidates);
    return Result<>{};
  };
  CO_TRY(co_await fetch_and(place, {}, look));
  std::erase_if(fetched_at_, [](const auto& entry) { return now() - entry.second > 24h; });
  const std::pair key{place.folder, query.ref};
  const bool is_fixed = is_sha(query.ref) && (query.is_allowed || query.fresh_after);
  const bool is_fresh = query.fresh_after && fetched_at_.contains(key) && fetched_at_[key] >= *query.fresh_after;
  if (found && !query.with_all_refs && (is_fixed || is_fresh)) co_return *found;

  Strings refs = candidates;
  std::erase_if(refs, [&](const std::string& ref) {
    return is_sha(ref) ||
           (query.with_all_refs && !ref.starts_with("refs/pull/") && ref != git::Repository::remote_head);
  });
  if (query.with_all_refs || refs.empty()) refs.insert(refs.end(), {"refs/heads/*", "refs/tags/*"});
  const Time began = now();
  const auto fetched = co_await fetch_and(place, refs, look);
  if (!fetched && (!found || !query.fresh_after)) co_return std::unexpected(fetched.error());
  if (!found) co_return fail("{} has no branch, tag or commit {}", place.remote.url, quote(query.ref));
  fetched_at_[key] = began;
  co_return *found;
}

}  // namespace paddock::actions
