#pragma once

#include "base/json.hpp"
#include "base/text/text.hpp"

// What Paddock asks of its GitHub App. Setup requests this, and the doctor looks for it.
namespace paddock::app {

inline Json needed_permissions() {
  return {{"actions", "write"},       {"checks", "write"},      {"contents", "read"}, {"issues", "write"},
          {"pull_requests", "write"}, {"merge_queues", "read"}, {"metadata", "read"}};
}

inline Json backport_permissions() { return {{"contents", "write"}, {"workflows", "write"}}; }

inline Json team_permissions() { return {{"members", "read"}}; }

// Those of checks come unasked to an App that may write them.
inline Strings needed_events() {
  return {"issue_comment", "merge_group", "pull_request", "pull_request_review", "push", "workflow_run"};
}

// Where an account's settings are, on GitHub's site.
inline std::string settings_page(const std::string& git_url, const std::string& account, bool is_personal) {
  return is_personal ? git_url + "/settings" : fmt::format("{}/organizations/{}/settings", git_url, account);
}

}  // namespace paddock::app
