#include "db/runners.hpp"

#include "app/commands.hpp"
#include "app/exit.hpp"
#include "app/settings/server_file.hpp"
#include "base/text/unicode.hpp"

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
  Json list = Json::array();
  for (const auto& runner : db::all_runners(**database)) {
    const auto offer = Json::parse(runner.offer).get<protocol::Offer>();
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

int revoke_runner(const fs::path& config, const std::string& name) {
  const auto database = open_data(config);
  if (!database) return complain(database.error());
  if (db::revoke_runners(**database, name) == 0)
    return complain({fmt::format("no runner named {} has a credential; `paddock runners` lists them", quote(name))});
  fmt::print("Revoked. Its jobs will run elsewhere. If the host still has the enrolment token, change that too.\n");
  return success;
}

}  // namespace paddock::app
