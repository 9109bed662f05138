#include "bot/commands/comments.hpp"

#include "actions/meters.hpp"
#include "base/text/markdown.hpp"
#include "bot/commands/answers.hpp"
#include "bot/commands/commands.hpp"
#include "bot/commands/gather.hpp"
#include "bot/commands/permissions.hpp"
#include "bot/commands/record.hpp"
#include "bot/commands/waiting.hpp"

namespace paddock::bot {
namespace {

using workflows::Command;

bool has_lagging_run(const Request& request) {
  return std::ranges::any_of(request.actions_runs, [](const auto& run) {
    return run.completed && !run.has_final_jobs() && !run.awaits_approval() && run.conclusion != "startup_failure" &&
           run.conclusion != "success" && run.conclusion != "skipped";
  });
}

void decide(Request& request, const Result<>& gathered, const std::vector<Command>& commands) {
  if (!gathered)
    return request.refuse(fmt::format("Paddock cannot read this pull request: {}. Tell whoever runs it.",
                                      markdown::code(gathered.error().message)));
  for (const Command& command : commands) {
    const CommandSpec& spec = *find_command(command.name);
    const std::string refusal = refusal_of(request, spec);
    refusal.empty() ? spec.run(request, command) : request.refuse(refusal);
  }
}

}  // namespace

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
