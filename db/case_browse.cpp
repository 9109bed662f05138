#include "db/case_browse.hpp"

namespace paddock::db {
namespace {

constexpr std::int64_t least_worth_keeping = 2000;

// Results change only while a share is open, or with the suite's version.
bool has_tallies(Database& database, const Suite& suite) {
  return database.number("SELECT version = ? FROM suite_tallies WHERE suite = ? LIMIT 1", suite.version, suite.id) !=
             0 &&
         open_shares(database, suite.id).empty();
}

// The whole suite's are kept under the empty name.
std::vector<Tally> kept_tallies(Database& database, const Suite& suite, std::string_view comparison) {
  return database.query<Tally>(
      fmt::format("SELECT operator_name, outcome, 0, count FROM suite_tallies WHERE suite = ? AND operator_name {} ''",
                  comparison),
      suite.id);
}

std::string like_pattern(std::string_view part) {
  std::string pattern = "%";
  for (const char letter : part) {
    if (letter == '%' || letter == '_' || letter == '\\') pattern += '\\';
    pattern += letter;
  }
  return pattern + "%";
}

}  // namespace

std::vector<Suite> suites_of_run(Database& database, Id run) {
  return database.select<Suite>("WHERE run = ? ORDER BY id", run);
}

std::optional<Run> run_of_suite(Database& database, Id suite) {
  return database.select_one<Run>("WHERE id = (SELECT run FROM suites WHERE suites.id = ?)", suite);
}

std::vector<CaseName> case_names_after(Database& database, Id suite, CaseRow::Outcome outcome, std::string_view after,
                                       const CaseFilter& filter, std::int64_t limit) {
  const std::string_view narrowed =
      filter.operator_name.empty() ? "case_results_by_name WHERE"
                                   : "case_results_by_operator WHERE operator_name != '' AND operator_name = ?5 AND";
  return database.query<CaseName>(
      fmt::format("SELECT name, key FROM case_results INDEXED BY {} suite = ?1 AND outcome = ?2 AND name > ?3 "
                  "AND name LIKE ?4 ESCAPE '\\' ORDER BY name LIMIT ?6",
                  narrowed),
      suite, outcome, after, like_pattern(filter.part_of_name), filter.operator_name, limit);
}

std::optional<CaseCell> find_cell(Database& database, Id suite, Id key) {
  auto rows = database.query<CaseCell>(
      "SELECT outcome, suite, milliseconds, operator_name, reason FROM case_results WHERE suite = ? AND key = ?", suite,
      key);
  return rows.empty() ? std::nullopt : std::optional{std::move(rows.front())};
}

bool has_operators(Database& database, Id suite) {
  return database.number(
             "SELECT 1 FROM case_results INDEXED BY case_results_by_operator WHERE suite = ? AND operator_name != '' "
             "LIMIT 1",
             suite) != 0;
}

void keep_tallies(Database& database, Id suite) {
  database.run("DELETE FROM suite_tallies WHERE suite = ?", suite);
  if (!open_shares(database, suite).empty() || count_cases(database, suite) < least_worth_keeping) return;
  const Suite counted = find_suite(database, suite);
  for (const auto& tallies : {tally_outcomes(database, counted), tally_operators(database, counted)}) {
    for (const Tally& tally : tallies) {
      database.run("INSERT INTO suite_tallies VALUES (?, ?, ?, ?, ?)", suite, tally.operator_name, tally.outcome,
                   tally.count, counted.version);
    }
  }
}

std::vector<Tally> tally_outcomes(Database& database, const Suite& suite) {
  if (has_tallies(database, suite)) return kept_tallies(database, suite, "=");
  using enum CaseRow::Outcome;
  std::vector<Tally> tallies;
  for (const auto outcome : {passed, failed, flaky, skipped, again})
    tallies.push_back({.outcome = outcome, .count = count_cases(database, suite.id, outcome)});
  return tallies;
}

std::vector<Tally> tally_operators(Database& database, const Suite& suite) {
  if (has_tallies(database, suite)) return kept_tallies(database, suite, ">");
  return database.query<Tally>(
      "SELECT operator_name, outcome, 0, count(*) FROM case_results INDEXED BY case_results_by_operator "
      "WHERE suite = ? AND operator_name != '' GROUP BY 1, 2",
      suite.id);
}

std::vector<PastResult> results_in_series(Database& database, const Suite& like, Id key, Id before,
                                          std::int64_t limit) {
  return database.query<PastResult>(
      "SELECT suites.id, runs.id, job, pull, ref, sha, created_at, outcome, milliseconds, reason FROM suites "
      "CROSS JOIN case_results ON case_results.suite = suites.id AND case_results.key = ?2 "
      "CROSS JOIN runs ON runs.id = run CROSS JOIN shares ON shares.id = share "
      "WHERE series = ?1 AND suites.id < ?3 AND suites.id > coalesce("
      "(SELECT id FROM suites WHERE series = ?1 AND id < ?3 ORDER BY id DESC LIMIT 1 OFFSET 2000), 0) "
      "AND repository = (SELECT repository FROM runs WHERE id = ?4) ORDER BY suites.id DESC LIMIT ?5",
      like.series, key, before, like.run, limit);
}

void note_flake_costs(Database& database, const Share& share) {
  // A case that passed at its first try here had failed in an earlier attempt, so this rerun is its doing.
  const int noted = database.run(
      "INSERT OR REPLACE INTO flake_costs SELECT repository, series, key, ?2, ?1, ?4, name, device, lost, "
      "lost * iif(is_rerun, cards, min(cards, 1)) FROM (SELECT *, "
      "iif(is_rerun, took / sum(is_rerun) OVER (), milliseconds * max(tries - 1, 1)) AS lost FROM ("
      "SELECT repository, series, c.key, c.name, device, milliseconds, tries, tries = 1 AND c.attempt > 1 AS is_rerun, "
      "iif(finished_at, finished_at, ?4) - started_at AS took, "
      "(cards != '') + length(cards) - length(replace(cards, ',', '')) AS cards "
      "FROM case_results AS c INDEXED BY case_results_by_outcome CROSS JOIN suites ON suites.id = ?1 "
      "CROSS JOIN jobs ON jobs.id = ?3 CROSS JOIN runs ON runs.id = suites.run "
      "WHERE c.suite = ?1 AND outcome = 'flaky' AND share = ?2))",
      share.suite, share.id, share.job, now());
  if (noted == 0) return;
  database.run(
      "DELETE FROM flake_costs WHERE (repository, series) = (SELECT repository, series FROM suites JOIN runs ON "
      "runs.id = run WHERE suites.id = ?) AND at < ?",
      share.suite, now() - 24h * days_of_flake_costs);
}

std::vector<FlakyCase> flakiest_cases(Database& database, Id repository, Time since, bool by_cost, std::int64_t limit) {
  // Beside max(), SQLite takes the plain columns from the row that has it.
  return database.query<FlakyCase>(
      fmt::format("SELECT key, name, device, suite, max(at), count(*), sum(milliseconds), sum(card_milliseconds) "
                  "FROM flake_costs WHERE repository = ? AND at >= ? GROUP BY series, key ORDER BY {}, 2 LIMIT ?",
                  by_cost ? "8 DESC, 7 DESC" : "6 DESC, 8 DESC"),
      repository, since, limit);
}

}  // namespace paddock::db
