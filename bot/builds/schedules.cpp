#include "bot/builds/schedules.hpp"

#include "base/git/refs.hpp"
#include "bot/builds/builds.hpp"
#include "db/schedules.hpp"
#include "workflows/plan/cron.hpp"

namespace paddock::bot {
namespace {

db::Work start_request(Json fields) {
  fields["request"] = random_token();
  return {.lane = fmt::format("{} {}", number_at(fields, {"repository"}), text_at(fields, {"ref"})),
          .kind = "start",
          .payload = dump_json(fields)};
}

}  // namespace

void set_schedules(db::Database& database, db::Id repository, const std::string& branch, const Strings& crons) {
  std::vector<db::Schedule> schedules;
  for (const auto& cron : crons) {
    if (const auto next = workflows::next_cron_time(cron, now()))
      schedules.push_back({repository, cron, branch, *next});
  }
  db::replace_schedules(database, repository, std::move(schedules));
}

void fire_schedules(Context& context) {
  for (db::Schedule& due : db::due_schedules(context.database, now())) {
    context.database.transaction([&] {
      due.next_at = workflows::next_cron_time(due.cron, now()).value_or(Time::max());
      context.database.save(due);
      context.inbox.add(
          start_request({{"repository", due.repository}, {"ref", git::branch_ref(due.branch)}, {"cron", due.cron}}));
    });
  }
}

db::Work dispatch_request(db::Id repository, const std::string& ref, const std::string& workflow, Json inputs,
                          const std::string& user) {
  return start_request({{"repository", repository},
                        {"ref", ref},
                        {"workflow", workflow},
                        {"inputs", std::move(inputs)},
                        {"user", user}});
}

Task<Result<>> on_start_request(Context& context, Event event) {
  const std::string ref = text_at(event.fields, {"ref"});
  const std::string cron = text_at(event.fields, {"cron"});
  const std::string workflow = text_at(event.fields, {"workflow"});
  CO_TRY_SET(Json repository, co_await context.api.get(event.repository, ""));
  CO_TRY_SET(const auto tip, co_await context.mirrors.find(event.repository, {.ref = ref}));

  Json payload{{"repository", std::move(repository)}, {"sender", {{"login", text_at(event.fields, {"user"})}}}};
  payload.update(cron.empty() ? Json{{"ref", tip.ref}, {"workflow", workflow}} : Json{{"schedule", cron}});
  Cause cause{
      make_trigger(context, event.repository, cron.empty() ? "workflow_dispatch" : "schedule", std::move(payload)),
      tip.commit};
  cause.trigger.cron = cron;
  cause.trigger.workflow = workflow;
  if (cron.empty()) cause.trigger.inputs = event.fields["inputs"];
  const std::string request = text_at(event.fields, {"request"});
  context.database.transaction([&] {
    if (!db::note_first_sight(context.database, request)) return;
    // In a slot of its own, so that it cancels no earlier one.
    open_run(context,
             {.repository = event.repository.id,
              .kind = cron.empty() ? db::Run::Kind::dispatch : db::Run::Kind::schedule,
              .slot = request,
              .ref = tip.ref,
              .sha = tip.commit},
             cause);
  });
  co_return Result<>{};
}

}  // namespace paddock::bot
