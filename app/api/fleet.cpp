#include "runners/dispatch/fleet/fleet.hpp"

#include "app/api/call.hpp"
#include "db/browse.hpp"
#include "db/runners.hpp"
#include "runners/dispatch/fleet/holds.hpp"
#include "runners/dispatch/fleet/usage.hpp"

namespace paddock::app::api {
namespace {

using protocol::Card;

constexpr std::size_t max_listed_in_queue = 500;

// Null for one that the person may not see.
Json job_json(const Call& call, const db::LiveJob& job) {
  const db::Repository* repository = call.find_readable(job.repository);
  if (repository == nullptr) return {};
  return {{"job", job.id},
          {"run", job.run},
          {"repository", repository->full_name},
          {"pull", or_null(job.pull)},
          {"name", job.name},
          {"started_at", or_null(job.started_at)}};
}

Json hold_json(const db::Hold* hold) {
  if (hold == nullptr) return {};
  return {{"by", hold->given_by}, {"reason", hold->reason}, {"at", or_null(hold->at)}};
}

struct RunnerView {
  const Call& call;
  const db::Runner& runner;
  std::span<const db::Hold> holds;
  const protocol::Offer* live = call.site.server->fleet.offer_of(runner.id);
  protocol::Offer offer = live != nullptr ? *live : Json::parse(runner.offer).get<protocol::Offer>();
  std::vector<db::LiveJob> jobs;

  std::string_view state() const {
    if (runner.revoked) return "revoked";
    if (live == nullptr) return "offline";
    if (dispatch::find_hold(holds, runner.name) != nullptr) return jobs.empty() ? "drained" : "draining";
    return offer.paused.empty() ? "online" : "paused";
  }

  Json card_json(const Card& card) const {
    const std::string name = protocol::describe({card});
    const auto holder = std::ranges::find_if(
        jobs, [&](const auto& job) { return std::ranges::count(split(job.cards, ","), name) > 0; });
    const auto sickness = std::ranges::find(offer.withdrawn, card, &protocol::Withdrawal::card);
    const bool is_sick = sickness != offer.withdrawn.end();
    const db::Hold* hold = dispatch::find_hold(holds, runner.name, card);
    const std::string_view state = live == nullptr                                ? "offline"
                                   : hold != nullptr                              ? "withdrawn"
                                   : is_sick                                      ? "sick"
                                   : holder != jobs.end()                         ? "busy"
                                   : std::ranges::count(offer.checking, card) > 0 ? "checking"
                                                                                  : "free";
    return {{"kind", card.kind},
            {"index", card.index},
            {"state", state},
            {"reason", is_sick ? sickness->reason : ""},
            {"withdrawn", hold_json(hold)},
            {"holder", holder == jobs.end() ? Json{} : job_json(call, *holder)}};
  }

  Json json() const {
    Json cards = Json::array();
    for (const Card& card : offer.cards) cards.push_back(card_json(card));
    Json visible = Json::array();
    for (const db::LiveJob& job : jobs) {
      if (call.find_readable(job.repository) != nullptr) visible.push_back(job_json(call, job));
    }
    return {{"name", runner.name},
            {"group", runner.group_name},
            {"state", state()},
            {"labels", offer.labels},
            {"slots", offer.slots},
            {"busy_slots", jobs.size()},
            {"seen_at", or_null(runner.seen_at)},
            {"paused", offer.paused},
            {"drained", hold_json(dispatch::find_hold(holds, runner.name))},
            {"problems", offer.problems},
            {"jobs", visible},
            {"cards", cards}};
  }
};

}  // namespace

Result<Json> show_fleet(Call& call) {
  const auto holds = db::all_holds(call.database);
  std::map<db::Id, std::vector<db::LiveJob>> running;
  for (auto& job : db::running_jobs(call.database)) running[job.runner].push_back(std::move(job));
  Json runners = Json::array();
  for (const db::Runner& runner : db::all_runners(call.database))
    runners.push_back(RunnerView{.call = call, .runner = runner, .holds = holds, .jobs = running[runner.id]}.json());

  auto queued = db::queued_jobs(call.database);
  std::erase_if(queued, [&](const db::LiveJob& job) { return call.find_readable(job.repository) == nullptr; });
  Json queue = Json::array();
  for (const db::LiveJob& job : std::span{queued}.first(std::min(queued.size(), max_listed_in_queue))) {
    Json entry = job_json(call, job);
    entry.erase("started_at");
    entry.update({{"runs_on", dispatch::describe(dispatch::Demand{job.runs_on}.requirement())},
                  {"queued_at", or_null(job.queued_at)},
                  {"waits_for", call.site.keeper.waits_for(job.id, job.runs_on, job.fork)}});
    queue.push_back(std::move(entry));
  }
  return Json{{"can", {{"operate", call.is_operator()}}},
              {"runners", std::move(runners)},
              {"queue", std::move(queue)},
              {"queued", queued.size()}};
}

Result<Json> show_usage(Call& call) {
  TRY_SET(const auto hours, call.number("hours", 24, 1, 720));
  const dispatch::Usage usage = dispatch::usage_of_fleet(call.database, now(), 1h * hours);
  return Json{{"from", or_null(usage.from)}, {"step", usage.step.count()}, {"kinds", usage.kinds}};
}

Result<Json> order_runner(Call& call) {
  TRY(call.expect_body({{"reason", "a fan is loud"}}));
  dispatch::FleetOrder order{.verb = call.parts.back(),
                             .runner = call.parts.front(),
                             .reason = text_at(call.body, {"reason"}),
                             .who = call.person.account.login,
                             .via = call.person.via};
  const bool is_for_card = call.parts.size() > 2;
  const Strings verbs = is_for_card ? Strings{"withdraw", "restore"} : Strings{"drain", "resume", "revoke"};
  if (std::ranges::count(verbs, order.verb) == 0)
    return refusal(404, "The path must end in one of: " + join(verbs, ", "));
  if (is_for_card) {
    const auto index = parse_number(call.parts[2]);
    if (call.parts[1].empty() || !index || !std::in_range<int>(*index))
      return fail("A card is named like cards/gpu/0.");
    order.card = {call.parts[1], static_cast<int>(*index)};
  }
  TRY_SET(const std::string message, dispatch::carry_out(call.database, order));
  call.site.server->fleet.notice_holds();
  return Json{{"message", message}};
}

}  // namespace paddock::app::api
