#include "app/local/engine.hpp"

#include <spdlog/spdlog.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/thread_pool.hpp>

#include "app/exit.hpp"
#include "app/operator/upkeep.hpp"
#include "app/settings/reader.hpp"
#include "app/settings/runner_file.hpp"
#include "base/net/url.hpp"
#include "runners/dispatch/fleet/fleet.hpp"
#include "runners/host/agent.hpp"

namespace paddock::app {
namespace {

Result<host::Settings> host_settings(const fs::path& runner_file, const fs::path& data) {
  TRY_SET(SourceFile source,
          runner_file.empty() ? SourceFile{"runner.yml", "sandbox: none"} : read_source(runner_file));
  TRY_SET(RunnerSettings settings, parse_runner_file(std::move(source), RunnerUse::local_run));
  settings.host.work = data / "work";
  settings.host.private_folders.push_back(data);
  return settings.host;
}

// A rerun keeps the run's own, unless it is given others.
Result<Invocation> choose_setting(const LocalOptions& options, db::Database& database,
                                  const std::optional<db::Run>& continued) {
  Invocation setting{.git_url = "https://github.com"};
  if (continued) db::run_document(database, continued->id, Invocation::document).get_to(setting);
  if (!options.runner_file.empty()) setting.runner_file = fs::absolute(options.runner_file);
  if (!options.git_url.empty()) setting.git_url = options.git_url.substr(0, options.git_url.find_last_not_of('/') + 1);
  TRY_SET(const net::Url url, net::parse_url(setting.git_url));
  if (!url.tls && !url.is_loopback())
    return fail("--git-url must be https, since tokens go to it and code comes from it");
  return setting;
}

// What a process that was killed left unfinished.
void end_leftovers(db::Database& database, dispatch::Runs& runs, const std::optional<db::Run>& last) {
  if (!last || db::is_over(database, last->id)) return;
  runs.cancel_all(*last, "The process that ran it ended.", true);
  for (const auto& job : db::jobs_on_runners(database)) runs.take_back(job.id, {});
}

Task<> cancel_on_signal(LocalEngine& engine, db::Run run) {
  asio::signal_set signals{co_await asio::this_coro::executor, SIGINT, SIGTERM};
  co_await signals.async_wait(asio::use_awaitable);
  engine.report.note("Cancelling. Interrupt again to stop at once.");
  engine.runs.cancel_all(run, "Interrupted.", false);
  co_await signals.async_wait(asio::use_awaitable);
  engine.report.show_progress({});
  leave(finding);
}

Task<> work(host::Agent& agent, ChannelPtr channel) {
  leave(complain(co_await agent.serve(std::move(channel)), finding));
}

Task<Result<>> see_through(LocalEngine& engine, Begin begin, dispatch::Fleet& fleet, host::Agent& agent) {
  const Executor loop = co_await asio::this_coro::executor;
  CO_TRY_SET(const db::Id run, co_await begin(engine));
  Signal root_ended{loop};
  engine.runs.observe([&](const db::Job& job) {
    engine.report.job_changed(job);
    if (job.parent == 0 || !job.latest) root_ended.notify();
  });
  const auto [server_end, runner_end] = make_channel_pair(loop);
  spawn(loop, cancel_on_signal(engine, db::find_run(engine.database, run).value()));
  spawn(loop, fleet.serve(server_end, ""));
  spawn(loop, work(agent, runner_end));
  if (engine.report.is_live()) {
    spawn_repeating(loop, 200ms, [&engine, run] {
      return as_task([&engine, run] { engine.report.show_progress(db::latest_jobs(engine.database, run)); });
    });
  }
  while (!db::is_over(engine.database, run)) co_await root_ended.wait();
  co_await agent.idle();
  leave(engine.report.finish(engine.database, db::latest_jobs(engine.database, run)));
}

}  // namespace

fs::path local_data(const LocalOptions& options, const Checkout& checkout) {
  // A folder of its own, so that a server's data could never be mistaken for it.
  return fs::weakly_canonical(fs::absolute(options.data.empty() ? checkout.default_data() : options.data / "local"));
}

Result<> run_engine(const LocalOptions& options, Begin begin, bool continues_last_run) {
  if (spdlog::get_level() == spdlog::level::info) spdlog::set_level(spdlog::level::warn);
  const Checkout checkout = Checkout::find();
  const fs::path data = local_data(options, checkout);
  TRY_SET(Json secrets, parse_assignments(options.secrets, "--secret"));
  TRY_SET(Json variables, parse_assignments(options.variables, "--var"));
  TRY_SET(const File claim, claim_folder(data));
  TRY_SET(const auto database, db::Database::open(data / db::file_name, db::Database::Survives::crash));
  const auto last = db::newest_run(*database, LocalOrigin::repository);
  TRY_SET(const Invocation setting, choose_setting(options, *database, continues_last_run ? last : std::nullopt));
  TRY_SET(const host::Settings settings, host_settings(setting.runner_file, data));

  asio::io_context context{1};
  asio::thread_pool pool{2};
  const Executor loop = context.get_executor();
  const Executor workers = pool.get_executor();
  const db::Logs logs{data};
  db::Stashes stashes{*database, data};
  stashes.sweep();
  tidy_local_data(*database, data, !continues_last_run);
  actions::MirrorStore store{loop, workers, data, setting.git_url, {}};
  LocalOrigin origin{store, checkout, std::move(secrets), std::move(variables)};
  dispatch::Runs runs{*database, origin, nullptr};
  end_leftovers(*database, runs, last);
  Report report{options, logs};
  dispatch::JobCalls calls{loop, workers, *database, stashes, runs, origin, ""};
  dispatch::Fleet fleet{loop, *database, logs,
                        runs, calls,     {.local = true, .on_log = std::bind_front(&Report::log, &report)}};
  TRY_SET(const auto agent, host::Agent::create({loop, workers, settings}));
  LocalEngine engine{options, checkout, data, setting, *database, origin, runs, workers, report};
  leave(complain(run_to_end(context, see_through(engine, begin, fleet, *agent)).error()));
}

}  // namespace paddock::app
