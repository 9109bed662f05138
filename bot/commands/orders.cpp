#include "bot/commands/orders.hpp"

#include <re2/re2.h>

#include "base/text/markdown.hpp"
#include "base/text/unicode.hpp"
#include "bot/builds/schedules.hpp"
#include "bot/commands/commands.hpp"
#include "bot/commands/job_host.hpp"
#include "bot/commands/permissions.hpp"
#include "bot/policy.hpp"
#include "db/people.hpp"
#include "runners/dispatch/selection.hpp"
#include "workflows/plan/calls.hpp"

namespace paddock::bot {
namespace {

using workflows::Selection;

std::unexpected<Error> refusal(int status, std::string_view message) {
  return std::unexpected(Error{.message = std::string{trim(message)}, .status = status});
}

// GitHub's own status must not pass for ours.
template <class T>
Task<Result<T>> from_github(Task<Result<T>> call) {
  auto result = co_await std::move(call);
  if (!result && (result.error().transient || result.error().status != 0)) result.error().status = 502;
  co_return result;
}

Task<Result<bool>> writes_now(actions::Api& api, Person person, db::Repository repository) {
  if (person.is_host) co_return true;
  CO_TRY_SET(const auto role,
             co_await from_github(actions::role_of(api, repository, person.account, actions::Priority::command)));
  co_return role == actions::Role::writer;
}

Task<Result<>> gather(Request& request, const Person& person, db::Repository repository, const db::Run& run,
                      const RunOrder& order) {
  Context& context = request.context;
  Future writes{context.api.loop(), writes_now(context.api, person, repository)};
  request.pull.open = true;  // Any other run has no author, so it is for writers alone.
  if (run.kind == db::Run::Kind::pull) {
    CO_TRY_SET(request.pull, co_await from_github(actions::get_pull(context.api, repository, run.pull)));
    const db::Id author = number_at(request.pull.json, {"user", "id"});
    if (person.account.id != 0 && person.account.id != author) request.pull.author.clear();
  }
  CO_TRY_SET(request.is_writer, co_await writes.get());
  if (order.cancels || order.targets.empty() || order.targets == "all") co_return Result<>{};
  request.policy = co_await from_github(read_policy(context, repository));
  if (!request.policy && request.policy.error().status != 0) co_return std::unexpected(request.policy.error());
  co_return Result<>{};
}

Result<Selection> select(const Request& request, const db::Run& run, const RunOrder& order) {
  if (!order.job_names.empty()) return Selection{.full = order.full, .jobs = order.job_names};
  if (!request.policy) return refusal(409, "The re-run rules cannot be read: " + request.policy.error().message);
  const workflows::Command command{order.cancels ? "cancel" : "re-run", fold(order.targets)};
  const auto jobs = dispatch::known_jobs(db::latest_jobs(request.context.database, run.id));
  Selection selection =
      order.cancels ? resolve_by_name(command, jobs) : resolve_rerun(command, request.policy->rules, jobs);
  selection.full = selection.full || order.full;
  Strings problems;
  for (const auto& problem : selection.problems) problems.push_back(describe(problem, command.name, markdown::code));
  if (selection.help) problems.emplace_back("Name jobs, keywords of the re-run rules, `all-failed` or `all`.");
  if (!problems.empty()) return refusal(400, join(problems, "\n"));
  return selection;
}

std::string remarks(const Request& request, const Outcome& outcome) {
  std::string text = request.comment.notes;
  if (!outcome.exhausted.empty()) {
    text += fmt::format("{} has had {} attempts on this commit. Push a fix, or ask someone with write access.\n",
                        list_names(outcome.exhausted), max_attempts);
  }
  if (!outcome.under_way.empty())
    text += list_names(outcome.under_way) + ": already running or about to, so left alone.";
  return text;
}

Result<Done> decide(Request& request, const RunOrder& order) {
  db::Database& database = request.context.database;
  const std::string forbidden = refusal_of(request, order.cancels ? cancel_command : rerun_command);
  if (!forbidden.empty()) {
    return refusal(403, request.pull.number != 0 ? forbidden : "This run is for people with write access alone.");
  }
  if (!request.is_writer && json_at(request.pull.json, {"locked"}) == true)
    return refusal(403, "The conversation is locked, so this is for people with write access alone.");
  const auto run = db::find_run(database, request.only_run);
  if (!run) return refusal(404, "The run has been deleted.");
  const bool has_moved =
      request.pull.number != 0 && (request.pull.head_sha != run->sha || request.pull.base_ref != run->base_ref);
  if (!order.cancels && (has_moved || run->state == db::Run::State::retired))
    return refusal(409, "A newer run has taken this one's place. Rerun that one.");

  TRY_SET(const Selection selection, select(request, *run, order));
  Outcome outcome;
  (order.cancels ? own_runners.cancel : own_runners.rerun)(request, selection, outcome);
  const std::string more = remarks(request, outcome);
  if (outcome.acted) {
    return Done{std::string{trim((order.cancels ? "Cancelled. " : "Started. ") + more)},
                order.cancels ? run->id : db::newest_run_in_slot(database, run->repository, run->slot).value().id};
  }
  if (!more.empty()) return refusal(409, more);
  return refusal(409, order.cancels ? "Nothing to cancel: no such job is queued or running."
                                    : "No job of this run has failed. To run one that passed, name it.");
}

Task<Result<std::string>> try_to_dispatch(actions::Api& api, db::Database& database, const Person& person,
                                          db::Repository repository, DispatchOrder order, db::Queue* inbox) {
  CO_TRY_SET(const bool writes, co_await writes_now(api, person, repository));
  if (!writes) co_return refusal(403, "Only people with write access can start a workflow.");
  if (order.ref.empty()) {
    CO_TRY_SET(const Json found,
               co_await from_github(actions::get_repository(api, repository, actions::Priority::command)));
    order.ref = text_at(found, {"default_branch"});
  }
  // A pull request's ref would run a fork's code with a branch's secrets.
  if (RE2::FullMatch(order.ref, R"([0-9a-fA-F]{40}|(refs/)?pull/\d+/(head|merge))"))
    co_return fail("the ref must be a branch or a tag, not a commit or a pull request");
  const std::string path = fs::path{workflows::paddock_folder} / fs::path{order.workflow}.filename();
  if (!dispatch::is_workflow_file(path)) co_return fail("{} is not the name of a .yml file", quote(order.workflow));
  CO_TRY_SET(const auto text, co_await from_github(actions::read_contents(api, repository, path, order.ref)));
  if (!text) co_return fail("{} has no ref {}, or no {} there", repository.full_name, quote(order.ref), path);

  const SourceFile source{path, *text};
  const auto workflow = workflows::parse_workflow(source);
  if (!workflow) co_return fail("{}", render(workflow.error(), source));
  if (workflow->trigger("workflow_dispatch") == nullptr) co_return fail("{} does not run on workflow_dispatch", path);
  CO_TRY(resolve_inputs(*workflow, "workflow_dispatch", order.inputs,
                        {{"github", Json::object()}, {"vars", Json::object()}}));
  const db::Work work = dispatch_request(repository.id, order.ref, path, order.inputs, person.account.login);
  inbox != nullptr ? inbox->add(work) : db::Queue::leave_for_server(database, "inbox", work);
  co_return fmt::format("The server will start {} on {}. Its jobs will be checks on that commit.", path, order.ref);
}

}  // namespace

std::string RunOrder::as_comment() const {
  const std::string words = job_names.empty() ? targets : join(job_names, ", ");
  return fmt::format("/{}{}{}{}", cancels ? "cancel" : "re-run", words.empty() ? "" : " ", words,
                     full ? " --full" : "");
}

Task<Result<Done>> carry_out(Context& context, Person person, db::Repository repository, db::Run run, RunOrder order) {
  Request request{.context = context,
                  .comment = {.repository = repository.id, .pull = run.pull, .author = person.account.login},
                  .only_run = run.id};
  CO_TRY(co_await gather(request, person, repository, run, order));
  Result<Done> done;
  context.database.transaction([&] {
    done = decide(request, order);
    db::record_request(context.database, {.who = person.account.login,
                                          .via = person.via,
                                          .what = order.as_comment(),
                                          .repository = repository.id,
                                          .pull = run.pull,
                                          .run = run.id,
                                          .refused = !done,
                                          .answer = done ? done->message : done.error().message});
  });
  co_return done;
}

Task<Result<std::string>> order_dispatch(actions::Api& api, db::Database& database, Person person,
                                         db::Repository repository, DispatchOrder order, db::Queue* inbox) {
  auto answer = co_await try_to_dispatch(api, database, person, repository, order, inbox);
  db::record_request(database, {.who = person.account.login,
                                .via = person.via,
                                .what = "dispatch " + order.workflow + (order.ref.empty() ? "" : " on " + order.ref),
                                .repository = repository.id,
                                .refused = !answer,
                                .answer = answer ? *answer : answer.error().message});
  co_return answer;
}

}  // namespace paddock::bot
