#include "base/text/markdown.hpp"
#include "bot/commands/commands.hpp"
#include "bot/commands/job_host.hpp"

namespace paddock::bot {
namespace {

constexpr std::size_t max_help_lines = 100;

std::string help(const workflows::Rules& rules, std::span<const workflows::KnownJob> jobs) {
  std::string text;
  for (const CommandSpec* command : all_commands())
    text += fmt::format("- `{}`: {}\n", command->usage, command->summary);
  Strings lines;
  for (const auto& rule : rules) {
    if (std::ranges::count(jobs, rule.job, &workflows::KnownJob::name) == 0) continue;
    lines.push_back(fmt::format("- {} starts {}\n", markdown::code("/re-run " + join(rule.keywords, " ")),
                                markdown::code(rule.job)));
  }
  for (const auto& job : jobs) {
    lines.push_back(fmt::format("- {}{}\n", markdown::code("/re-run " + job.name), job.failed ? " (failed)" : ""));
  }
  if (lines.empty()) return text + "\nThis pull request has no jobs yet.";
  if (lines.size() > max_help_lines) {
    lines.resize(max_help_lines);
    lines.emplace_back("- and more, by their names\n");
  }
  return text + "\nOn this pull request:\n\n" + join(lines, "");
}

void report(Request& request, const workflows::Selection& selection, const Outcome& outcome) {
  if (!outcome.exhausted.empty()) {
    request.refuse(fmt::format(
        "{} has had {} attempts on this commit. Push a fix, or ask someone with write access to `/re-run` it.",
        list_names(outcome.exhausted), max_attempts));
  }
  if (!outcome.under_way.empty()) {
    request.note(list_names(outcome.under_way) +
                 ": already running or about to, so left alone. Ask again if it fails.");
  }
  if (outcome.left_coverage) {
    const std::string advice =
        "The check `Coverage` has failed, but no job that measures it has. Push tests for the lines that it lists, or "
        "use its Re-run button to measure again.";
    outcome.acted ? request.note(advice) : request.refuse(advice);
  }
  if (outcome.acted || !request.comment.notes.empty() || selection.help) return;
  if (!outcome.unfinished.empty()) {
    request.note(fmt::format("Nothing has failed so far. Still going: {}. Comment `/re-run` again if one fails.",
                             list_names(outcome.unfinished)));
  } else {
    request.refuse(
        request.known_jobs().empty()
            ? "This commit has no jobs yet. Comment `/re-run` once one has failed."
            : "No job on this commit has failed. To run one that passed, name it; `/re-run help` lists them.");
  }
}

void run(Request& request, const workflows::Command& command) {
  const auto jobs = request.known_jobs();
  const workflows::Rules no_rules;
  const auto& rules = request.policy ? request.policy->rules : no_rules;
  auto selection = workflows::resolve_rerun(command, rules, jobs);
  if (!request.policy && (selection.help || !selection.jobs.empty() || !selection.problems.empty())) {
    // Without its rules, a keyword could mean the wrong job.
    request.refuse(
        "The re-run rules on the default branch cannot be read, so only `/re-run` and `/re-run all` work.\n\n" +
        markdown::code_block(utf8_head(request.policy.error().message, 4000)));
    selection.jobs.clear();
    selection.problems.clear();
  }
  for (const auto& problem : selection.problems) request.refuse(describe(problem, command.name, markdown::code));
  if (selection.help) request.note(help(rules, jobs));
  Outcome outcome;
  for (const JobHost* host : job_hosts) host->rerun(request, selection, outcome);
  report(request, selection, outcome);
}

}  // namespace

const CommandSpec rerun_command{
    .name = "re-run",
    .usage = "/re-run [TARGETS]",
    .summary = "runs jobs again, with those that depend on them. No target means `all-failed`; `all` starts afresh.",
    .who = CommandSpec::Who::author_and_writers,
    .needs_jobs = true,
    .run = run};

}  // namespace paddock::bot
