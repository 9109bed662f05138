#pragma once

#include "db/runners.hpp"
#include "runners/protocol/messages.hpp"

// Who may be a runner. The shared token only enrols; from then on a runner is known by a credential that it made up.
namespace paddock::dispatch {

// Starts the token that enrols a cluster's one-job runner, once.
inline constexpr std::string_view one_job_token_prefix = "one-job-";

struct Knock {
  std::string protocol;  // These two are as the runner's headers give them.
  std::string release;
  std::string credential;
  std::string token;

  bool is_for_one_job() const { return token.starts_with(one_job_token_prefix); }
};

// The error's status is the answer to give. An empty token lets no runner enrol.
Result<> admit(db::Database& database, const Knock& knock, const std::string& enrolment_token);

// Finds or enrols a runner that was admitted. Fails if it claims another group than the one that it enrolled in.
Result<db::Runner> sign_in(db::Database& database, const std::string& credential, const protocol::Offer& offer);

}  // namespace paddock::dispatch
