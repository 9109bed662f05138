#pragma once

#include "app/operator/doctor/findings.hpp"
#include "app/settings/runner_file.hpp"
#include "app/settings/server_file.hpp"

// The doctor's checks. They change nothing, so the server or runner may be at work.
namespace paddock::app {

// Gives the installations on the served accounts, or nothing where GitHub would not list them.
Task<std::optional<std::vector<db::Id>>> check_app(actions::Api& api, const ServerSettings& settings,
                                                   Findings& findings);

// With no names, all that the installations have.
Task<> check_repositories(actions::Api& api, std::vector<db::Id> installations, Strings names, Findings& findings);

Task<> check_runner(RunnerSettings settings, Findings& findings);

// The items of all pages.
Task<Result<Json>> list_all(actions::Api& api, db::Id installation, std::string path, std::string member);

inline constexpr std::string_view try_again = "Mend that, and run the doctor again.";

}  // namespace paddock::app
