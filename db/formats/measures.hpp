#pragma once

#include <string_view>

namespace paddock::db::formats {

inline constexpr std::string_view measures = R"sql(
CREATE TABLE coverage_uploads (
  id INTEGER PRIMARY KEY AUTOINCREMENT, run INT, job INT, member TEXT, step TEXT, name TEXT, terms TEXT, paths TEXT,
  bytes INT, complete INT, problem TEXT, UNIQUE (job, step)) STRICT;
CREATE INDEX coverage_uploads_by_run ON coverage_uploads (run);
CREATE TABLE coverage_files (upload INT, path TEXT, lines TEXT, UNIQUE (upload, path)) STRICT;
CREATE TABLE coverage_verdicts (
  run INTEGER PRIMARY KEY, basis TEXT, state TEXT, title TEXT, summary TEXT, missed TEXT, totals TEXT) STRICT;

CREATE TABLE baselines (
  repository INT, ref TEXT, series TEXT, run INT, sha TEXT, timings TEXT, PRIMARY KEY (repository, ref, series)) STRICT;
)sql";

}  // namespace paddock::db::formats
