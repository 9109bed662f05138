#pragma once

#include <string_view>

namespace paddock::db::formats {

inline constexpr std::string_view policy = R"sql(
CREATE TABLE policies (repository INTEGER PRIMARY KEY, digest TEXT, in_force INT, since INT) STRICT;
CREATE TABLE judgements (
  repository INT, pull INT, fingerprint TEXT, judged_at INT, read_reviews INT, read_teams INT, findings_key TEXT, findings TEXT,
  PRIMARY KEY (repository, pull)) STRICT;
CREATE TABLE policy_checks (
  repository INT, pull INT, name TEXT, sha TEXT, base_ref TEXT, state TEXT, title TEXT, summary TEXT, attempt INT, has_leave INT,
  PRIMARY KEY (repository, pull, name)) STRICT;
CREATE INDEX policy_checks_by_commit ON policy_checks (repository, sha);
CREATE TABLE base_changes (repository INT, pull INT, base_ref TEXT, at INT, is_exact INT, PRIMARY KEY (repository, pull)) STRICT;
CREATE TABLE topic_comments (repository INT, pull INT, topic TEXT, comment INT, digest TEXT, PRIMARY KEY (repository, pull, topic)) STRICT;

CREATE TABLE waivers (
  id INTEGER PRIMARY KEY, repository INT, pull INT, sha TEXT, base_ref TEXT, kind TEXT, subject TEXT, given_by TEXT, label TEXT,
  labelled_at INT, UNIQUE (repository, pull, sha, base_ref, kind, subject, label)) STRICT;
CREATE TABLE picks (
  id INTEGER PRIMARY KEY, repository INT, pull INT, branch TEXT, asked_by TEXT, comment INT, label TEXT, labelled_at INT, state TEXT,
  head TEXT, opened INT) STRICT;
CREATE INDEX picks_by_pull ON picks (repository, pull);
)sql";

}  // namespace paddock::db::formats
