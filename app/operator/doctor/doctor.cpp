#include <boost/asio/io_context.hpp>

#include "app/exit.hpp"
#include "app/operator/commands.hpp"
#include "app/operator/doctor/checks.hpp"
#include "app/settings/reader.hpp"
#include "bot/policy.hpp"
#include "db/copies.hpp"
#include "db/vault.hpp"

namespace paddock::app {
namespace {

constexpr Duration tolerable_drift = 30s;
constexpr std::uintmax_t least_free_bytes = 1 << 30;

void check_database(const ServerSettings& settings, Findings& findings) {
  const fs::path file = settings.data / db::file_name;
  if (std::error_code hidden; !fs::exists(file, hidden) && !hidden)
    return findings.unchecked("database", "There is none yet in " + settings.data.string(), "Start the server.");
  const auto secret = db::sample_secret(file);
  if (!secret) {
    return findings.fault("database", secret.error().message,
                          "Run the release that wrote it, as the service's user. If it is damaged, `paddock restore`.");
  }
  if (*secret && !db::Vault{settings.secrets_key_file}.open(**secret)) {
    return findings.fault("database", settings.secrets_key_file.string() + " does not open the stored secrets.",
                          "Put their key back, or set each again with `paddock secret set`.");
  }
  findings.pass("database",
                *secret ? "This release can use it, and the key opens its secrets." : "This release can use it.");
}

Task<> check_server(net::Client& client, const ServerSettings& settings, Findings& findings) {
  if (settings.public_url.empty()) {
    co_return findings.fault("server", "The file has no public-url, so checks have no links and nobody can sign in.",
                             "Add `public-url: https://ci.example.org`.");
  }
  const net::Request request{.url = settings.public_url + "/healthz"};
  const auto response = co_await client.send(request);
  const Json health = response ? parse_json(response->body).value_or(Json{}) : Json{};
  if (!json_at(health, {"outbox"}).is_number()) {
    const std::string why = response ? fmt::format("status {}", response->status) : response.error().message;
    co_return findings.fault(
        "server", fmt::format("No Paddock answers at {}: {}", settings.public_url, why),
        fmt::format("Start the server, and have that address lead to {}:{}.", settings.http.host, settings.http.port));
  }
  findings.pass("server",
                fmt::format("{} answers. Runners connected: {}.", settings.public_url, number_at(health, {"runners"})));
}

// Any answer bears GitHub's time, even a refusal.
Task<> check_clock(net::Client& client, const std::string& api_url, Findings& findings) {
  const net::Request request{.url = api_url + "/app"};
  const auto response = co_await client.send(request);
  const Time theirs = response ? parse_http_time(response->headers.get("date")) : Time{};
  if (theirs == Time{}) {
    co_return findings.unchecked("clock", response ? "GitHub's answer bears no time." : response.error().message,
                                 "Check github.api-url, HTTPS_PROXY and the firewall.");
  }
  const Duration drift = std::chrono::round<std::chrono::seconds>(now() - theirs);
  if (std::chrono::abs(drift) <= tolerable_drift) co_return findings.pass("clock", "It agrees with GitHub's.");
  findings.fault("clock",
                 fmt::format("It is {} {} GitHub's.", format_duration(std::chrono::abs(drift)),
                             drift > 0ms ? "ahead of" : "behind"),
                 "Turn time synchronisation on: `sudo timedatectl set-ntp true`.");
}

// Each gives whether its file is valid.
Task<bool> examine_server(const DoctorOptions& options, Findings& findings) {
  const auto settings = read_server_file(options.config);
  if (!settings) {
    findings.fault("settings", settings.error().message,
                   "Correct the file. Nothing else about the server was checked.");
    co_return false;
  }
  findings.pass("settings", options.config.string() + " is valid.");
  check_modes(options.config, findings);
  check_folder("data", settings->data, least_free_bytes, findings);
  check_database(*settings, findings);

  const Executor loop = co_await asio::this_coro::executor;
  net::Client client{loop, settings->app.ca_file};
  const auto scratch = db::Database::open(":memory:", db::Database::Survives::crash).value();
  actions::Api api{loop, client, *scratch, settings->app};
  co_await check_server(client, *settings, findings);
  co_await check_clock(client, settings->app.api_url, findings);
  const auto installations = co_await check_app(api, *settings, findings);
  Strings served;
  for (const auto& name : options.repositories) {
    if (bot::is_served(settings->bot.owners, name)) {
      served.push_back(name);
    } else {
      findings.fault("repository", quote(name) + " is not served.",
                     "Write OWNER/NAME, with an owner in github.owners.");
    }
  }
  if (!installations || installations->empty()) {
    findings.unchecked("repository", "None can be read without an installation that works.", try_again);
  } else if (!served.empty() || options.repositories.empty()) {
    co_await check_repositories(api, *installations, served, findings);
  }
  co_return true;
}

Task<bool> examine_runner(fs::path file, Findings& findings) {
  const auto source = read_source(file);
  const auto settings = source ? parse_runner_file(*source, RunnerUse::daemon) : std::unexpected(source.error());
  if (!settings) {
    findings.fault("settings", settings.error().message,
                   "Correct the file. Nothing else about the runner was checked.");
    co_return false;
  }
  findings.pass("settings", file.string() + " is valid.");
  check_modes(file, findings);
  co_await check_runner(*settings, findings);
  co_return true;
}

// A client's loop must not run on once it is gone, so each examination has its own.
bool run_alone(Task<bool> examination) {
  asio::io_context loop{1};
  return run_to_end(loop, std::move(examination));
}

}  // namespace

int run_doctor(const DoctorOptions& options) {
  if (options.config.empty() && options.runner_file.empty())
    return complain({"name a server file with --config, a runner file with --runner, or both"});
  Findings findings{options.json};
  const bool server_is_valid = options.config.empty() || run_alone(examine_server(options, findings));
  const bool runner_is_valid = options.runner_file.empty() || run_alone(examine_runner(options.runner_file, findings));
  const bool is_well = findings.finish();
  if (!server_is_valid || !runner_is_valid) return bad_usage;
  return is_well ? success : finding;
}

}  // namespace paddock::app
