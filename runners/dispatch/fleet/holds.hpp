#pragma once

#include "db/holds.hpp"
#include "runners/protocol/messages.hpp"

// What operators do to runners.
namespace paddock::dispatch {

struct FleetOrder {
  std::string verb;  // drain, resume, withdraw, restore or revoke.
  std::string runner;
  protocol::Card card;  // For withdraw and restore.
  std::string reason;
  std::string who;
  std::string via;
};

// Stores and records it, and says what will follow. A running Fleet takes it up within a second.
Result<std::string> carry_out(db::Database& database, const FleetOrder& order);

// Null if there is none. The default card stands for the whole runner.
const db::Hold* find_hold(std::span<const db::Hold> holds, std::string_view runner, const protocol::Card& card = {});

// The offer, less what is held back.
protocol::Offer with_holds(protocol::Offer offer, std::span<const db::Hold> holds);

}  // namespace paddock::dispatch
