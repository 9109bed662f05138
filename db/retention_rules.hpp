#pragma once

#include <array>
#include <string_view>

// What retention does with each table. A table that grows needs a line here, and an index for what the line asks.
namespace paddock::db::rules {

struct Link {
  std::string_view kind;
  std::string_view table;
};

// Tables with `id` and `run`, whose rows go at once with their run.
inline constexpr std::array owners{Link{"job", "jobs"}, Link{"suite", "suites"}, Link{"upload", "coverage_uploads"}};

// Rows that then go a few at a time, after the run or owner that their column of this name gives.
inline constexpr std::array parts{
    Link{"run", "run_documents"},     Link{"run", "coverage_verdicts"}, Link{"job", "case_failures"},
    Link{"suite", "case_results"},    Link{"suite", "suite_lists"},     Link{"suite", "shares"},
    Link{"upload", "coverage_files"},
};

// Tables with `repository` and `sha`, whose rows go with the last run of their commit.
inline constexpr std::array of_commit{"posted_checks", "approvals", "waivers"};

// A run, called `r`, is kept however old while one of these holds.
inline constexpr std::array needs{
    "r.state IN ('held', 'preparing')",
    "EXISTS (SELECT 1 FROM jobs WHERE run = r.id AND (status != 'done' OR stopping))",
    // The newest of an open pull request or a branch. The others have been retired.
    "r.state = 'active' AND (r.kind = 'pull' OR r.kind = 'push' AND r.ref LIKE 'refs/heads/%')",
    "EXISTS (SELECT 1 FROM heads WHERE repository = r.repository AND pull = r.pull AND sha = r.sha)",
    // Such as a tag's: it would go on turning the checks of its commit red, whatever else ran there.
    "r.state = 'active' AND r.kind IN ('push', 'merge_group') AND (r.problem != '' OR "
    "EXISTS (SELECT 1 FROM jobs WHERE run = r.id AND latest AND conclusion IN ('failure', 'cancelled')) OR "
    "EXISTS (SELECT 1 FROM coverage_verdicts WHERE run = r.id AND state = 'failed'))",
};

// So is a living branch's run, while it has the newest results of a kind that pull requests are compared with.
inline constexpr std::string_view is_of_living_branch =
    "NOT r.pull AND r.ref LIKE 'refs/heads/%' AND "
    "(SELECT state FROM runs WHERE repository = r.repository AND slot = r.ref ORDER BY id DESC LIMIT 1) != 'retired'";
inline constexpr std::array baselines{
    "EXISTS (SELECT 1 FROM suites s WHERE run = r.id AND NOT EXISTS "
    "(SELECT 1 FROM suites later JOIN runs ON runs.id = later.run WHERE series = s.series AND later.id > s.id AND "
    "ref = r.ref AND NOT pull AND max(listed, 1) <= (SELECT count(*) FROM case_results WHERE suite = later.id)))",
    "EXISTS (SELECT 1 FROM coverage_verdicts WHERE run = r.id AND totals != '{}') AND NOT EXISTS "
    "(SELECT 1 FROM runs JOIN coverage_verdicts ON run = id WHERE repository = r.repository AND slot = r.slot AND "
    "id > r.id AND totals != '{}')",
};

// Rows that go by themselves. ?1 is the time before which they may.
inline constexpr std::array aged{
    "wishes WHERE created_at < ?1 AND state != 'waiting' AND told",
    "comments WHERE created_at < ?1 AND answered AND NOT EXISTS (SELECT 1 FROM wishes WHERE comment = comments.id)",
    "flakes WHERE at < ?1",
    "flake_costs WHERE at < ?1",
    "requests WHERE at < ?1",
    "credentials WHERE expires_at < ?1",
    "marks WHERE at < ?1 AND name LIKE 'posts of %'",
    "work WHERE set_aside AND created_at < ?1",
    // These have no time of their own. First the checks of commits that never had a run, beyond the last 100,000.
    "posted_checks AS c WHERE ?1 AND rowid < (SELECT max(rowid) - 100000 FROM posted_checks) AND "
    "NOT EXISTS (SELECT 1 FROM runs WHERE repository = c.repository AND sha = c.sha) AND "
    "(repository, sha) NOT IN (SELECT repository, sha FROM heads)",
    "case_times WHERE ?1 AND series IN (WITH RECURSIVE every(series) AS (SELECT min(series) FROM case_times UNION ALL "
    "SELECT (SELECT min(series) FROM case_times WHERE series > every.series) FROM every WHERE series IS NOT NULL) "
    "SELECT series FROM every WHERE NOT EXISTS (SELECT 1 FROM suites WHERE series = every.series))",
    "case_times WHERE ?1 AND (series, pull) IN (SELECT series, pull FROM case_times WHERE pull EXCEPT "
    "SELECT series, pull FROM suites JOIN runs ON runs.id = run)",
    "baselines AS b WHERE ?1 AND NOT EXISTS (SELECT 1 FROM runs WHERE repository = b.repository AND ref = b.ref)",
};

}  // namespace paddock::db::rules
