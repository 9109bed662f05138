#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/thread_pool.hpp>

#include "app/commands.hpp"
#include "app/exit.hpp"
#include "app/operator/upkeep.hpp"
#include "app/server/routes.hpp"
#include "app/settings/server_file.hpp"
#include "base/system/code_pages.hpp"
#include "base/system/memory.hpp"
#include "bot/bot.hpp"
#include "bot/builds/check_fields.hpp"
#include "bot/builds/github_origin.hpp"
#include "bot/report/reporter.hpp"

namespace paddock::app {
namespace {

// The usual soft limit of 1,024 is less than the connections that the server accepts.
void allow_many_files() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void run_server(const ServerSettings& settings, db::Database& database, net::Client& client, asio::io_context& state,
                const Executor& network, const Executor& workers) {
  const Executor loop = state.get_executor();
  actions::Api api{loop, client, database, settings.app};
  actions::Outbox outbox{api, database, settings.bot.wait};
  actions::MirrorStore store{loop, workers, settings.data, settings.app.git_url, settings.app.ca_file};
  actions::Mirrors mirrors{api, store};
  bot::GitHubOrigin origin{database, api, outbox, store, db::Vault{settings.secrets_key_file}};
  db::Queue inbox{database, loop, "inbox", settings.bot.wait};
  const db::Logs logs{settings.data};
  db::Stashes stashes{database, settings.data};
  dispatch::Checks checks{database, logs, stashes, settings.public_url, [&](const auto& check) {
                            bot::show_check(outbox, check);
                            db::outdate_reports_on(database, check.repository, check.sha);
                          }};
  dispatch::Runs runs{database, origin, &checks};
  runs.observe([&](const db::Job& job) { origin.revoke_tokens_if_over(job); });
  dispatch::JobCalls calls{loop, workers, database, stashes, runs, origin, settings.public_url};
  dispatch::Fleet fleet{loop, database, logs, runs, calls, {.lease = settings.lease}};
  dispatch::Waits waits{loop, database, runs, fleet.scheduler(), {settings.bot.wait, settings.unmatched_limit}};
  const auto explain_wait = [&](const db::Run& run, const db::Job& job) {
    const auto word = fleet.word_from_cluster(job.id);
    return word ? *word : waits.explain({job.runs_on, run.fork});
  };
  checks.explain_waits_with(explain_wait);
  bot::Context context{database, api, outbox, mirrors, runs, origin, inbox, workers, settings.bot};
  bot::Intake intake{context};
  bot::Reporter reporter{context, {logs, explain_wait}};
  Metrics metrics{database, runs, settings.data, settings.metrics_token};
  api::Server keeper{context, client, fleet, waits, settings.api, settings.public_url};
  api::Site site{database, logs, stashes, keeper, &keeper};
  Routes routes{context, intake, fleet, site, metrics, settings.runner_token};

  asio::signal_set signals{state, SIGINT, SIGTERM};
  signals.async_wait([](const auto&, int) { leave(success); });
  bot::start(context);
  spawn_repeating(loop, 1h, [&] {
    return as_task([&] {
      stashes.sweep();
      store.sweep();
    });
  });
  spawn_repeating(loop, settings.sweep_pause,
                  [&] { return keep_within(settings.retention, database, settings.data, workers); });
  spawn_repeating(loop, 2s, [] { return as_task(give_back_memory); });
  const auto address = net::start_server(network, settings.http, std::bind_front(&Routes::answer, &routes));
  if (!address) leave(complain(address.error()));  // The network's thread is already using what a return would destroy.
  spdlog::info("listening on {}", *address);
  give_back_code_pages();
  state.run();
}

Result<> start(const fs::path& config) {
  TRY_SET(const ServerSettings settings, read_server_file(config));
  use_log_format(settings.log_format);
  TRY_SET(const File claim, claim_folder(settings.data));
  TRY_SET(const auto database, db::Database::open(settings.data / db::file_name, db::Database::Survives::power_loss));
  allow_many_files();

  // Sockets have a loop of their own, so a wait for the disk delays none. One other loop owns all state, with no locks.
  asio::thread_pool network{1};
  asio::io_context state{1};
  asio::thread_pool workers{4};
  net::Client client{network.get_executor(), settings.app.ca_file};
  try {
    run_server(settings, *database, client, state, network.get_executor(), workers.get_executor());
  } catch (const std::exception& error) {
    leave(complain({error.what()}));  // Such as a full disk. The network's thread is already using the client.
  }
  return {};
}

}  // namespace

int serve(const fs::path& config) {
  const auto ended = start(config);
  return ended ? success : complain(ended.error());
}

}  // namespace paddock::app
