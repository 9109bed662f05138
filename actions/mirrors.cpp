#include "actions/mirrors.hpp"

#include "base/git/refs.hpp"
#include "db/runs.hpp"

namespace paddock::actions {
namespace {

Result<Sources> sources_at(const git::Repository& mirror, const std::string& head, const std::string& commit,
                           const std::optional<std::string>& before, const Strings& folders) {
  Sources sources{.commit = commit};
  TRY_SET(sources.head_message, mirror.message_of(head));
  for (const auto& folder : folders) {
    TRY_SET(sources.folders.emplace_back(), mirror.read_folder(commit, folder));
  }
  if (before) {
    TRY_SET(sources.changed_paths, mirror.changed_paths(*before, commit));
  }
  return sources;
}

}  // namespace

Task<Result<MirrorStore::Place>> Mirrors::place_of(db::Repository repository) {
  CO_TRY_SET(const std::string token, co_await api_.token(repository.installation));
  co_return store_.place_of(db::mirror_folder(store_.data(), repository.id), repository.full_name, token);
}

Task<Result<>> Mirrors::on_mirror(db::Repository repository, Strings refs,
                                  std::function<Result<>(const git::Repository&, const git::Remote&)> work) {
  CO_TRY_SET(const auto place, co_await place_of(std::move(repository)));
  // Only the fetch takes the mirror's turn, so that long work holds up no other.
  if (!refs.empty())
    CO_TRY(co_await store_.fetch_and(place, std::move(refs), [](const git::Repository&) { return Result<>{}; }));
  co_return co_await store_.fetch_and(place, {},
                                      [&](const git::Repository& mirror) { return work(mirror, place.remote); });
}

Task<Result<>> Mirrors::on_pull(db::Repository repository, db::Id number, std::string head, std::string base_ref,
                                bool may_reuse,
                                std::function<Result<>(const git::Repository&, const std::string&)> work) {
  const Strings refs{git::branch_ref(base_ref), fmt::format("refs/pull/{}/head", number)};
  const auto with_base = [&](const git::Repository& mirror, const git::Remote&) -> Result<> {
    const auto base = mirror.resolve(refs[0]);
    if (!base) return fail_for_now("the repository has no branch {}", base_ref);
    if (!mirror.resolve(head)) return fail_for_now("{} does not hold the commit {}", refs[1], head);
    return work(mirror, *base);
  };
  if (may_reuse && co_await on_mirror(repository, {}, with_base)) co_return Result<>{};
  co_return co_await on_mirror(repository, refs, with_base);
}

Task<Result<Sources>> Mirrors::fetch_and(db::Repository repository, Strings refs, Read read) {
  CO_TRY_SET(const auto place, co_await place_of(std::move(repository)));
  Result<Sources> sources;
  CO_TRY(co_await store_.fetch_and(place, std::move(refs), [&](const git::Repository& mirror) {
    sources = read(mirror);
    return Result<>{};
  }));
  co_return sources;
}

Task<Result<Sources>> Mirrors::merge_pull(db::Repository repository, db::Id number, std::string head,
                                          std::string base_ref, Strings folders) {
  Sources sources;
  CO_TRY(co_await on_pull(repository, number, head, base_ref, false,
                          [&](const git::Repository& mirror, const std::string& base) -> Result<> {
                            TRY_SET(const git::Merge merge, mirror.merge(base, head));
                            sources.conflicts = merge.conflicts;
                            if (merge.commit.empty()) return {};
                            TRY_SET(sources, sources_at(mirror, head, merge.commit, base, folders));
                            return {};
                          }));
  co_return sources;
}

Task<Result<Sources>> Mirrors::read_commit(db::Repository repository, std::string ref, std::string commit,
                                           std::string compare_with, Strings folders) {
  const Read read = [&](const git::Repository& mirror) -> Result<Sources> {
    if (!mirror.resolve(commit)) return fail_for_now("{} does not hold the commit {}", ref, commit);
    return sources_at(mirror, commit, commit, compare_with.empty() ? std::nullopt : mirror.resolve(compare_with),
                      folders);
  };
  // Mostly, the ref has just been fetched to learn its tip.
  if (auto known = co_await fetch_and(repository, {}, read)) co_return known;
  const Strings refs{ref};
  co_return co_await fetch_and(std::move(repository), refs, read);
}

Task<Result<std::string>> Mirrors::tip_of(db::Repository repository, std::string ref) {
  const Read read = [&](const git::Repository& mirror) { return Sources{.commit = mirror.resolve(ref).value_or("")}; };
  const Strings refs{ref};
  CO_TRY_SET(const Sources tip, co_await fetch_and(std::move(repository), refs, read));
  co_return tip.commit;
}

Task<Result<MirrorStore::Found>> Mirrors::find(db::Repository repository, MirrorStore::Query query) {
  query.is_allowed = true;
  // A run's own commit is there already, and must be had even while GitHub is away.
  const auto place = co_await place_of(repository);
  const auto offline = store_.place_of(db::mirror_folder(store_.data(), repository.id), repository.full_name, "");
  co_return co_await store_.find(place.value_or(offline), std::move(query));
}

}  // namespace paddock::actions
