#pragma once

#include <string_view>

namespace paddock::db::formats {

inline constexpr std::string_view cases = R"sql(
CREATE TABLE suites (
  id INTEGER PRIMARY KEY AUTOINCREMENT, run INT, key TEXT, name TEXT, framework TEXT, device TEXT, inputs TEXT,
  series TEXT, subject TEXT, listed INT, version INT, UNIQUE (run, key)) STRICT;
CREATE INDEX suites_by_series ON suites (series);
CREATE TABLE suite_lists (suite INT, digest TEXT, keys TEXT, UNIQUE (suite, digest)) STRICT;

CREATE TABLE shares (
  id INTEGER PRIMARY KEY AUTOINCREMENT, suite INT, job INT, step TEXT, member TEXT, seat INT, workers INT, note TEXT,
  holding TEXT, drained INT, report TEXT, UNIQUE (job, step)) STRICT;
CREATE INDEX shares_by_suite ON shares (suite);
CREATE INDEX shares_by_member ON shares (member);

CREATE TABLE case_results (
  suite INT, key INT, seat INT, share INT, attempt INT, outcome TEXT, tries INT, milliseconds INT, name TEXT,
  operator_name TEXT, reason TEXT, output TEXT, reproduce TEXT, UNIQUE (suite, key)) STRICT;
CREATE INDEX case_results_by_outcome ON case_results (suite, outcome, seat, attempt);

CREATE TABLE case_times (series TEXT, pull INT, key INT, milliseconds INT, PRIMARY KEY (series, pull, key))
  STRICT, WITHOUT ROWID;
CREATE TABLE case_failures (subject TEXT, key INT, job INT, PRIMARY KEY (subject, key)) STRICT, WITHOUT ROWID;
CREATE TABLE flakes (
  series TEXT, key INT, sha TEXT, repository INT, pull INT, ref TEXT, at INT, UNIQUE (series, key, sha, pull)) STRICT;
CREATE INDEX flakes_by_pull ON flakes (repository, pull);
)sql";

}  // namespace paddock::db::formats
