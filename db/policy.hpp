#pragma once

#include "db/commands.hpp"

// How pull requests stand with their repository's policy.
namespace paddock::db {

// The default branch's config.yml, as last read.
struct KnownPolicy {
  Id repository = 0;
  std::string digest;
  bool in_force = false;  // It asks something of pull requests, or is broken.
  Time since;             // When in_force last changed.
  PADDOCK_ROW("policies", repository, digest, in_force, since)
};

// What the last judging of an open pull request read, so that the next can cost less.
struct Judgement {
  Id repository = 0;
  Id pull = 0;
  std::string fingerprint;  // Of the pull request; empty if something could not be read.
  Time judged_at;
  bool read_reviews = false;
  bool read_teams = false;
  std::string findings_key;     // The head, base and config.yml that the findings hold for.
  std::string findings = "{}";  // JSON.
  PADDOCK_ROW("judgements", repository, pull, fingerprint, judged_at, read_reviews, read_teams, findings_key, findings)
};

struct PolicyCheck {
  enum class State { pending, passed, failed, dropped };

  Id repository = 0;
  Id pull = 0;  // 0 for the default branch.
  std::string name;
  std::string sha;
  std::string base_ref;
  State state = State::pending;
  std::string title;
  std::string summary;
  int attempt = 1;
  bool has_leave = true;  // The pull request's author is trusted, or its head has had /ok-to-test.

  bool operator==(const PolicyCheck&) const = default;
  PADDOCK_ROW("policy_checks", repository, pull, name, sha, base_ref, state, title, summary, attempt, has_leave)
};

NLOHMANN_JSON_SERIALIZE_ENUM(PolicyCheck::State, {{PolicyCheck::State::pending, "pending"},
                                                  {PolicyCheck::State::passed, "passed"},
                                                  {PolicyCheck::State::failed, "failed"},
                                                  {PolicyCheck::State::dropped, "dropped"}})

// Reviews from before it no longer count.
struct BaseChange {
  Id repository = 0;
  Id pull = 0;
  std::string base_ref;
  Time at;                // On GitHub's clock.
  bool is_exact = false;  // Otherwise its event was not seen, and this is the latest that it can have been.
  PADDOCK_ROW("base_changes", repository, pull, base_ref, at, is_exact)
};

// A comment of ours that is edited in place.
struct TopicComment {
  Id repository = 0;
  Id pull = 0;
  std::string topic;
  Id comment = 0;      // 0 while it is not known to exist.
  std::string digest;  // Of what it shows; empty while that is in doubt.
  PADDOCK_ROW("topic_comments", repository, pull, topic, comment, digest)
};

std::optional<KnownPolicy> find_policy(Database& database, Id repository);
// Those with an open pull request or a policy in force.
std::vector<Id> repositories_to_watch(Database& database);
std::vector<Id> open_pulls(Database& database, Id repository);  // The last pushed to first.

std::optional<Judgement> find_judgement(Database& database, PullKey pull);
// Of those that read reviews, and teams or not, the ones judged longest ago.
std::vector<Id> oldest_judgements(Database& database, Id repository, bool read_teams, int most);
// With its checks.
void forget_judgement(Database& database, PullKey pull);

std::vector<PolicyCheck> policy_checks_of(Database& database, PullKey pull);
std::optional<PolicyCheck> find_policy_check(Database& database, PullKey pull, std::string_view name);
void delete_policy_check(Database& database, const PolicyCheck& check);
std::vector<PolicyCheck> policy_checks_on(Database& database, Id repository, std::string_view sha);

std::optional<BaseChange> find_base_change(Database& database, PullKey pull);

std::optional<TopicComment> find_topic_comment(Database& database, PullKey pull, std::string_view topic);
void forget_topic_comment(Database& database, PullKey pull, Id comment);

}  // namespace paddock::db
