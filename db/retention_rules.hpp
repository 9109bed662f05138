#pragma once

#include <array>
#include <string_view>

// What retention does with each table. A table that grows needs a line here, and an index for what the line asks.
namespace paddock::db::rules {

// Rows that go with a run, a job or a suite.
struct Part {
  std::string_view owner;
  std::string_view table;  // Its column for the owner has the owner's name.
};

inline constexpr std::array parts{
    Part{"run", "run_documents"}, Part{"job", "case_failures"}, Part{"suite", "case_results"},
    Part{"suite", "suite_lists"}, Part{"suite", "shares"},
};

// Tables with `repository` and `sha`, whose rows go with the last run of their commit.
inline constexpr auto of_commit = std::to_array<std::string_view>({"posted_checks", "approvals", "waivers"});

// A run is kept, however old, while one of these holds of it. It is called `r`.
inline constexpr auto needs = std::to_array<std::string_view>({
    "r.state IN ('held', 'preparing')",
    "EXISTS (SELECT 1 FROM jobs WHERE run = r.id AND (status != 'done' OR stopping))",
    // The newest of an open pull request or a branch. The others have been retired.
    "r.state = 'active' AND (r.kind = 'pull' OR r.kind = 'push' AND r.ref LIKE 'refs/heads/%')",
    "r.kind = 'pull' AND EXISTS (SELECT 1 FROM heads WHERE repository = r.repository AND pull = r.pull AND sha = "
    "r.sha)",
    // It has a living branch's newest results of a suite, which pull requests are compared with.
    "NOT r.pull AND r.ref LIKE 'refs/heads/%' AND r.repository AND "
    "(SELECT state FROM runs WHERE repository = r.repository AND slot = r.ref ORDER BY id DESC LIMIT 1) = 'active' AND "
    "EXISTS (SELECT 1 FROM suites s WHERE run = r.id AND NOT EXISTS "
    "(SELECT 1 FROM suites later JOIN runs ON runs.id = later.run WHERE series = s.series AND later.id > s.id AND "
    "ref = r.ref AND NOT pull AND EXISTS (SELECT 1 FROM case_results WHERE suite = later.id)))",
});

// Rows that go by their own age. ?1 is the time before which they may.
inline constexpr auto aged = std::to_array<std::string_view>({
    "wishes WHERE created_at < ?1 AND state != 'waiting' AND told",
    "comments WHERE created_at < ?1 AND answered AND NOT EXISTS (SELECT 1 FROM wishes WHERE comment = comments.id)",
    "flakes WHERE at < ?1",
    // A pull request is closed once it has no head.
    "posted_checks WHERE (repository, sha, name) IN (SELECT repository, sha, name FROM policy_checks "
    "JOIN judgements j USING (repository, pull) WHERE judged_at < ?1 AND NOT EXISTS "
    "(SELECT 1 FROM heads WHERE repository = j.repository AND (pull = j.pull OR sha = policy_checks.sha)))",
    "policy_checks WHERE (repository, pull) IN (SELECT repository, pull FROM judgements WHERE judged_at < ?1 "
    "EXCEPT SELECT repository, pull FROM heads)",
    "judgements WHERE judged_at < ?1 AND (repository, pull) NOT IN (SELECT repository, pull FROM heads)",
    "case_times WHERE ?1 AND (series, pull) IN (SELECT DISTINCT series, pull FROM case_times t WHERE NOT EXISTS "
    "(SELECT 1 FROM suites JOIN runs ON runs.id = run WHERE series = t.series AND t.pull IN (0, runs.pull)))",
    "work WHERE set_aside AND created_at < ?1",
});

}  // namespace paddock::db::rules
