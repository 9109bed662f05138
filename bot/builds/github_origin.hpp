#pragma once

#include "actions/mirrors.hpp"
#include "actions/outbox.hpp"
#include "db/vault.hpp"
#include "runners/dispatch/origin.hpp"

namespace paddock::bot {

// Gives the dispatcher commits, tokens and secrets on a server.
class GitHubOrigin final : public dispatch::Origin {
 public:
  GitHubOrigin(db::Database& database, actions::Api& api, actions::Outbox& outbox, actions::MirrorStore& store,
               db::Vault vault);

  Task<Result<Located>> locate(db::Run run, Wanted wanted) override;
  Task<Result<Token>> make_token(db::Id repository, db::Id job, Permissions permissions) override;
  Result<Json> secrets(db::Id repository) override;
  Json variables(db::Id repository) override;
  Task<Result<workflows::Quarantine>> quarantine(db::Id repository) override;

  // Once the job has left its runner. Part of the caller's transaction.
  void revoke_tokens_if_over(const db::Job& job);

 private:
  db::Database& database_;
  actions::Api& api_;
  actions::Outbox& outbox_;
  actions::MirrorStore& store_;
  db::Vault vault_;
};

}  // namespace paddock::bot
