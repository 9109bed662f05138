#pragma once

#include "actions/mirror_store.hpp"
#include "app/local/checkout.hpp"
#include "runners/dispatch/origin.hpp"

namespace paddock::app {

// Gives a local run its commits from the checkout, and its secrets from the command line.
class LocalOrigin final : public dispatch::Origin {
 public:
  // A local run's rows and mirror use this in place of GitHub's number.
  static constexpr db::Id repository = 0;

  LocalOrigin(actions::MirrorStore& store, const Checkout& checkout, Json secrets, Json variables)
      : store_(store), checkout_(checkout), secrets_(std::move(secrets)), variables_(std::move(variables)) {}

  Task<Result<Located>> locate(db::Run run, Wanted wanted) override;
  // There is only the one given as a secret.
  Task<Result<Token>> make_token(db::Id repository, db::Id job, Permissions permissions) override;
  Result<Json> secrets(db::Id /*repository*/) override { return secrets_; }
  Json variables(db::Id /*repository*/) override { return variables_; }
  Task<Result<workflows::Quarantine>> quarantine(db::Id /*repository*/) override;

 private:
  actions::MirrorStore& store_;
  const Checkout& checkout_;
  Json secrets_;
  Json variables_;
  bool has_refs_ = false;
};

}  // namespace paddock::app
