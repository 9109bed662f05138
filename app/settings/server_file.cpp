#include "app/settings/server_file.hpp"

#include <re2/re2.h>

#include "app/settings/reader.hpp"

namespace paddock::app {
namespace {

using yaml::child;
using yaml::Node;

void read_listen(SettingsReader& reader, const Node* node, net::ServerOptions& http) {
  const auto text = reader.string(node);
  if (!text) return;
  int port = 0;
  if (!RE2::FullMatch(*text, R"(\[?([\w.:-]+)\]?:(\d{1,5}))", &http.host, &port) || port > 65535) {
    reader.error(*node, quote(*text) + " is not a host and a port",
                 "write it like 127.0.0.1:8080, or 0.0.0.0:443 for every interface");
  }
  http.port = std::to_string(port);
}

void read_tls(SettingsReader& reader, const Node* node, net::ServerOptions& http) {
  const Node* tls = reader.mapping(node, {"cert-file", "key-file"});
  http.cert_file = reader.readable_path(reader.required(tls, "cert-file", "cert-file: cert.pem"));
  http.key_file = reader.readable_path(reader.required(tls, "key-file", "key-file: key.pem"));
}

void read_key(SettingsReader& reader, const Node* node, actions::App& app) {
  const std::string pem = reader.secret(node);
  if (pem.empty()) return;
  if (auto key = RsaKey::from_pem(pem)) {
    app.key = std::move(*key);
  } else {
    reader.error(*node, "cannot use this file: " + key.error().message,
                 "generate a private key on the App's settings page in GitHub");
  }
}

void read_owners(SettingsReader& reader, const Node* node, Strings& owners) {
  const auto items = reader.list(node);
  if (node != nullptr && items.empty())
    reader.error(*node, "no repository would be served", "name an account: owners: [acme]");
  for (const Node* item : items) {
    const auto owner = reader.string(item);
    if (!owner) continue;
    if (!RE2::FullMatch(*owner, R"([\w-]+)")) {
      reader.error(*item, quote(*owner) + " is not the name of an account",
                   "list users or organisations, not repositories: owners: [acme, other]");
    }
    owners.push_back(*owner);
  }
}

void read_operators(SettingsReader& reader, const Node* node, Strings& operators) {
  for (const Node* item : reader.list(node)) {
    const auto login = reader.string(item);
    if (!login) continue;
    if (!RE2::FullMatch(*login, R"([\w-]+)"))
      reader.error(*item, quote(*login) + " is not a login", "list people, with no @: operators: [alice, bob]");
    operators.push_back(*login);
  }
}

void read_client(SettingsReader& reader, const Node* github, actions::OAuthClient& client) {
  if (child(github, "client-id") == nullptr && child(github, "client-secret-file") == nullptr) return;
  client.id = reader.string(reader.required(github, "client-id", "client-id: Iv23liExample")).value_or("");
  client.secret = reader.secret(reader.required(github, "client-secret-file", "client-secret-file: client.secret"));
}

void read_github(SettingsReader& reader, const Node* node, ServerSettings& settings) {
  const Node* github = reader.mapping(node, {"api-url", "git-url", "app-id", "private-key-file", "webhook-secret-file",
                                             "owners", "ca-file", "client-id", "client-secret-file"});
  actions::App& app = settings.app;
  app.api_url = reader.private_url(child(github, "api-url"), "https://api.github.com");
  app.git_url = reader.private_url(child(github, "git-url"), "https://github.com");
  // One server's tokens must never go to another.
  if (const Node* api = child(github, "api-url");
      api != nullptr && !app.api_url.empty() && app.api_url != "https://api.github.com") {
    reader.required(github, "git-url", "git-url: https://github.example.org");
  }
  app.id = reader.integer(reader.required(github, "app-id", "app-id: 123"), 1, std::int64_t{1} << 53).value_or(0);
  app.ca_file = reader.readable_path(child(github, "ca-file"));
  read_key(reader, reader.required(github, "private-key-file", "private-key-file: app.pem"), app);
  settings.bot.webhook_secret =
      reader.secret(reader.required(github, "webhook-secret-file", "webhook-secret-file: webhook.secret"));
  read_owners(reader, reader.required(github, "owners", "owners: [acme]"), settings.bot.owners);
  read_client(reader, github, settings.api.oauth);
}

void read_timers(SettingsReader& reader, const Node* node, ServerSettings& settings) {
  const Node* timers = reader.mapping(node, {"poll-seconds", "recover-seconds", "wait-seconds", "no-runner-seconds",
                                             "request-seconds", "sweep-seconds", "access-seconds", "session-seconds"});
  const auto read = [&](std::string_view key, Duration& value) { value = reader.seconds(child(timers, key), value); };
  read("access-seconds", settings.api.memory_of_access);
  read("session-seconds", settings.api.session);
  read("poll-seconds", settings.bot.poll);
  read("recover-seconds", settings.bot.recover);
  read("wait-seconds", settings.bot.wait);
  read("no-runner-seconds", settings.unmatched_limit);
  read("request-seconds", settings.http.request_limit);
  read("sweep-seconds", settings.sweep_pause);
}

void read_retention(SettingsReader& reader, const Node* node, db::Retention& limits) {
  const Node* retention = reader.mapping(node, {"days", "max-gib"});
  if (const auto days = reader.integer(child(retention, "days"), 1, 36500)) limits.age = 24h * *days;
  if (const auto gib = reader.number(child(retention, "max-gib"), 0.001, 1e6))
    limits.bytes = static_cast<std::int64_t>(*gib * (1 << 30));
}

}  // namespace

Result<ServerSettings> read_server_file(const fs::path& file) {
  TRY_SET(SourceFile source, read_source(file));
  SettingsReader reader{std::move(source)};
  const Node* root =
      reader.mapping(reader.root(), {"listen", "tls", "public-url", "data", "secrets-key-file", "github", "runners",
                                     "timers", "retention", "metrics", "log-format", "operators"});
  ServerSettings settings;
  read_listen(reader, child(root, "listen"), settings.http);
  read_tls(reader, child(root, "tls"), settings.http);
  settings.public_url = reader.url(child(root, "public-url"));
  settings.data = reader.path(child(root, "data"), "data");
  settings.secrets_key_file = reader.path(child(root, "secrets-key-file"), "secrets.key");
  read_github(reader, reader.required(root, "github", "github: {app-id: 123, ...}"), settings);
  const Node* runners = reader.mapping(child(root, "runners"), {"token-file", "lease-seconds"});
  settings.runner_token = reader.token(reader.required(runners, "token-file", "token-file: runner.token"));
  settings.lease = reader.seconds(child(runners, "lease-seconds"), settings.lease);
  read_operators(reader, child(root, "operators"), settings.api.operators);
  read_timers(reader, child(root, "timers"), settings);
  read_retention(reader, child(root, "retention"), settings.retention);
  const Node* metrics = reader.mapping(child(root, "metrics"), {"token-file"});
  settings.metrics_token = reader.token(child(metrics, "token-file"));
  if (reader.choice(child(root, "log-format"), {"text", "json"}) == "json") settings.log_format = LogFormat::json;
  TRY(reader.verdict());
  return settings;
}

}  // namespace paddock::app
