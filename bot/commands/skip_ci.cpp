#include "base/text/markdown.hpp"
#include "bot/commands/commands.hpp"
#include "bot/commands/job_host.hpp"
#include "bot/policy/waivers.hpp"

namespace paddock::bot {
namespace {

// Takes a closing SHA off the arguments. A word of the letters a to f alone is more likely part of a job's name.
std::string take_sha(std::string& arguments, const std::string& head) {
  const auto start = arguments.find_last_of(" \t,") + 1;
  std::string word = arguments.substr(start);
  const bool is_hex = word.size() >= shortest_sha && word.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (!is_hex || (word.find_first_of("0123456789") == std::string::npos && !head.starts_with(word))) return "";
  arguments.resize(start);
  arguments.resize(arguments.find_last_not_of(" \t,") + 1);
  return word;
}

void run(Request& request, const workflows::Command& typed) {
  workflows::Command command = typed;
  const std::string sha = take_sha(command.arguments, request.pull.head_sha);
  if (split(command.arguments, ",").empty())
    return request.refuse(
        "Name what to waive, as in `/skip-ci JOB`, or comment `/skip-ci all`. `/re-run help` lists the jobs.");
  if (!request.means_head(sha, "/skip-ci " + command.arguments, request.author_writes)) return;

  const auto selection = workflows::resolve_by_name(command, request.known_jobs());
  const auto runs = request.own_runs();
  const auto own = std::ranges::find(runs, db::Run::Kind::pull, &db::Run::kind);
  const bool is_unplanned = own != runs.end() && own->tested_commit.empty();
  const bool is_too_long =
      std::ranges::count(selection.problems, workflows::Problem::Kind::too_long, &workflows::Problem::kind) > 0;
  Outcome outcome;
  if (selection.all) {
    request.waive(db::Waiver::Kind::all, "");
    outcome.acted = own != runs.end();
  } else if (is_unplanned && !is_too_long) {
    request.waive(db::Waiver::Kind::targets, command.arguments);
    outcome.acted = true;
  }
  if (!is_unplanned || is_too_long) {
    for (const auto& problem : selection.problems) request.refuse(describe(problem, command.name, markdown::code));
  } else if (selection.all || !selection.problems.empty()) {
    request.note("Paddock has not planned this head's jobs yet. The waiver will cover those that match, once it has.");
  }
  for (const JobHost* host : job_hosts) host->waive(request, selection, outcome);
  apply_waivers(request.context, {request.comment.repository, request.pull.number});
  if (outcome.acted) {
    request.comment.started = true;
  } else if (!request.comment.refused) {
    request.refuse("This head has no job on Paddock's runners and no policy check, so there is nothing to waive.");
  }
}

}  // namespace

const CommandSpec skip_ci_command{.name = "skip-ci",
                                  .usage = "/skip-ci TARGETS [SHA]",
                                  .summary = "waives those jobs or policy checks, or `all`, for this head only.",
                                  .who = CommandSpec::Who::allowed_to_waive,
                                  .needs_jobs = true,
                                  .run = run};

}  // namespace paddock::bot
