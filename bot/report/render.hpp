#pragma once

#include "runners/dispatch/cases/report.hpp"
#include "runners/dispatch/checks.hpp"

// A pull request's report, from facts to Markdown. No I/O.
namespace paddock::bot {

// On either host.
struct ReportedJob {
  enum class State { waiting, queued, running, passed, skipped, waived, tolerated, cancelled, failed };
  std::string name;
  State state = State::waiting;
  int attempt = 1;
  std::string url;       // Ours, never a user's.
  std::string remark;    // Markdown of ours, on one line: where it failed, what it waits for, or who waived it.
  std::string excerpt;   // This and the next are plain text.
  std::string setbacks;  // What our hardware did to it.
  std::string command;   // One that reruns this job and no other, if there is any.
  std::vector<dispatch::SuiteReport> suites;
  bool can_rerun = true;
  db::Id actions_id = 0;

  bool has_failed() const { return state >= State::cancelled; }
  bool is_unfinished() const { return state <= State::running; }
  PADDOCK_JSON(ReportedJob, name, state, attempt, url, remark, excerpt, can_rerun, actions_id)
};

struct ReportFacts {
  std::string sha;
  bool closed = false;
  bool held = false;  // Until /ok-to-test.
  bool preparing = false;
  bool awaits_review = false;
  std::string problem;         // Why the run could not start.
  std::string problem_detail;  // Markdown.
  std::vector<ReportedJob> jobs;
  Strings held_reruns;
  std::string actions_problem;  // Why GitHub Actions could not be read.
  std::vector<dispatch::Check> policy_checks;
  std::optional<dispatch::Check> coverage;

  bool is_running() const { return preparing || std::ranges::any_of(jobs, &ReportedJob::is_unfinished); }
};

// Only the first few failed jobs get an excerpt and a command of their own.
inline constexpr std::size_t max_detailed_jobs = 10;
inline constexpr std::size_t max_excerpt_bytes = 2000;
inline constexpr std::size_t max_report_bytes = 58'000;

// Whether it tells of more than that all is going well, and so is worth a new comment.
bool is_news(const ReportFacts& facts);

enum class WithProgress { no, yes };
std::string render_report(const ReportFacts& facts, WithProgress progress = WithProgress::yes);

}  // namespace paddock::bot
