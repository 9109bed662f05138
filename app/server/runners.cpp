// Runners and tokens, from the server's host.
#include <re2/re2.h>

#include "app/api/tokens.hpp"
#include "app/commands.hpp"
#include "app/exit.hpp"
#include "app/server/host.hpp"
#include "app/settings/server_file.hpp"
#include "base/text/unicode.hpp"
#include "db/runners.hpp"
#include "runners/dispatch/fleet/holds.hpp"

namespace paddock::app {
namespace {

Result<std::unique_ptr<db::Database>> open_data(const fs::path& config) {
  TRY_SET(const ServerSettings settings, read_server_file(config));
  TRY(make_private_folder(settings.data));
  return db::Database::open(settings.data / db::file_name, db::Database::Survives::power_loss);
}

std::string_view state_of(const db::Runner& runner, const protocol::Offer& offer) {
  if (runner.revoked) return "revoked";
  if (!runner.connected) return "offline";
  return offer.paused.empty() ? "online" : "paused";
}

void print_runner(const db::Runner& runner, const protocol::Offer& offer) {
  const std::string group = runner.group_name.empty() ? "" : fmt::format("group {}, ", printable(runner.group_name));
  fmt::print("{:<8} {}: {}{} slots, {}\n", state_of(runner, offer), printable(runner.name), group, offer.slots,
             printable(describe(offer.cards)));
  if (runner.revoked) return;
  const auto remark = [](const std::string& text) { fmt::print("{:<8} {}\n", "", printable(text)); };
  if (!runner.connected) return remark("last seen " + format_iso_time(runner.seen_at));
  if (!offer.paused.empty()) remark(offer.paused);
  for (const auto& [kind, problem] : offer.problems) remark(fmt::format("{}: {}", kind, problem));
  for (const auto& [card, reason] : offer.withdrawn)
    remark(fmt::format("{} is withdrawn: {}", protocol::describe({card}), reason));
}

}  // namespace

int list_runners(const fs::path& config, bool json) {
  const auto database = open_data(config);
  if (!database) return complain(database.error());
  const auto holds = db::all_holds(**database);
  Json list = Json::array();
  for (const auto& runner : db::all_runners(**database)) {
    const auto offer = dispatch::with_holds(Json::parse(runner.offer).get<protocol::Offer>(), holds);
    if (!json) print_runner(runner, offer);
    list.push_back({{"name", runner.name},
                    {"group", runner.group_name},
                    {"state", state_of(runner, offer)},
                    {"labels", offer.labels},
                    {"slots", offer.slots},
                    {"cards", offer.cards},
                    {"withdrawn", offer.withdrawn},
                    {"problems", offer.problems},
                    {"paused", offer.paused}});
  }
  if (json) fmt::print("{}\n", dump_json({{"runners", list}}));
  if (!json && list.empty()) fmt::print("No runner has enrolled.\n");
  return success;
}

int order_runner(const fs::path& config, const RunnerOptions& options, bool json) {
  const auto database = open_data(config);
  if (!database) return complain(database.error());
  const bot::Person person = host_person();
  const auto message = dispatch::carry_out(
      **database,
      {options.verb, options.name, {options.kind, options.index}, options.reason, person.account.login, person.via});
  if (!message) return complain(message.error());
  print_message(*message, json);
  return success;
}

int create_token(const TokenOptions& options) {
  if (!options.user.empty() && !RE2::FullMatch(options.user, R"([\w-]{1,39})"))
    return complain({fmt::format("{} is not a login on GitHub", quote(options.user))});
  const auto database = open_data(options.config);
  if (!database) return complain(database.error());
  const auto made =
      api::make_token(**database, host_person(), {.login = options.user, .name = options.name}, options.days);
  if (!made) return complain(made.error());
  fmt::print(stderr, "This token has {}, lasts {} days, and is not shown again.\n",
             options.user.empty() ? "every right" : "the rights of " + options.user, options.days);
  fmt::print("{}\n", options.json ? dump_json(*made) : text_at(*made, {"token"}));
  return success;
}

int list_tokens(const TokenOptions& options) {
  const auto database = open_data(options.config);
  if (!database) return complain(database.error());
  Json list = Json::array();
  for (const db::Credential& token : db::live_tokens(**database)) {
    list.push_back(api::token_json(token));
    if (options.json) continue;
    fmt::print("{:<4} {}: for {}, until {}, {}\n", token.id, token.name, token.login.empty() ? "the host" : token.login,
               format_iso_time(token.expires_at),
               token.used_at == Time{} ? "never used" : "used about " + format_iso_time(token.used_at));
  }
  if (options.json) fmt::print("{}\n", dump_json({{"tokens", list}}));
  if (!options.json && list.empty()) fmt::print("There is no token.\n");
  return success;
}

int revoke_token(const TokenOptions& options) {
  const auto database = open_data(options.config);
  if (!database) return complain(database.error());
  const auto answer = api::revoke_among(**database, host_person(), db::live_tokens(**database), options.id);
  if (!answer) return complain(answer.error());
  print_message(text_at(*answer, {"message"}), options.json);
  return success;
}

}  // namespace paddock::app
