#include "bot/report/render.hpp"

#include "base/text/markdown.hpp"
#include "bot/context.hpp"
#include "runners/dispatch/cases/render.hpp"
#include "workflows/policy/policy.hpp"

namespace paddock::bot {
namespace {

using State = ReportedJob::State;
using CheckState = dispatch::Check::State;
using markdown::code;

// Together, these leave the excerpts a third of the report at least.
constexpr std::size_t max_failures_bytes = 12'000;
constexpr std::size_t max_section_bytes = 5'000;
constexpr std::size_t max_listed = 5;

// Items go in whole or not at all, so that no fence or table is ever cut.
std::string section(std::string_view heading, const Strings& items, std::size_t max_bytes = max_section_bytes) {
  if (items.empty()) return {};
  std::string text;
  std::size_t left_out = 0;
  for (const auto& item : items) {
    if (text.size() + item.size() <= max_bytes) {
      text += item;
    } else {
      ++left_out;
    }
  }
  return fmt::format("\n#### {}\n\n{}{}", heading, text,
                     left_out > 0 ? fmt::format("\nAnd {} more, which the checks show.\n", left_out) : "");
}

std::string title_of(const ReportedJob& job) {
  return job.url.empty() ? code(job.name) : fmt::format("[{}]({})", code(job.name), job.url);
}

std::int64_t count(const ReportFacts& facts, State state) {
  return std::ranges::count(facts.jobs, state, &ReportedJob::state);
}

bool lacks_coverage(const ReportFacts& facts) { return facts.coverage && facts.coverage->state == CheckState::failure; }

std::string outcome(const ReportFacts& facts) {
  const auto has_policy = [&](CheckState state) {
    return std::ranges::count(facts.policy_checks, state, &dispatch::Check::state) > 0;
  };
  if (!facts.problem.empty()) return "❌ " + facts.problem;
  if (const auto failed = std::ranges::count_if(facts.jobs, &ReportedJob::has_failed); failed > 0)
    return fmt::format("❌ {} {} did not pass{}", failed, failed == 1 ? "job" : "jobs",
                       facts.is_running() ? " so far" : "");
  if (facts.closed && (facts.held || facts.is_running())) return "Closed before its jobs ended";
  if (facts.held) return "⏳ Waiting for leave to run";
  if (facts.is_running()) return "⏳ Running";
  if (lacks_coverage(facts)) return "❌ Coverage did not pass";
  if (has_policy(CheckState::failure)) return "❌ A policy check did not pass";
  if (facts.awaits_review) return "⏳ Waiting for a review";
  if (!facts.actions_problem.empty()) return "⚠️ Some results are unknown";
  if (has_policy(CheckState::in_progress) || facts.jobs.empty()) return "⏳ No result yet";
  return "✅ Passed";
}

std::string tally(const ReportFacts& facts) {
  constexpr std::pair<State, std::string_view> words[] = {{State::failed, "failed"},
                                                          {State::cancelled, "cancelled"},
                                                          {State::passed, "passed"},
                                                          {State::waived, "waived"},
                                                          {State::tolerated, "allowed to fail"},
                                                          {State::skipped, "skipped"},
                                                          {State::running, "running"},
                                                          {State::queued, "queued"},
                                                          {State::waiting, "waiting"}};
  Strings parts;
  for (const auto& [state, word] : words) {
    if (const auto jobs = count(facts, state); jobs > 0) parts.push_back(fmt::format("{} {}", jobs, word));
  }
  return parts.empty() ? "" : " Jobs: " + join(parts, ", ") + ".";
}

Strings next_steps(const ReportFacts& facts) {
  Strings steps;
  if (!facts.problem.empty()) {
    steps.push_back(facts.problem_detail.size() < max_section_bytes ? facts.problem_detail + "\n"
                                                                    : "The check `Paddock` has the details.\n\n");
  }
  if (facts.held)
    steps.push_back(
        fmt::format("- Someone with write access must read this head and comment `/ok-to-test {}`.\n", facts.sha));
  if (facts.awaits_review)
    steps.emplace_back(
        "- This fork changes what runs, so someone with write access must approve this head in a review.\n");
  const auto is_open_to_rerun = [&](const ReportedJob& job) {
    return job.has_failed() && job.can_rerun && std::ranges::count(facts.held_reruns, job.name) == 0;
  };
  if (std::ranges::any_of(facts.jobs, is_open_to_rerun)) {
    steps.emplace_back("- Push a fix, or comment `/re-run` to run what failed again.\n");
  } else if (lacks_coverage(facts)) {
    // Where data is missing, no line is known to be missed.
    steps.emplace_back(
        facts.coverage->annotations.empty()
            ? "- Push a fix for the missing coverage data, or use the Re-run button of the check `Coverage`.\n"
            : "- Push tests for the lines that are not covered.\n");
  } else if (facts.held_reruns.empty() && std::ranges::any_of(facts.jobs, &ReportedJob::has_failed)) {
    steps.emplace_back("- Push a fix: what failed cannot run again as it is.\n");
  }
  for (const auto& check : facts.policy_checks) {
    if (check.state == CheckState::failure)
      steps.push_back(
          fmt::format("- Do what {} asks for; it is judged again by itself.\n", markdown::code(check.name)));
  }
  return steps;
}

Strings failures(const ReportFacts& facts) {
  Strings lines;
  for (const ReportedJob& job : facts.jobs) {
    if (!job.has_failed()) continue;
    std::string line = fmt::format("- {} {} on attempt {}", title_of(job),
                                   job.state == State::failed ? "failed" : "was cancelled", job.attempt);
    if (!job.remark.empty()) line += ", " + job.remark;
    if (!job.suites.empty()) line += ": " + dispatch::describe(dispatch::totals_of(job.suites));
    line += ".";
    if (!job.command.empty() && !facts.closed) {
      line += fmt::format(" To run it alone: {}{}", code(job.command),
                          job.attempt >= max_attempts ? ", from someone with write access." : "");
    }
    lines.push_back(line + "\n");
  }
  return lines;
}

std::string evidence_of(const ReportedJob& job, std::size_t max_bytes) {
  std::string text = fmt::format("**{}**\n\n", code(job.name));
  const std::size_t bare = text.size();
  const auto add = [&](const std::string& block) {
    if (text.size() + block.size() < max_bytes) text += block + "\n";
  };
  if (!job.excerpt.empty())
    add(markdown::code_block(utf8_tail(job.excerpt, std::min(max_excerpt_bytes, max_bytes / 2))));
  for (const auto& suite : job.suites) {
    const bool has_failures = suite.totals.failed > 0 || !suite.problem.empty();
    if (has_failures && text.size() < max_bytes) add(dispatch::to_markdown(suite, max_bytes - text.size()));
  }
  return text.size() > bare ? text : "";
}

Strings evidence(const ReportFacts& facts, std::size_t max_bytes) {
  std::vector<const ReportedJob*> jobs;
  for (const ReportedJob& job : facts.jobs) {
    const bool has_any = !job.excerpt.empty() || !job.suites.empty();
    if (job.state == State::failed && has_any && jobs.size() < max_detailed_jobs) jobs.push_back(&job);
  }
  constexpr std::size_t most_for_one = 12'000;
  Strings blocks;
  for (const ReportedJob* job : jobs) {
    auto block = evidence_of(*job, std::min(max_bytes / jobs.size(), most_for_one));
    if (!block.empty()) blocks.push_back(std::move(block));
  }
  return blocks;
}

Strings waits(const ReportFacts& facts, WithProgress progress) {
  Strings lines;
  if (!facts.held_reruns.empty())
    lines.push_back(fmt::format("- {}: the rerun is held until GitHub Actions can take it, once the run has ended.\n",
                                markdown::code_list(facts.held_reruns, max_listed)));
  if (progress == WithProgress::no) return lines;
  std::map<std::string, Strings> by_reason;
  for (const ReportedJob& job : facts.jobs) {
    if (job.is_unfinished()) by_reason[job.remark].push_back(job.name);
  }
  for (const auto& [reason, names] : by_reason)
    lines.push_back(fmt::format("- {}: {}\n", markdown::code_list(names, max_listed), reason));
  return lines;
}

void add_case_notes(const ReportedJob& job, Strings& lines) {
  Strings flaky;
  Strings quarantined;
  for (const auto& suite : job.suites) {
    std::ranges::copy(suite.flaky, std::back_inserter(flaky));
    for (const auto& failure : suite.failures) {
      if (!failure.quarantine.empty()) quarantined.push_back(failure.name);
    }
  }
  const auto totals = dispatch::totals_of(job.suites);
  if (totals.flaky > 0)
    lines.push_back(fmt::format("- {}: {} **flaky**, which failed and then passed on this commit: {}\n", title_of(job),
                                totals.flaky, markdown::code_list(flaky, max_listed)));
  if (totals.quarantined > 0)
    lines.push_back(fmt::format("- {}: {} failed in **quarantine**, which does not count: {}\n", title_of(job),
                                totals.quarantined, markdown::code_list(quarantined, max_listed)));
}

Strings notes(const ReportFacts& facts) {
  Strings lines;
  if (!facts.actions_problem.empty())
    lines.push_back(fmt::format("- GitHub Actions could not be read: {}\n", code(facts.actions_problem)));
  for (const ReportedJob& job : facts.jobs) {
    add_case_notes(job, lines);
    if (!job.setbacks.empty())
      lines.push_back(fmt::format("- {} was let down by our hardware, which is no fault of this change: {}\n",
                                  title_of(job), markdown::code_list(split(job.setbacks, "\n"), max_listed)));
    if (job.state == State::waived) lines.push_back(fmt::format("- {} is {}.\n", title_of(job), job.remark));
    if (job.state == State::tolerated)
      lines.push_back(fmt::format("- {} failed, which `continue-on-error` allows.\n", title_of(job)));
  }
  for (const ReportedJob& job : facts.jobs) {
    if (job.state == State::passed && job.attempt > 1)
      lines.push_back(fmt::format("- {} passed on attempt {}.\n", title_of(job), job.attempt));
  }
  return lines;
}

std::string describe_check(const dispatch::Check& check, bool with_summary) {
  const std::string_view mark = check.state == CheckState::failure   ? "❌"
                                : check.state == CheckState::success ? "✅"
                                                                     : "⏳";
  const std::string line = fmt::format("{} {}: {}\n\n", mark, code(check.name), code(check.title));
  return with_summary && line.size() + check.summary.size() < max_section_bytes / 2 ? line + check.summary + "\n"
                                                                                    : line;
}

Strings checks(const ReportFacts& facts, WithProgress progress) {
  Strings blocks;
  if (const auto& coverage = facts.coverage; coverage && coverage->state != CheckState::skipped) {
    const bool is_judged = coverage->state != CheckState::queued;
    if (is_judged || progress == WithProgress::yes) blocks.push_back(describe_check(*coverage, is_judged));
  }
  for (const auto& check : facts.policy_checks) {
    // The template has a comment of its own.
    const bool explains = check.state == CheckState::failure && check.name != workflows::template_check;
    if (check.state != CheckState::skipped) blocks.push_back(describe_check(check, explains));
  }
  return blocks;
}

}  // namespace

bool is_news(const ReportFacts& facts) {
  const auto is_notable = [](const ReportedJob& job) {
    const auto totals = dispatch::totals_of(job.suites);
    return job.state == State::failed || !job.setbacks.empty() || totals.flaky > 0 || totals.quarantined > 0;
  };
  const bool has_coverage = lacks_coverage(facts) || (facts.coverage && facts.coverage->state == CheckState::success);
  return !facts.closed && (facts.held || facts.awaits_review || !facts.problem.empty() || has_coverage ||
                           std::ranges::any_of(facts.jobs, is_notable));
}

std::string render_report(const ReportFacts& facts, WithProgress progress) {
  std::string top = fmt::format("### {}\n\nFor {}.{}\n", outcome(facts), facts.sha,
                                progress == WithProgress::yes ? tally(facts) : "");
  if (!facts.closed) top += section("Next", next_steps(facts));
  top += section("Did not pass", failures(facts), max_failures_bytes);
  const std::string bottom = section("Waiting", facts.closed ? Strings{} : waits(facts, progress)) +
                             section("Checks", checks(facts, progress)) + section("Worth knowing", notes(facts));
  const std::size_t room = max_report_bytes - top.size() - bottom.size() - 200;
  return top + section("What went wrong", evidence(facts, room), room) + bottom;
}

}  // namespace paddock::bot
