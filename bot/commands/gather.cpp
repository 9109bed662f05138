#include "bot/commands/gather.hpp"

#include "actions/reruns/run_reader.hpp"
#include "bot/builds/pulls.hpp"
#include "bot/commands/answers.hpp"
#include "bot/commands/commands.hpp"
#include "bot/commands/permissions.hpp"
#include "bot/policy.hpp"

namespace paddock::bot {
namespace {

using workflows::Command;

// A team that cannot be read matters only if nothing else allows it.
Task<Result<bool>> is_among(Context& context, db::Repository repository, std::string login, Strings entries) {
  if (std::ranges::any_of(entries, [&](const std::string& entry) { return equals_ignoring_case(entry, login); }))
    co_return true;
  Result<bool> answer = false;
  for (const auto& team : entries) {
    if (!workflows::is_team(team)) continue;
    auto is_member = co_await actions::is_team_member(context.api, repository, team, login);
    if (is_member ? *is_member : is_member.error().transient) co_return is_member;
    if (!is_member) answer = std::move(is_member);
  }
  co_return answer;
}

Task<Result<>> gather_for_waiver(Request& request, db::Repository repository) {
  if (!request.policy) co_return Result<>{};
  request.may_waive =
      co_await is_among(request.context, repository, request.comment.author, request.policy->policy.may_waive);
  if (!request.may_waive && request.may_waive.error().transient) co_return std::unexpected(request.may_waive.error());
  if (!request.may_waive.value_or(false)) co_return Result<>{};
  CO_TRY_SET(const bool writes, co_await actions::can_write(request.context.api, repository, request.pull.author));
  request.author_writes = writes && request.pull.is_authors_branch(repository.id);
  co_return Result<>{};
}

}  // namespace

Task<Result<>> gather(Request& request, db::Repository repository, const std::vector<Command>& commands,
                      std::vector<actions::WorkflowRun>& all_runs) {
  Context& context = request.context;
  const db::Id number = request.comment.pull;
  const auto any = [&](auto test) {
    return std::ranges::any_of(commands,
                               [&](const Command& one) { return std::invoke(test, *find_command(one.name)); });
  };
  const bool needs_jobs = any(&CommandSpec::needs_jobs);
  const bool waives = any([](const CommandSpec& spec) { return spec.who == CommandSpec::Who::allowed_to_waive; });
  Future pull{context.api.loop(), actions::get_pull(context.api, repository, number)};
  Future writes{context.api.loop(), actions::can_write(context.api, repository, request.comment.author)};
  std::optional<Future<Result<workflows::Config>>> policy;
  actions::RunReader reader{context.api, context.database, repository};
  const auto ask_ahead = [&](const std::string& sha) {
    if (!policy) policy.emplace(context.api.loop(), read_policy(context, repository));
    reader.guess(sha);
  };
  // A stranger who keeps trying must not cost a call for every run each time.
  const auto head = db::find_head(context.database, repository.id, number);
  if (needs_jobs && head && recent_refusals(context.database, request.comment.author) < max_refusal_replies)
    ask_ahead(head->sha);

  CO_TRY_SET(request.pull, co_await pull.get());
  CO_TRY_SET(request.is_writer, co_await writes.get());
  const bool reads_jobs =
      needs_jobs && request.pull.open && (policy || waives || request.is_writer || is_author(request));
  if (reads_jobs) ask_ahead(request.pull.head_sha);
  CO_TRY(co_await follow_pull(context, repository, request.pull));
  if (request.is_writer && any(&CommandSpec::needs_branches)) {
    CO_TRY_SET(request.branches, co_await actions::list_branches(context.api, repository));
  }
  if (!reads_jobs) co_return Result<>{};

  request.policy = co_await policy->get();
  if (!request.policy && request.policy.error().transient) co_return std::unexpected(request.policy.error());
  if (waives) CO_TRY(co_await gather_for_waiver(request, repository));
  CO_TRY_SET(all_runs, co_await reader.read(request.pull));
  // A push's run may deploy, and anyone can open a pull request from a branch.
  std::ranges::copy_if(all_runs, std::back_inserter(request.actions_runs), [&](const auto& run) {
    return !run.superseded && ((run.event != "push" && !run.may_be_anothers) || request.is_writer);
  });
  co_return Result<>{};
}

}  // namespace paddock::bot
