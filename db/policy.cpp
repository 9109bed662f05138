#include "db/policy.hpp"

namespace paddock::db {

std::optional<KnownPolicy> find_policy(Database& database, Id repository) {
  return database.select_one<KnownPolicy>("WHERE repository = ?", repository);
}

std::vector<Id> repositories_to_watch(Database& database) {
  return database.query<Id>("SELECT repository FROM heads UNION SELECT repository FROM policies WHERE in_force");
}

std::vector<Id> open_pulls(Database& database, Id repository) {
  return database.query<Id>(
      "SELECT pull FROM (SELECT pull, seen_at FROM heads WHERE repository = ?1 "
      "UNION ALL SELECT pull, 0 FROM judgements WHERE repository = ?1) GROUP BY pull ORDER BY max(seen_at) DESC",
      repository);
}

std::optional<Judgement> find_judgement(Database& database, PullKey pull) {
  return database.select_one<Judgement>("WHERE repository = ? AND pull = ?", pull.repository, pull.pull);
}

std::vector<Id> oldest_judgements(Database& database, Id repository, bool read_teams, int most) {
  return database.query<Id>(
      "SELECT pull FROM judgements WHERE repository = ? AND read_reviews AND read_teams = ? ORDER BY judged_at LIMIT ?",
      repository, read_teams, most);
}

void forget_judgement(Database& database, PullKey pull) {
  database.run("DELETE FROM judgements WHERE repository = ? AND pull = ?", pull.repository, pull.pull);
  database.run("DELETE FROM policy_checks WHERE repository = ? AND pull = ?", pull.repository, pull.pull);
}

std::vector<PolicyCheck> policy_checks_of(Database& database, PullKey pull) {
  return database.select<PolicyCheck>("WHERE repository = ? AND pull = ?", pull.repository, pull.pull);
}

std::optional<PolicyCheck> find_policy_check(Database& database, PullKey pull, std::string_view name) {
  return database.select_one<PolicyCheck>("WHERE repository = ? AND pull = ? AND name = ?", pull.repository, pull.pull,
                                          name);
}

void delete_policy_check(Database& database, const PolicyCheck& check) {
  database.run("DELETE FROM policy_checks WHERE repository = ? AND pull = ? AND name = ?", check.repository, check.pull,
               check.name);
}

std::vector<PolicyCheck> policy_checks_on(Database& database, Id repository, std::string_view sha) {
  return database.select<PolicyCheck>(
      "INDEXED BY policy_checks_by_commit WHERE repository = ? AND sha = ? ORDER BY pull", repository, sha);
}

std::optional<BaseChange> find_base_change(Database& database, PullKey pull) {
  return database.select_one<BaseChange>("WHERE repository = ? AND pull = ?", pull.repository, pull.pull);
}

std::optional<TopicComment> find_topic_comment(Database& database, PullKey pull, std::string_view topic) {
  return database.select_one<TopicComment>("WHERE repository = ? AND pull = ? AND topic = ?", pull.repository,
                                           pull.pull, topic);
}

void forget_topic_comment(Database& database, PullKey pull, Id comment) {
  database.run("UPDATE topic_comments SET comment = 0, digest = '' WHERE repository = ? AND pull = ? AND comment = ?",
               pull.repository, pull.pull, comment);
}

}  // namespace paddock::db
