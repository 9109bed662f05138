#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/thread_pool.hpp>

#include "app/cluster_runner.hpp"
#include "app/commands.hpp"
#include "app/exit.hpp"
#include "app/settings/reader.hpp"
#include "app/settings/runner_file.hpp"
#include "base/system/code_pages.hpp"
#include "base/system/memory.hpp"
#include "runners/host/uplink.hpp"

namespace paddock::app {
namespace {

Task<> work_until_refused(host::Agent& agent, net::Client& client, host::Uplink uplink) {
  leave(complain(co_await host::keep_serving(std::bind_front(&host::Agent::serve, &agent), client, std::move(uplink))));
}

Task<> notify_when_idle(host::Agent& agent, Signal& done) {
  co_await agent.idle();
  done.notify();
}

// The first signal drains. After the second, each worker ends its job once we are gone.
Task<> stop_on_signal(host::Agent& agent) {
  asio::signal_set signals{co_await asio::this_coro::executor, SIGINT, SIGTERM};
  co_await signals.async_wait(asio::use_awaitable);
  agent.drain();
  Signal done{signals.get_executor()};
  spawn(signals.get_executor(), notify_when_idle(agent, done));
  signals.async_wait([&](auto, int) { done.notify(); });
  co_await done.wait();
  co_await agent.say_goodbye();
  leave(success);
}

Result<> start(const fs::path& config) {
  TRY_SET(SourceFile source, read_source(config));
  TRY_SET(const RunnerSettings settings, parse_runner_file(std::move(source), RunnerUse::daemon));
  use_log_format(settings.log_format);
  if (settings.cluster) return run_cluster_runner(settings);
  asio::io_context loop{1};
  asio::thread_pool workers{2};
  net::Client client{loop.get_executor(), settings.ca_file};
  TRY_SET(const auto agent, host::Agent::create({loop.get_executor(), workers.get_executor(), settings.host}));
  TRY_SET(const std::string credential, host::own_credential(settings.host.work));
  agent->watch();
  spawn(loop.get_executor(), stop_on_signal(*agent));
  spawn(loop.get_executor(), work_until_refused(*agent, client, {settings.server, credential, settings.token}));
  spawn_repeating(loop.get_executor(), 10s, [] { return as_task(give_back_memory); });
  give_back_code_pages();
  loop.run();
  return {};
}

}  // namespace

int run_runner(const fs::path& config) {
  const auto ended = start(config);
  return ended ? success : complain(ended.error());
}

}  // namespace paddock::app
