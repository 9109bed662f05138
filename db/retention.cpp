#include "db/retention.hpp"

#include <fmt/ranges.h>

#include "db/figures.hpp"
#include "db/retention_rules.hpp"
#include "db/runs.hpp"

namespace paddock::db {
namespace {

constexpr int rows_in_a_step = 2000;
constexpr int owners_in_a_step = 50;
// A comment's row keeps it from being carried out again, and GitHub can deliver it again for three days.
constexpr Duration least_age_of_rows = 24h * 7;

struct Dropped {
  std::string kind;
  Id id = 0;

  auto columns() { return std::tie(kind, id); }
};

bool is_needed(Database& database, const Run& run) {
  static const std::string sql =
      fmt::format("SELECT 1 FROM runs r WHERE id = ? AND (({}) OR {} AND (({})))", fmt::join(rules::needs, ") OR ("),
                  rules::is_of_living_branch, fmt::join(rules::baselines, ") OR ("));
  return database.number(sql, run.id) != 0;
}

Time last_activity(Database& database, const Run& run) {
  return std::max(run.created_at,
                  Time{Duration{database.number("SELECT max(finished_at) FROM jobs WHERE run = ?", run.id)}});
}

// Of the runs that a schedule or a person repeats on one commit, a check shows only the newest that has its job.
bool is_overshadowed(Database& database, const Run& run) {
  return (run.kind == Run::Kind::schedule || run.kind == Run::Kind::dispatch) &&
         database.number(
             "SELECT 1 FROM runs r JOIN jobs j ON j.run = r.id WHERE r.id = ? AND j.latest AND j.shown AND NOT EXISTS "
             "(SELECT 1 FROM runs later JOIN jobs ON run = later.id WHERE later.repository = r.repository AND "
             "later.sha = r.sha AND later.id > r.id AND later.kind = r.kind AND (later.state = 'active' OR r.state = "
             "'retired') AND name = j.name AND latest AND shown)",
             run.id) == 0;
}

bool has_checks_to_send(Database& database, const Run& run) {
  return database.number("SELECT 1 FROM work WHERE queue = 'outbox' AND lane = ? || '@' || ? AND NOT set_aside",
                         run.repository, run.sha) != 0;
}

}  // namespace

std::int64_t bytes_below(const fs::path& folder) {
  std::int64_t total = 0;
  std::error_code gone;
  for (fs::recursive_directory_iterator file{folder, gone}, end; file != end; file.increment(gone)) {
    if (const auto size = file->file_size(gone); !gone) total += static_cast<std::int64_t>(size);
  }
  return total;
}

std::vector<std::string> commits_in_use(Database& database, Id repository) {
  return database.query<std::string>(
      "SELECT sha FROM runs WHERE repository = ?1 UNION SELECT tested_commit FROM runs WHERE repository = ?1 AND "
      "tested_commit != '' UNION SELECT sha FROM heads WHERE repository = ?1",
      repository);
}

std::vector<std::string> branches_in_use(Database& database, Id repository) {
  return database.query<std::string>(
      "SELECT default_branch FROM runs WHERE repository = ?1 UNION SELECT base_ref FROM heads WHERE repository = ?1",
      repository);
}

Sweep::Sweep(Database& database, const Logs& logs, Stashes& stashes, Retention limits, std::int64_t log_bytes)
    : database_(database),
      logs_(logs),
      stashes_(stashes),
      limits_(limits),
      file_bytes_(log_bytes + bytes_of_artifacts(database)),
      cutoff_(now() - limits.age) {}

std::int64_t Sweep::bytes() { return file_bytes_ + bytes_in_use(database_); }

// Each transaction begins with a write: one that had read first could not wait for another process's.
bool Sweep::step() { return clear_remains() || consider_next_run() || drop_aged_rows(); }

bool Sweep::clear_remains() {
  const auto owners = database_.query<Dropped>("SELECT kind, id FROM dropped LIMIT ?", owners_in_a_step);
  database_.transaction([&] {
    for (const auto& [kind, id] : owners) {
      if (!clear_remains_of(kind, id)) break;
      database_.run("DELETE FROM dropped WHERE kind = ? AND id = ?", kind, id);
    }
  });
  return !owners.empty();
}

// False if some may be left.
bool Sweep::clear_remains_of(const std::string& kind, Id id) {
  for (const auto& [owner, table] : rules::parts) {
    if (owner != kind) continue;
    const auto sql = fmt::format("DELETE FROM {} WHERE {} = ? LIMIT {}", table, owner, rows_in_a_step);
    if (database_.run(sql, id) > rows_in_a_step / owners_in_a_step) return false;
  }
  if (kind != "job") return true;
  file_bytes_ -= logs_.size(id);
  fs::remove(logs_.path(id));
  for (const Stash& artifact : database_.select<Stash>("WHERE job = ? AND kind = 'artifact'", id)) {
    file_bytes_ -= artifact.size;
    stashes_.remove(artifact);
  }
  return true;
}

bool Sweep::consider_next_run() {
  if (has_seen_all_runs_) return false;
  const auto run = database_.select_one<Run>("WHERE id > ? ORDER BY id", last_considered_);
  const bool is_full = bytes() > limits_.bytes;
  has_seen_all_runs_ = !run || (!is_full && run->created_at >= cutoff_);
  if (has_seen_all_runs_) return false;
  last_considered_ = run->id;

  const auto may_go = [&](const Run& one) {
    return !is_needed(database_, one) && (is_full || last_activity(database_, one) < cutoff_);
  };
  if (!may_go(*run) || has_checks_to_send(database_, *run)) return true;
  const auto all = limits_.has_checks ? runs_on_commit(database_, run->repository, run->sha) : std::vector{*run};
  if (std::ranges::all_of(all, may_go)) {
    database_.transaction([&] {
      for (const Run& one : all) drop(one.id);
      for (const auto table : rules::of_commit)
        database_.run(fmt::format("DELETE FROM {} WHERE repository = ? AND sha = ?", table), run->repository, run->sha);
    });
  } else if (is_overshadowed(database_, *run)) {
    database_.transaction([&] { drop(run->id); });
  }
  return true;
}

void Sweep::drop(Id run) {
  for (const auto& [kind, table] : rules::owners) {
    database_.run(fmt::format("INSERT INTO dropped SELECT ?, id FROM {} WHERE run = ?", table), kind, run);
    database_.run(fmt::format("DELETE FROM {} WHERE run = ?", table), run);
  }
  database_.run("INSERT INTO dropped VALUES ('run', ?)", run);
  database_.run("DELETE FROM runs WHERE id = ?", run);
  ++dropped_runs_;
}

bool Sweep::drop_aged_rows() {
  if (next_rule_ == rules::aged.size()) return false;
  const auto sql = fmt::format("DELETE FROM {} LIMIT {}", rules::aged.at(next_rule_), rows_in_a_step);
  if (database_.run(sql, std::min(cutoff_, now() - least_age_of_rows)) < rows_in_a_step) ++next_rule_;
  return true;
}

}  // namespace paddock::db
