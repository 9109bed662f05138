#include "base/text/markdown.hpp"
#include "bot/commands/commands.hpp"
#include "bot/commands/job_host.hpp"

namespace paddock::bot {
namespace {

void run(Request& request, const workflows::Command& command) {
  if (request.was_overtaken()) {
    return request.refuse(
        "The head has moved since this comment. To stop the new head's jobs, comment `/cancel` again.");
  }
  const auto selection = workflows::resolve_by_name(command, request.known_jobs());
  for (const auto& problem : selection.problems) request.refuse(describe(problem, command.name, markdown::code));
  Outcome outcome;
  for (const JobHost* host : job_hosts) host->cancel(request, selection, outcome);
  if (outcome.acted || request.comment.refused) return;
  request.refuse(fmt::format(
      "Nothing to cancel: {}. `/re-run` starts what failed again.",
      selection.jobs.empty() ? "no job is queued or running" : list_names(selection.jobs) + " has finished"));
}

}  // namespace

const CommandSpec cancel_command{.name = "cancel",
                                 .usage = "/cancel [TARGETS]",
                                 .summary = "stops the jobs of those names, or all of them.",
                                 .who = CommandSpec::Who::author_and_writers,
                                 .needs_jobs = true,
                                 .run = run};

}  // namespace paddock::bot
