#include "app/local/origin.hpp"

namespace paddock::app {

Task<Result<dispatch::Origin::Located>> LocalOrigin::locate(db::Run run, Wanted wanted) {
  if (!wanted.repository.empty()) {
    const actions::MirrorStore::Query query{wanted.ref, wanted.with_all_refs, wanted.fresh_after};
    CO_TRY_SET(const auto other, co_await store_.find_foreign(wanted.repository, wanted.token, query));
    co_return Located{other.folder, other.commit, other.ref};
  }
  const fs::path folder = db::mirror_folder(store_.data(), repository);
  if (wanted.ref == run.tested_commit && !wanted.with_all_refs) co_return Located{folder, run.tested_commit};
  CO_TRY_SET(const auto mirror, git::Repository::open(folder));
  if (!std::exchange(has_refs_, true)) CO_TRY(mirror.copy_refs(checkout_.root()));
  const auto found = actions::find_among(mirror, actions::candidates_for(wanted.ref));
  if (!found) co_return fail("this checkout has no branch, tag or commit {}", quote(wanted.ref));
  co_return Located{folder, found->commit, found->ref};
}

Task<Result<dispatch::Origin::Token>> LocalOrigin::make_token(db::Id /*repository*/, db::Id /*job*/,
                                                              Permissions /*permissions*/) {
  co_return Token{text_at(secrets_, {"GITHUB_TOKEN"})};
}

Task<Result<workflows::Quarantine>> LocalOrigin::quarantine(db::Id /*repository*/) {
  CO_TRY_SET(auto config, checkout_.config());
  co_return std::move(config.quarantine);
}

}  // namespace paddock::app
