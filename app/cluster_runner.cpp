#include "app/cluster_runner.hpp"

#include <spdlog/spdlog.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include "app/exit.hpp"
#include "base/crypto.hpp"
#include "runners/host/cluster/broker.hpp"
#include "runners/host/uplink.hpp"

namespace paddock::app {
namespace {

constexpr int usual_slots = 100;
constexpr std::size_t max_certificate_bytes = 100'000;  // They travel in a variable, which Linux holds to 128 KiB.

Task<> work_until_refused(cluster::Broker& broker, net::Client& client, host::Uplink uplink) {
  leave(complain(
      co_await host::keep_serving(std::bind_front(&cluster::Broker::serve, &broker), client, std::move(uplink))));
}

protocol::Offer complete(protocol::Offer offer) {
  if (offer.slots == 0) offer.slots = usual_slots;
  for (const auto& [kind, cards] : offer.kinds) {
    if (std::ranges::count(offer.labels, kind) == 0) offer.labels.push_back(kind);
  }
  return offer;
}

}  // namespace

Result<> run_cluster_runner(const RunnerSettings& settings) {
  const cluster::ClusterSettings& section = settings.cluster.value();
  const protocol::Offer offer = complete(settings.host.offer);
  TRY_SET(const File claim, claim_folder(settings.host.work));
  TRY_SET(const std::string credential, host::own_credential(settings.host.work));
  cluster::Order order = cluster::order_for(settings.host);
  order.server = settings.server;
  order.work = section.work;
  if (!settings.ca_file.empty()) {
    TRY_SET(order.certificates, read_file(settings.ca_file, max_certificate_bytes));
  }
  // Marks this runner's jobs in the engine, and no other's of the same name or user.
  const std::string owner = hex(sha256("owner " + credential)).substr(0, 16);
  auto engine = offer.engine == "Slurm" ? make_slurm(section, owner) : make_kubernetes(section, owner);
  spdlog::info("{} hands up to {} jobs to {} as owner {}, with the labels {}", offer.name, offer.slots, offer.engine,
               owner, join(offer.labels, ", "));

  asio::io_context loop{1};
  net::Client client{loop.get_executor(), settings.ca_file};
  cluster::Broker broker{loop.get_executor(), offer, std::move(engine), std::move(order), section.poll};
  // Its jobs go on without it, so there is nothing to wait for.
  asio::signal_set signals{loop, SIGINT, SIGTERM};
  signals.async_wait([](auto, int) { leave(success); });
  spawn(loop.get_executor(), work_until_refused(broker, client, {settings.server, credential, settings.token}));
  loop.run();
  return {};
}

int run_one_job_runner() {
  const auto code_of = [](const Result<>& ended) { return ended ? success : complain(ended.error()); };
  return code_of(cluster::run_one_job([&](const Result<>& ended) { leave(code_of(ended)); }));
}

}  // namespace paddock::app
