#include "runners/dispatch/fleet/holds.hpp"

#include "base/text/unicode.hpp"
#include "db/people.hpp"
#include "db/runners.hpp"

namespace paddock::dispatch {
namespace {

constexpr std::size_t max_reason_bytes = 200;

std::string subject_of(const FleetOrder& order) {
  return order.card.kind.empty() ? order.runner
                                 : fmt::format("{} of {}", protocol::describe({order.card}), order.runner);
}

std::unexpected<Error> missing(std::string message) {
  return std::unexpected(Error{.message = std::move(message), .status = 404});
}

Result<std::string> store(db::Database& database, const FleetOrder& order) {
  db::Hold hold{order.runner, order.card.kind, order.card.index, order.who, printable(order.reason), now()};
  const bool lifts = order.verb == "resume" || order.verb == "restore";
  if (lifts && db::lift_hold(database, hold)) return fmt::format("{} may take jobs again.", subject_of(order));

  auto named = db::all_runners(database);
  std::erase_if(named, [&](const db::Runner& runner) { return runner.revoked || runner.name != order.runner; });
  if (named.empty())
    return missing(
        fmt::format("no runner named {} has a credential; `paddock runners` lists them", quote(order.runner)));
  const auto has_card = [&](const db::Runner& runner) {
    return std::ranges::count(Json::parse(runner.offer).get<protocol::Offer>().cards, order.card) > 0;
  };
  if (!order.card.kind.empty() && std::ranges::none_of(named, has_card))
    return missing(fmt::format("{} has no {}", order.runner, protocol::describe({order.card})));

  if (lifts) return fmt::format("No operator was holding {} back.", subject_of(order));
  if (order.verb == "revoke") {
    db::revoke_runners(database, order.runner);
    return "Revoked. Its jobs will run elsewhere. If the host still has the enrolment token, change that too.";
  }
  database.save(hold);
  return fmt::format("{} will take no more jobs. What runs there now goes on.", subject_of(order));
}

std::string describe(const db::Hold& hold) {
  return fmt::format("by {}{}", hold.given_by, hold.reason.empty() ? "" : fmt::format(" ({})", hold.reason));
}

}  // namespace

Result<std::string> carry_out(db::Database& database, const FleetOrder& order) {
  if (order.reason.size() > max_reason_bytes) return fail("a reason may have {} bytes at most", max_reason_bytes);
  TRY_SET(std::string answer, store(database, order));
  db::record_request(database, {.who = order.who,
                                .via = order.via,
                                .what = fmt::format("{} {}{}{}", order.verb, subject_of(order),
                                                    order.reason.empty() ? "" : ": ", order.reason)});
  return answer;
}

const db::Hold* find_hold(std::span<const db::Hold> holds, std::string_view runner, const protocol::Card& card) {
  const auto found = std::ranges::find_if(holds, [&](const db::Hold& hold) {
    return hold.runner == runner && hold.kind == card.kind && hold.card == card.index;
  });
  return found == holds.end() ? nullptr : &*found;
}

protocol::Offer with_holds(protocol::Offer offer, std::span<const db::Hold> holds) {
  if (const db::Hold* hold = find_hold(holds, offer.name)) offer.paused = "drained " + describe(*hold);
  for (const protocol::Card& card : offer.cards) {
    if (const db::Hold* hold = find_hold(holds, offer.name, card)) offer.withdrawn.push_back({card, describe(*hold)});
  }
  return offer;
}

}  // namespace paddock::dispatch
