#include "runners/host/cluster/one_job.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/thread_pool.hpp>

#include "base/crypto.hpp"
#include "runners/host/cluster/allocation.hpp"
#include "runners/host/cluster/engine.hpp"
#include "runners/host/machine.hpp"
#include "runners/host/uplink.hpp"

namespace paddock::cluster {
namespace {

using Leave = std::function<void(const Result<>&)>;

// A node that cannot reach the server must not sit on its cards until the time limit.
constexpr Duration time_to_connect = 2min;
constexpr Duration probe_limit = 10s;

std::string node_name() {
  for (const char* name : {"SLURMD_NODENAME", "PADDOCK_NODE"}) {
    if (std::string node = environment_variable(name); !node.empty()) return node;
  }
  return asio::ip::host_name();
}

std::string model_of(const protocol::Card& card) {
  const auto found = devices::discover({.limit = probe_limit, .kind = card.kind}).devices;
  const auto own = std::ranges::find(found, card.index, &devices::Device::index);
  return own != found.end() ? own->model : found.empty() ? "" : found.front().model;
}

host::Settings settings_for(const Order& order, const fs::path& work) {
  host::Settings settings{.finds_cards = false, .home = work, .work = work};
  host::Allocation allocation = read_allocation(order.kind, order.cards, current_environment());
  if (!allocation.cards.empty()) allocation.model = model_of(allocation.cards.front());
  settings.offer = {.name = node_name(), .sandboxed = order.sandboxed, .granted = allocation.cards};
  settings.allocation = std::move(allocation);
  for (const auto& [path, writable] : order.shared_folders) settings.shared_folders.push_back({path, writable});
  for (const std::string& path : order.private_folders) {
    if (std::error_code unseen; fs::is_directory(path, unseen)) settings.private_folders.emplace_back(path);
  }
  settings.private_folders.push_back(work.parent_path());  // It holds the work of the node's other jobs.
  settings.silence_limit = Duration{order.silence_milliseconds};
  if (order.min_free_bytes >= 0) settings.min_free_bytes = order.min_free_bytes;
  settings.containers.engine = "none";  // A daemon's containers would run outside the allocation.
  return settings;
}

// In place of an agent that cannot start, so that the job's check can say why.
Task<Error> explain_trouble(ChannelPtr channel, protocol::Hello hello) {
  channel->send(encode(hello));
  co_await channel->receive();
  co_return Error{hello.offer.paused};
}

Task<> serve(host::Serve speaker, net::Client& client, host::Uplink uplink, Leave leave) {
  const Error error = co_await host::keep_serving(std::move(speaker), client, std::move(uplink));
  leave(error.message == protocol::job_over_message ? Result<>{} : std::unexpected(error));
}

}  // namespace

Order order_for(const host::Settings& settings) {
  Order order{.sandboxed = settings.offer.sandboxed, .silence_milliseconds = settings.silence_limit.count()};
  for (const auto& [path, writable] : settings.shared_folders) order.shared_folders[path] = writable;
  // The nodes may well share this host's disks.
  order.private_folders.assign(settings.private_folders.begin(), settings.private_folders.end());
  order.private_folders.push_back(fs::weakly_canonical(settings.work));
  if (settings.min_free_bytes) order.min_free_bytes = static_cast<std::int64_t>(*settings.min_free_bytes);
  return order;
}

Result<> run_one_job(const Leave& leave) {
  const auto text = parse_json(environment_variable(order_variable));
  if (!text || !text->is_object()) return fail("--one-job is for the runners that a cluster's runner submits");
  ::unsetenv(order_variable);
  const auto order = text->get<Order>();

  const fs::path folder = order.work.empty() ? fs::temp_directory_path() : fs::path{order.work};
  const fs::path work = fs::weakly_canonical(folder) / ("paddock-" + random_token().substr(0, 12));
  const fs::path ca_file = order.certificates.empty() ? fs::path{} : work / "ca.pem";
  if (!ca_file.empty()) {
    TRY(make_private_folder(work));
    TRY(write_file(ca_file, order.certificates));
  }
  asio::io_context loop{1};
  asio::thread_pool workers{2};
  const Leave clear_and_leave = [&](const Result<>& result) {
    host::kill_leftovers(work);
    // The agent may be removing its job's folder.
    workers.stop();
    workers.join();
    const auto cleared = remove_tree(work);
    leave(result ? cleared : result);
  };

  // No goodbye is said: the engine knows why it stops us, and its word is what the check should show.
  asio::signal_set signals{loop, SIGINT, SIGTERM};
  signals.async_wait([&](auto, int number) { clear_and_leave(fail("stopped by signal {}", number)); });
  asio::steady_timer patience{loop, time_to_connect};
  patience.async_wait([&](auto cancelled) {
    if (!cancelled) clear_and_leave(fail("cannot reach {} from this node", order.server));
  });

  net::Client client{loop.get_executor(), ca_file};
  const auto agent = host::Agent::create({loop.get_executor(), workers.get_executor(), settings_for(order, work)});
  const auto speaker = [&](ChannelPtr channel) {
    patience.cancel();
    if (agent) return (*agent)->serve(std::move(channel));
    return explain_trouble(std::move(channel), {.offer = {.name = node_name(), .paused = agent.error().message}});
  };
  // The token is spent on this credential, which never leaves our memory but to dial.
  const host::Uplink uplink{order.server, random_token() + random_token(), order.token};
  spawn(loop.get_executor(), serve(speaker, client, uplink, clear_and_leave));
  loop.run();
  return {};
}

}  // namespace paddock::cluster
