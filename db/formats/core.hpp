#pragma once

#include <string_view>

namespace paddock::db::formats {

inline constexpr std::string_view core = R"sql(
CREATE TABLE work (
  id INTEGER PRIMARY KEY AUTOINCREMENT, queue TEXT, key TEXT, lane TEXT, kind TEXT, payload TEXT, rank INT,
  version INT, failures INT, created_at INT, not_before INT, error TEXT, set_aside INT) STRICT;
CREATE INDEX work_by_key ON work (key) WHERE key != '' AND NOT set_aside;
CREATE INDEX work_by_lane ON work (queue, lane, rank, id) WHERE NOT set_aside;

CREATE TABLE seen (key TEXT PRIMARY KEY, at INT) STRICT, WITHOUT ROWID;
CREATE TABLE marks (name TEXT PRIMARY KEY, at INT) STRICT;

CREATE TABLE repositories (id INTEGER PRIMARY KEY, full_name TEXT, installation INT) STRICT;
CREATE TABLE heads (
  repository INT, pull INT, sha TEXT, base_ref TEXT, seen_at INT, replaces_another INT, settled INT, PRIMARY KEY (repository, pull)) STRICT;
CREATE TABLE approvals (
  repository INT, pull INT, sha TEXT, base_ref TEXT, approver TEXT, PRIMARY KEY (repository, pull, sha, base_ref)) STRICT;
CREATE TABLE actions_runs (repository INT, sha TEXT, run INT, attempt INT, at INT, PRIMARY KEY (repository, sha, run))
  STRICT, WITHOUT ROWID;
CREATE TABLE posted_checks (
  repository INT, sha TEXT, name TEXT, check_run INT, external_id TEXT, completed INT, digest TEXT,
  PRIMARY KEY (repository, sha, name)) STRICT;

CREATE TABLE comments (
  id INTEGER PRIMARY KEY, repository INT, pull INT, author TEXT, created_at INT, notes TEXT, started INT, refused INT,
  answered INT, reactions TEXT, replies INT) STRICT;
CREATE INDEX comments_by_author ON comments (author, created_at);
CREATE INDEX comments_unanswered ON comments (repository, pull) WHERE NOT answered;

CREATE TABLE wishes (
  id INTEGER PRIMARY KEY, comment INT, repository INT, pull INT, sha TEXT, run INT, kind TEXT, subject TEXT,
  asked_attempt INT, asked_start TEXT, takes_all_failed INT, tried_with_failed INT, sent_attempt INT, sent_at INT,
  state TEXT, reason TEXT, told INT, created_at INT) STRICT;
CREATE INDEX wishes_by_commit ON wishes (repository, sha);
CREATE INDEX wishes_waiting ON wishes (repository, pull) WHERE state = 'waiting';
CREATE INDEX wishes_untold ON wishes (repository, pull) WHERE NOT told;
CREATE INDEX wishes_by_comment ON wishes (comment);

CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT, repository INT, kind TEXT, slot TEXT, pull INT, ref TEXT, sha TEXT, base_ref TEXT,
  default_branch TEXT, lineage TEXT, state TEXT, fork INT, needs_review INT, reviewed INT, tested_commit TEXT,
  problem TEXT, problem_detail TEXT, created_at INT) STRICT;
CREATE INDEX runs_by_slot ON runs (repository, slot, id);
CREATE INDEX runs_by_commit ON runs (repository, sha);
CREATE INDEX runs_by_lineage ON runs (lineage);
CREATE INDEX runs_awaiting_review ON runs (id) WHERE needs_review AND NOT reviewed AND state = 'active';
CREATE TABLE run_documents (run INT, name TEXT, json TEXT, PRIMARY KEY (run, name)) STRICT;
CREATE TABLE run_numbers (repository INT, workflow TEXT, last INT, PRIMARY KEY (repository, workflow)) STRICT;

CREATE TABLE jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT, run INT, root INT, parent INT, workflow TEXT, key TEXT, position TEXT,
  name TEXT, attempt INT, latest INT, is_call INT, shown INT, status TEXT, conclusion TEXT, tolerated INT,
  winding_up INT, stopping INT, detail TEXT, leg TEXT, runs_on TEXT, outputs TEXT, runner TEXT, runner_instance TEXT,
  lease TEXT, log_key TEXT, losses INT, queued_at INT, started_at INT, finished_at INT) STRICT;
CREATE INDEX jobs_by_run ON jobs (run, name);
CREATE INDEX jobs_queued ON jobs (id) WHERE status = 'queued';
CREATE INDEX jobs_on_runners ON jobs (id) WHERE NOT is_call AND (status = 'running' OR stopping);
CREATE INDEX jobs_by_lease ON jobs (lease) WHERE lease != '';

CREATE TABLE claims (id INTEGER PRIMARY KEY, name TEXT, run INT, job INT, holding INT, made_at INT) STRICT;
CREATE INDEX claims_by_name ON claims (name);
CREATE INDEX claims_by_job ON claims (job);

CREATE TABLE stashes (
  id INTEGER PRIMARY KEY AUTOINCREMENT, repository INT, kind TEXT, scope TEXT, name TEXT, version TEXT, job INT,
  blob TEXT, size INT, sha256 TEXT, expires_at INT, UNIQUE (repository, kind, scope, name, version)) STRICT;
CREATE INDEX stashes_by_blob ON stashes (blob);

CREATE TABLE variables (repository INT, is_secret INT, name TEXT, value TEXT, PRIMARY KEY (repository, is_secret, name)) STRICT;
CREATE TABLE job_tokens (id INTEGER PRIMARY KEY, job INT, sealed TEXT) STRICT;
CREATE INDEX job_tokens_by_job ON job_tokens (job);
CREATE TABLE schedules (repository INT, cron TEXT, branch TEXT, next_at INT, PRIMARY KEY (repository, cron)) STRICT;
)sql";

}  // namespace paddock::db::formats
