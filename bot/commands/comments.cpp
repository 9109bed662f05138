#include "bot/commands/comments.hpp"

#include "actions/meters.hpp"
#include "actions/reruns/run_reader.hpp"
#include "base/text/markdown.hpp"
#include "bot/builds/pulls.hpp"
#include "bot/commands/answers.hpp"
#include "bot/commands/commands.hpp"
#include "bot/commands/record.hpp"
#include "bot/commands/waiting.hpp"
#include "bot/policy.hpp"

namespace paddock::bot {
namespace {

using workflows::Command;

bool is_author(const Request& request) {
  return !request.pull.author.empty() && equals_ignoring_case(request.pull.author, request.comment.author);
}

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

// Everything is asked for at once, so that a pull request we have seen costs one round trip.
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

bool has_lagging_run(const Request& request) {
  return std::ranges::any_of(request.actions_runs, [](const auto& run) {
    return run.completed && !run.has_final_jobs() && !run.awaits_approval() && run.conclusion != "startup_failure" &&
           run.conclusion != "success" && run.conclusion != "skipped";
  });
}

// Empty if they may.
std::string why_not_waive(const Request& request) {
  if (!request.policy)
    return "`.paddock/config.yml` or the re-run rules on the default branch are broken, so nobody can waive.\n\n" +
           markdown::code_block(utf8_head(request.policy.error().message, 4000));
  const Strings& allowed = request.policy->policy.may_waive;
  if (allowed.empty())
    return "Waivers are off. To turn them on, list people under `skip.allowed` in `.paddock/config.yml`.";
  if (request.may_waive.value_or(false)) return "";
  return fmt::format(
      "Only {} can waive. Ask one of them.{}", list_names(allowed),
      request.may_waive ? "" : " Teams cannot be read: " + markdown::code(request.may_waive.error().message) + ".");
}

std::string why_not(const Request& request, const CommandSpec& spec) {
  const bool open_to_author = spec.who == CommandSpec::Who::author_and_writers;
  const bool waives = spec.who == CommandSpec::Who::allowed_to_waive;
  if (!waives && !request.is_writer && !(open_to_author && is_author(request))) {
    return fmt::format("`/{}` is for {}people with write access. Ask one of them to comment it.", spec.name,
                       open_to_author ? "the pull request's author and " : "");
  }
  if (!request.pull.open && spec.needs_open_pull)
    return fmt::format("This pull request is closed. Reopen it, then comment `/{}` again.", spec.name);
  return waives ? why_not_waive(request) : "";
}

void decide(Request& request, const Result<>& gathered, const std::vector<Command>& commands) {
  if (!gathered)
    return request.refuse(fmt::format("Paddock cannot read this pull request: {}. Tell whoever runs it.",
                                      markdown::code(gathered.error().message)));
  for (const Command& command : commands) {
    const CommandSpec& spec = *find_command(command.name);
    const std::string refusal = why_not(request, spec);
    refusal.empty() ? spec.run(request, command) : request.refuse(refusal);
  }
}

}  // namespace

std::string refusal_of(const Request& request, const CommandSpec& spec) { return why_not(request, spec); }

Task<Result<>> on_comment(Context& context, Event event) {
  db::Database& database = context.database;
  Request request{.context = context,
                  .comment = {.id = number_at(event.fields, {"id"}),
                              .repository = event.repository.id,
                              .pull = number_at(event.fields, {"pull"}),
                              .author = text_at(event.fields, {"author"}),
                              .created_at = now()},
                  .written_at = std::min(parse_iso_time(text_at(event.fields, {"created_at"})), event.received_at)};
  const db::Comment& comment = request.comment;
  if (comment.id <= 0 || comment.pull <= 0) co_return fail("the event names no comment or no pull request");
  const auto look_later = [&] { ask_once(context.inbox, "wishes", comment.repository, comment.pull); };
  if (db::find_comment(database, comment.id)) {
    look_later();
    co_return Result<>{};
  }
  if (comment.author.empty()) co_return Result<>{};
  if (recent_refusals(database, comment.author) >= max_refusal_reactions &&
      comment.author != text_at(event.fields, {"pull_author"})) {
    CO_TRY_SET(const bool writes, co_await actions::can_write(context.api, event.repository, comment.author));
    if (!writes) co_return Result<>{};
  }

  auto commands = known_commands(text_at(event.fields, {"body"}));
  std::vector<actions::WorkflowRun> runs;
  const auto gathered = co_await gather(request, event.repository, commands, runs);
  if (!gathered && gathered.error().transient) co_return gathered;
  if (gathered && has_lagging_run(request) && event.failures < 3)
    co_return fail_for_now("GitHub does not list a failed run's jobs yet");

  std::erase_if(commands, [&](const Command& command) {
    return command.mid_line &&
           workflows::resolve_rerun(command, request.policy ? request.policy->rules : workflows::Rules{},
                                    request.known_jobs())
               .empty();
  });
  if (commands.empty()) {
    // Finding that out took calls, so a stranger's prose counts as a refusal.
    request.comment.answered = true;
    if (!request.is_writer && !is_author(request)) database.save(request.comment);
    co_return Result<>{};
  }
  database.transaction([&] {
    decide(request, gathered, commands);
    record(request, commands);
    database.save(request.comment);
  });
  std::optional<Reading> reading;
  if (gathered) reading = Reading{std::move(request.pull), std::move(runs)};
  // The comment is decided, so a call that must wait does not hold up the next comment.
  if (!co_await advance_wishes(context, event.repository, comment.pull, std::move(reading))) look_later();
  if (!comment.refused && std::ranges::count(commands, "re-run", &Command::name) > 0)
    actions::meters().rerun_latency.add({}, std::chrono::duration<double>{now() - event.received_at}.count());
  co_return Result<>{};
}

Task<Result<>> on_label(Context& context, Event event) {
  const Json& payload = json_at(event.fields, {"event"});
  const std::string label = text_at(payload, {"label", "name"});
  const auto command = command_in_label(label);
  const std::string topic = "label " + hex(sha256(text_at(event.fields, {"delivery"}))).substr(0, 16);
  if (text_at(payload, {"action"}) != "labeled" || !command || db::was_seen(context.database, topic))
    co_return Result<>{};

  const db::PullKey pull{event.repository.id, number_at(event.fields, {"pull"})};
  const Time added_at = parse_iso_time(text_at(event.fields, {"updated_at"}));
  Request request{
      .context = context,
      .comment = {.repository = pull.repository, .pull = pull.pull, .author = text_at(payload, {"sender", "login"})},
      .label = {label, added_at, text_at(event.fields, {"head"})},
      .written_at = std::min(added_at, event.received_at)};
  const std::vector commands{*command};
  std::vector<actions::WorkflowRun> runs;
  const auto gathered = co_await gather(request, event.repository, commands, runs);
  if (!gathered && gathered.error().transient) co_return gathered;
  const bool is_gone = gathered && !request.pull.has_label(label) && request.pull.updated_at >= added_at;
  // Where waivers are off, the label may be meant for something else.
  const bool is_off =
      command->name == skip_ci_command.name && request.policy && request.policy->policy.may_waive.empty();
  if (is_gone || is_off) co_return Result<>{};

  context.database.transaction([&] {
    db::note_first_sight(context.database, topic);
    decide(request, gathered, commands);
    record(request, commands);
    const bool comes_off =
        request.comment.refused && !request.comment.started && !request.label.must_stay && request.policy;
    if (comes_off) context.outbox.remove_label(pull, label);
    if (request.comment.notes.empty()) return;
    context.outbox.set_comment(pull, topic,
                               fmt::format("@{}\n\nThe label {}{}: {}", request.comment.author, markdown::code(label),
                                           comes_off ? " is taken off" : "", trim(request.comment.notes)));
  });
  co_return Result<>{};
}

}  // namespace paddock::bot
