// The dashboard for a checkout's runs. It only reads their data: what it starts is `paddock run` or `paddock rerun`, in
// a process of its own, so it holds no lock and a plain run pays nothing for it.
#include <re2/re2.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include "app/api/call.hpp"
#include "app/exit.hpp"
#include "app/local/engine.hpp"
#include "base/net/server.hpp"
#include "base/net/url.hpp"
#include "base/system/process.hpp"
#include "db/browse.hpp"

namespace paddock::app {
namespace {

void add_option(Strings& arguments, std::string_view name, const Strings& values) {
  for (const auto& value : values) {
    if (!value.empty()) arguments.push_back(fmt::format("{}={}", name, value));
  }
}

class LocalKeeper final : public api::Keeper {
 public:
  LocalKeeper(const LocalOptions& options, db::Database& database, const Checkout& checkout)
      : options_(options), database_(database), name_(checkout.root().filename()) {
    RE2::GlobalReplace(&name_, R"([^\w.-]+)", "-");
    name_ = "local/" + (name_.empty() ? "root" : name_);
  }

  std::vector<db::Repository> repositories() override { return {{LocalOrigin::repository, name_}}; }

  Task<bot::Rights> rights(bot::Person /*person*/, db::Repository /*repository*/) override {
    co_return bot::Rights{.is_private = false, .reads = true, .writes = true};
  }

  Buttons buttons(const bot::Person& /*person*/, const bot::Rights& /*rights*/, const db::Run& run) override {
    const bool is_last = run.state != db::Run::State::retired;
    return {.rerun = is_last && db::is_over(database_, run.id), .cancel = is_last && child_ != 0 && !is_cancelling_};
  }

  Task<Result<bot::Done>> carry_out(bot::Person person, db::Repository /*repository*/, db::Run run,
                                    bot::RunOrder order) override {
    const Buttons allowed = buttons(person, {}, run);
    if (order.cancels) {
      if (!allowed.cancel || !order.job_names.empty() || !order.targets.empty())
        co_return api::refusal(409, "From here, only the whole of a run that this dashboard started can be cancelled.");
      interrupt();
      co_return bot::Done{"Cancelled.", run.id};
    }
    if (!allowed.rerun) co_return api::refusal(409, "Only the last run can run again, once it has ended.");
    while (child_ != 0 && db::is_over(database_, run.id)) co_await sleep_for(20ms);  // It is tidying up.
    if (child_ != 0) co_return api::refusal(409, "It is running again already.");

    Strings arguments{"rerun"};
    add_option(arguments, "--exactly", order.job_names);
    if (order.full) arguments.emplace_back("--full");
    const db::Id before = db::newest_job(database_);
    CO_TRY(start(arguments, split(order.targets, " "), STDERR_FILENO));
    while (child_ != 0 && db::newest_job(database_) == before) co_await sleep_for(20ms);
    if (db::newest_job(database_) == before) co_return api::refusal(409, "Nothing started. The terminal says why.");
    co_return bot::Done{"Started.", db::newest_run(database_, LocalOrigin::repository).value().id};
  }

  std::string waits_for(db::Id /*job*/, const std::string& /*runs_on*/, bool /*fork*/) override {
    return "Waiting for a slot or a card";
  }

  Result<> start_run() {
    Strings arguments{"run", "--event=" + options_.event};
    add_option(arguments, "--input", options_.inputs);
    if (options_.json) arguments.emplace_back("--json");
    is_first_run_ = true;
    return start(arguments, options_.workflow_files, STDOUT_FILENO);
  }

