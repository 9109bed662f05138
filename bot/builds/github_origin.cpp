#include "bot/builds/github_origin.hpp"

#include "actions/job_tokens.hpp"
#include "actions/repository.hpp"
#include "workflows/config.hpp"

namespace paddock::bot {

GitHubOrigin::GitHubOrigin(db::Database& database, actions::Api& api, actions::Outbox& outbox,
                           actions::MirrorStore& store, db::Vault vault)
    : database_(database), api_(api), outbox_(outbox), store_(store), vault_(std::move(vault)) {}

// The App's own token never fetches another repository: it may read private ones that this one's writers may not.
Task<Result<dispatch::Origin::Located>> GitHubOrigin::locate(db::Run run, Wanted wanted) {
  const auto own = db::find_repository(database_, run.repository).value();
  const actions::MirrorStore::Query query{wanted.ref, wanted.with_all_refs, wanted.fresh_after};
  if (wanted.repository.empty() || equals_ignoring_case(wanted.repository, own.full_name)) {
    actions::Mirrors mirrors{api_, store_};
    CO_TRY_SET(const auto found, co_await mirrors.find(own, query));
    co_return Located{db::mirror_folder(store_.data(), own.id), found.commit, found.ref};
  }
  CO_TRY_SET(const auto other, co_await store_.find_foreign(wanted.repository, wanted.token, query));
  co_return Located{other.folder, other.commit, other.ref};
}

Task<Result<dispatch::Origin::Token>> GitHubOrigin::make_token(db::Id repository, db::Id job, Permissions permissions) {
  CO_TRY_SET(const auto token, co_await actions::make_job_token(
                                   api_, db::find_repository(database_, repository).value(), std::move(permissions)));
  database_.transaction([&] {
    database_.save(db::JobToken{.job = job, .sealed = api_.seal(token.value)});
    revoke_tokens_if_over(db::find_job(database_, job).value());
  });
  if (token.withheld.empty()) co_return Token{token.value};
  co_return Token{token.value, "GITHUB_TOKEN lacks what the GitHub App lacks: " + join(token.withheld, ", ")};
}

void GitHubOrigin::revoke_tokens_if_over(const db::Job& job) {
  if (job.lease.empty() || job.is_on_runner()) return;
  for (const auto& token : db::take_job_tokens(database_, job.id)) outbox_.revoke(token.sealed);
}

Result<Json> GitHubOrigin::secrets(db::Id repository) {
  Json secrets = Json::object();
  for (const auto& secret : db::variables_of(database_, repository, true)) {
    const auto value = vault_.open(secret);
    if (!value) return fail("the server cannot read the secret {}: {}", secret.name, value.error().message);
    secrets[secret.name] = *value;
  }
  return secrets;
}

Json GitHubOrigin::variables(db::Id repository) {
  Json variables = Json::object();
  for (const auto& variable : db::variables_of(database_, repository, false)) variables[variable.name] = variable.value;
  return variables;
}

Task<Result<workflows::Quarantine>> GitHubOrigin::quarantine(db::Id repository) {
  const std::string path{workflows::config_paths.front()};
  CO_TRY_SET(const auto text,
             co_await actions::read_contents(api_, db::find_repository(database_, repository).value(), path));
  CO_TRY_SET(auto config, workflows::parse_config(std::array{SourceFile{path, text.value_or("")}}));
  co_return std::move(config.quarantine);
}

}  // namespace paddock::bot
