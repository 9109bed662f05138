#include <unistd.h>

#include "app/operator/doctor/checks.hpp"
#include "base/crypto.hpp"
#include "runners/host/machine.hpp"
#include "runners/host/sandbox.hpp"
#include "runners/host/uplink.hpp"

namespace paddock::app {
namespace {

// Not in the work folder, which a runner may be using, perhaps as another user.
void check_sandbox(host::Settings settings, Findings& findings) {
  if (!settings.offer.sandboxed)
    return findings.pass("sandbox", "None is asked for, so jobs can do all that the runner can.");
  settings.work = fs::temp_directory_path() / ("paddock-doctor-" + random_token());
  auto tried = make_private_folder(settings.work);
  if (tried) tried = host::try_sandbox(settings);
  std::ignore = remove_tree(settings.work);
  if (tried) return findings.pass("sandbox", "bubblewrap starts for " + user_name());
  const std::string& message = tried.error().message;
  findings.fault("sandbox", message.substr(0, message.rfind('\n')),
                 "Install bubblewrap and allow user namespaces (see user.max_user_namespaces in sysctl, and AppArmor "
                 "on Ubuntu), or set `sandbox: none`.");
}

bool check_card(const devices::Device& card, Findings& findings) {
  const std::string name = fmt::format("{} {} ({})", card.kind, card.index, card.model);
  const auto closed = std::ranges::find_if(
      card.nodes, [](const fs::path& node) { return ::access(node.c_str(), R_OK | W_OK) != 0 && errno == EACCES; });
  if (!card.fault.empty()) {
    findings.fault("cards", name + " is sick: " + card.fault,
                   "Reset or replace it. The runner keeps it out of service until it is well.");
  } else if (!card.unleasable.empty()) {
    findings.fault("cards", name + " cannot be leased: " + card.unleasable,
                   "Change that, or list the others under `devices`.");
  } else if (closed != card.nodes.end()) {
    findings.fault("cards", fmt::format("{} cannot open {}, of {}.", user_name(), closed->string(), name),
                   "Add the runner's user to the group that owns it, and restart the runner.");
  } else {
    return true;
  }
  return false;
}

// No self-test is run, as a job may hold the card.
void check_cards(const host::Settings& settings, Findings& findings) {
  const protocol::Cards& listed = settings.offer.cards;
  if (!settings.finds_cards && listed.empty()) return findings.pass("cards", "The file lists none.");
  const auto inventory = devices::discover({.limit = settings.health.probe_limit});
  const auto card_of = [](const devices::Device& device) { return protocol::Card{device.kind, device.index}; };
  protocol::Cards well;
  for (const auto& device : inventory.devices) {
    const bool is_ours = settings.finds_cards || std::ranges::count(listed, card_of(device)) > 0;
    if (is_ours && check_card(device, findings)) well.push_back(card_of(device));
  }
  for (const auto& [kind, problem] : inventory.problems) {
    if (settings.finds_cards || std::ranges::count(listed, kind, &protocol::Card::kind) > 0)
      findings.fault("cards", fmt::format("{}: {}", kind, problem),
                     "Install or reload the driver, and put its tool in PATH.");
  }
  for (const auto& card : listed) {
    if (std::ranges::count(inventory.devices, card, card_of) > 0 || inventory.problems.contains(card.kind)) continue;
    if (std::ranges::count(inventory.probed, card.kind) > 0) {
      findings.fault("cards", protocol::describe({card}) + " is listed, but its vendor's tool does not show it.",
                     "Correct `devices` by what `paddock devices` prints.");
    } else {
      findings.unchecked("cards", "No vendor's tool can tell of " + protocol::describe({card}),
                         "Put the tool in PATH.");
    }
  }
  if (!well.empty()) findings.pass("cards", "Well: " + protocol::describe(well));
  if (listed.empty() && inventory.devices.empty() && inventory.problems.empty())
    findings.pass("cards", "This host has none, and takes CPU jobs.");
}

// The server judges the token before it upgrades, and enrols a runner only on its Hello, which is never sent.
Task<> check_uplink(const RunnerSettings& settings, Findings& findings) {
  std::error_code hidden;
  const bool is_enrolled = fs::exists(settings.host.work / host::credential_file, hidden);
  const auto credential = is_enrolled ? host::own_credential(settings.host.work) : random_token();
  if (!credential) co_return findings.unchecked("connection", credential.error().message, try_again);
  net::Client client{co_await asio::this_coro::executor, settings.ca_file};
  const auto channel = co_await client.open_websocket(host::knock_of({settings.server, *credential, settings.token}));
  if (channel) co_return findings.pass("connection", settings.server + " admits this runner.");
  const int status = channel.error().status;
  findings.fault("connection", channel.error().message,
                 status == 401   ? "Copy the server's runners.token-file to this runner's token-file."
                 : status == 426 ? "Install the same release on both."
                                 : "Check `server` and `ca-file`, and that any proxy passes WebSockets on.");
}

// The sandbox and the cards are on the nodes, out of our sight.
void check_engine(const RunnerSettings& settings, Findings& findings) {
  const std::string& name = settings.host.offer.engine;
  const auto engine = name == "Slurm" ? cluster::make_slurm(settings.cluster.value(), "doctor")
                                      : cluster::make_kubernetes(settings.cluster.value(), "doctor");
  if (const auto listed = engine->list(); !listed) {
    findings.fault("cluster", listed.error().message, fmt::format("Give this user {}'s programs, and access.", name));
  } else {
    findings.pass("cluster", name + " answers. Its nodes were not checked.");
  }
}

}  // namespace

Task<> check_runner(RunnerSettings settings, Findings& findings) {
  check_folder("work", settings.host.work, settings.host.min_free_bytes.value_or(host::usual_min_free_bytes), findings);
  if (settings.cluster) {
    check_engine(settings, findings);
  } else {
    check_sandbox(settings.host, findings);
    check_cards(settings.host, findings);
  }
  co_await check_uplink(settings, findings);
}

}  // namespace paddock::app