  // Never returns. An interruption goes to the run if there is one, as it would without the dashboard.
  Task<Result<>> attend(asio::signal_set& signals, std::string address) {
    for (bool is_leaving = false;;) {
      const int signal = co_await signals.async_wait(asio::use_awaitable);
      is_leaving = is_leaving || signal != SIGCHLD;
      if (signal != SIGCHLD && child_ != 0) interrupt();
      if (int status = 0; child_ != 0 && ::waitpid(child_, &status, WNOHANG) == child_) {
        child_ = 0;
        const int code = WIFEXITED(status) ? WEXITSTATUS(status) : finding;
        if (std::exchange(is_first_run_, false) && code == bad_usage) leave(code);
        if (code != bad_usage) result_ = code;
        if (!is_leaving) fmt::print(stderr, "\nThe dashboard is still at {}. Interrupt to end it.\n", address);
      }
      if (is_leaving && child_ == 0) leave(result_);
    }
  }

 private:
  Result<> start(Strings arguments, const Strings& words, int output) {
    arguments.insert(arguments.begin(), "/proc/self/exe");
    add_option(arguments, "--data", {options_.data});
    add_option(arguments, "--runner", {options_.runner_file});
    add_option(arguments, "--git-url", {options_.git_url});
    add_option(arguments, "--secret", options_.secrets);
    add_option(arguments, "--var", options_.variables);
    if (!words.empty()) arguments.emplace_back("--");
    arguments.insert(arguments.end(), words.begin(), words.end());
    TRY_SET(child_, start_process({arguments, current_environment(), fs::current_path(), {output, STDERR_FILENO}}));
    is_cancelling_ = false;
    return {};
  }

  void interrupt() {
    is_cancelling_ = true;
    ::kill(child_, SIGINT);
  }

  const LocalOptions& options_;
  db::Database& database_;
  std::string name_;
  pid_t child_ = 0;
  bool is_first_run_ = false;
  bool is_cancelling_ = false;
  int result_ = success;
};

Result<net::ServerOptions> read_address(const std::string& address) {
  const std::string full = api::parse_number(address) ? "127.0.0.1:" + address
                           : address.empty()          ? "127.0.0.1:0"
                                                      : address;
  const auto url = net::parse_url("http://" + full);
  if (!url || url->authority() != ascii_lower(full) || api::parse_number(url->port).value_or(1 << 16) >= 1 << 16)
    return fail("{} is not an address such as 127.0.0.1:8000, or a port; put workflow files before --serve",
                quote(address));
  if (!url->is_loopback())
    return fail("this dashboard has no sign-in, so it listens only on loopback; reach it from elsewhere with `ssh -L`");
  return net::ServerOptions{.host = url->host, .port = url->port, .max_body_bytes = 1 << 20, .is_private = true};
}

// Another site can have its own name resolve to 127.0.0.1, but the browser still sends that name.
Task<net::Response> answer(api::Site& site, net::Request request) {
  const auto host = net::parse_url("http://" + request.headers.get("host"));
  if (!host || !host->is_loopback()) co_return net::text_response(403, "This dashboard answers only to localhost.");
  co_return co_await site.answer(std::move(request));
}

Result<> try_to_serve(const LocalOptions& options, const std::string& address, bool starts_run) {
  TRY_SET(const auto http, read_address(address));
  const Checkout checkout = Checkout::find();
  const fs::path data = local_data(options, checkout);
  TRY(make_private_folder(data));
  TRY_SET(const auto database, db::Database::open(data / db::file_name, db::Database::Survives::crash));
  const db::Logs logs{data};
  db::Stashes stashes{*database, data};
  LocalKeeper keeper{options, *database, checkout};
  api::Site site{*database, logs, stashes, keeper};

  asio::io_context loop{1};
  asio::signal_set signals{loop, SIGINT, SIGTERM, SIGCHLD};
  signals.add(SIGHUP);
  TRY_SET(const std::string url, net::start_server(loop.get_executor(), http, std::bind_front(answer, std::ref(site))));
  fmt::print(stderr, "The dashboard is listening on {}/\n", url);
  if (starts_run) TRY(keeper.start_run());
  return run_to_end(loop, keeper.attend(signals, url + "/"));
}

}  // namespace

int serve_locally(const LocalOptions& options, const std::string& address, bool starts_run) {
  return complain(try_to_serve(options, address, starts_run).error());
}

}  // namespace paddock::app
