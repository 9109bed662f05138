#pragma once

#include <string_view>

namespace paddock::db::formats {

inline constexpr std::string_view api = R"sql(
CREATE TABLE credentials (
  id INTEGER PRIMARY KEY AUTOINCREMENT, is_session INT, digest TEXT UNIQUE, login TEXT, account INT, name TEXT,
  created_at INT, expires_at INT, used_at INT) STRICT;
CREATE TABLE requests (
  id INTEGER PRIMARY KEY AUTOINCREMENT, at INT, who TEXT, via TEXT, what TEXT, repository INT, pull INT, run INT,
  refused INT, answer TEXT) STRICT;
CREATE INDEX requests_by_repository ON requests (repository);
CREATE TABLE holds (
  runner TEXT, kind TEXT, card INT, given_by TEXT, reason TEXT, at INT, PRIMARY KEY (runner, kind, card)) STRICT;
CREATE TABLE flake_costs (
  repository INT, series TEXT, key INT, share INT, suite INT, at INT, name TEXT, device TEXT, milliseconds INT,
  card_milliseconds INT, PRIMARY KEY (repository, series, key, share)) STRICT, WITHOUT ROWID;
CREATE TABLE suite_tallies (
  suite INT, operator_name TEXT, outcome TEXT, count INT, version INT, PRIMARY KEY (suite, operator_name, outcome))
  STRICT, WITHOUT ROWID;
CREATE TRIGGER suite_tallies_go AFTER DELETE ON suites BEGIN DELETE FROM suite_tallies WHERE suite = old.id; END;

CREATE INDEX runs_listed ON runs (repository);
CREATE INDEX runs_listed_by_pull ON runs (repository, pull);
CREATE INDEX runs_listed_by_ref ON runs (repository, ref);
CREATE INDEX jobs_spans ON jobs (finished_at, started_at, queued_at, cards) WHERE started_at > 0;
CREATE INDEX case_results_by_name ON case_results (suite, outcome, name);
CREATE INDEX case_results_by_operator ON case_results (suite, operator_name, outcome) WHERE operator_name != '';
)sql";

}  // namespace paddock::db::formats
