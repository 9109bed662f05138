#pragma once

#include <string_view>

namespace paddock::db::formats {

inline constexpr std::string_view runners = R"sql(
CREATE TABLE runners (
  id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, group_name TEXT, credential TEXT UNIQUE, revoked INT, offer TEXT,
  connected INT, seen_at INT) STRICT;
CREATE INDEX runners_revoked ON runners (id) WHERE revoked;

CREATE TABLE job_times (
  repository INT, workflow TEXT, key TEXT, name TEXT, milliseconds INT, PRIMARY KEY (repository, workflow, key, name))
  STRICT, WITHOUT ROWID;

ALTER TABLE jobs ADD runner_id INT;
ALTER TABLE jobs ADD cards TEXT;
ALTER TABLE jobs ADD setbacks TEXT;
ALTER TABLE jobs ADD path_milliseconds INT;
DROP INDEX jobs_queued;
CREATE INDEX jobs_queued ON jobs (queued_at) WHERE status = 'queued';
DROP INDEX jobs_on_runners;
CREATE INDEX jobs_on_runners ON jobs (runner_id) WHERE NOT is_call AND (status = 'running' OR stopping);
)sql";

}  // namespace paddock::db::formats
