#include "bot/builds/builds.hpp"
#include "bot/commands/commands.hpp"
#include "bot/commands/request.hpp"
#include "bot/policy/config_file.hpp"
#include "bot/policy/judge.hpp"

namespace paddock::bot {
namespace {

void run(Request& request, const workflows::Command& command) {
  db::Database& database = request.context.database;
  const auto runs = request.own_runs();
  const auto held = std::ranges::find(runs, db::Run::Kind::pull, &db::Run::kind);
  if (held == runs.end())
    return request.refuse(
        "This pull request has no workflow for Paddock's runners, so nothing waits for `/ok-to-test`.");
  if (held->state != db::Run::State::held)
    return request.note("This commit already has leave to run. `/re-run` starts what failed again.");

  const db::Head head = db::find_head(database, held->repository, held->pull).value();
  // Words after the command are a remark, unless they could be a SHA.
  const std::string word = command.arguments.substr(0, command.arguments.find(' '));
  const std::string sha =
      word.find_first_not_of("0123456789abcdef") == std::string::npos || word.size() >= 32 ? word : "";
  if (!request.means_head(sha, "/ok-to-test", false)) return;
  db::approve(database, head, request.comment.author);
  release_run(request.context, *held);
  if (may_have_policy(database, head.repository)) ask_to_judge(request.context, {head.repository, head.pull});
  request.comment.started = true;
}

}  // namespace

const CommandSpec ok_to_test_command{.name = "ok-to-test",
                                     .usage = "/ok-to-test [SHA]",
                                     .summary = "lets one commit of an untrusted author run on Paddock's runners.",
                                     .who = CommandSpec::Who::writers,
                                     .needs_jobs = false,
                                     .run = run};

}  // namespace paddock::bot
