#include "app/settings/runner_file.hpp"

#include <algorithm>
#include <boost/asio/ip/host_name.hpp>
#include <thread>

#include "app/settings/cluster_section.hpp"
#include "app/settings/containers.hpp"
#include "app/settings/reader.hpp"
#include "base/async/task.hpp"
#include "runners/host/uplink.hpp"

namespace paddock::app {
namespace {

using yaml::child;
using yaml::Node;

protocol::Cards read_devices(SettingsReader& reader, const Node* node) {
  protocol::Cards cards;
  if (node->kind == Node::Kind::string) {
    reader.error(*node, "devices must be auto or a list", "write it like devices: [{kind: gpu, index: 0}]");
    return cards;
  }
  for (const Node* item : reader.list(node)) {
    if (item->is_scalar()) {
      reader.error(*item, "a card needs a kind and an index", "write it like {kind: gpu, index: 0}");
      continue;
    }
    const Node* device = reader.mapping(item, {"kind", "index"});
    const auto kind = reader.choice(reader.required(device, "kind", "kind: gpu"), {"gpu", "xpu", "npu"});
    const auto index = reader.integer(reader.required(device, "index", "index: 0"), 0, 9999);
    if (!kind || !index) continue;
    const protocol::Card card{*kind, static_cast<int>(*index)};
    if (std::ranges::count(cards, card) > 0)
      reader.error(*item, "this card is listed twice", "remove one, or change its index");
    cards.push_back(card);
  }
  return cards;
}

void read_default_cards(SettingsReader& reader, const Node* node, host::Settings& host) {
  protocol::Offer& offer = host.offer;
  const Node* counts = reader.mapping(node, {"gpu", "xpu", "npu"});
  if (counts == nullptr) return;
  if (counts->keys.size() > 1) reader.error(*counts, "a job has cards of one kind", "keep one entry, such as {xpu: 2}");
  for (std::size_t i = 0; i < counts->keys.size(); ++i) {
    offer.default_cards[counts->keys[i].text] =
        static_cast<int>(reader.integer(&counts->items[i], 1, 1024).value_or(1));
    if (!host.finds_cards && std::ranges::count(offer.cards, counts->keys[i].text, &protocol::Card::kind) <
                                 offer.default_cards[counts->keys[i].text]) {
      reader.error(counts->keys[i], "this host has fewer cards of that kind", "list them under `devices`");
    }
  }
}

Strings read_labels(SettingsReader& reader, const Node* node, const host::Settings& host, bool is_cluster) {
  Strings labels{"self-hosted", "linux", ascii_lower(host::architecture), "cpu"};
  if (!is_cluster) labels.emplace_back("containers");
  for (const Node* item : reader.list(node)) {
    const std::string label = ascii_lower(reader.string(item).value_or(""));
    if (label.contains(',')) reader.error(*item, "a label cannot hold a comma", "write a list, as in [ssd, big]");
    if ((label == "gpu" || label == "xpu" || label == "npu") && !host.finds_cards &&
        std::ranges::count(host.offer.cards, label, &protocol::Card::kind) == 0) {
      reader.error(*item, "this label comes from a card, and the host has none of that kind",
                   "list its cards under `devices`");
    }
    labels.push_back(label);
  }
  std::ranges::sort(labels);
  labels.erase(std::ranges::unique(labels).begin(), labels.end());
  return labels;
}

void read_health(SettingsReader& reader, const Node* node, host::HealthSettings& health) {
  const Node* keys = reader.mapping(node, {"self-test", "interval-seconds", "probe-seconds", "self-test-seconds",
                                           "settle-seconds", "max-idle-memory-percent"});
  const auto read = [&](std::string_view key, Duration& value) { value = reader.seconds(child(keys, key), value); };
  read("interval-seconds", health.interval);
  read("probe-seconds", health.probe_limit);
  read("self-test-seconds", health.self_test_limit);
  read("settle-seconds", health.settle);
  health.max_idle_memory_percent = static_cast<int>(
      reader.integer(child(keys, "max-idle-memory-percent"), 0, 100).value_or(health.max_idle_memory_percent));
  const Node* tests = reader.mapping(child(keys, "self-test"), {"gpu", "xpu", "npu"});
  for (const char* kind : {"gpu", "xpu", "npu"}) {
    if (auto command = reader.string(child(tests, kind))) health.self_tests[kind] = std::move(*command);
  }
}

void read_folders(SettingsReader& reader, const Node* node, host::Settings& host) {
  for (const Node* item : reader.list(node)) {
    const Node* fields = item->is_scalar() ? nullptr : reader.mapping(item, {"path", "writable"});
    const Node* name = item->is_scalar() ? item : reader.required(fields, "path", "path: /var/cache/ccache");
    if (!reader.string(name)) continue;
    std::error_code missing;
    const bool is_on_nodes = !host.offer.engine.empty();
    const fs::path path =
        is_on_nodes ? fs::weakly_canonical(reader.path(name), missing) : fs::canonical(reader.path(name), missing);
    if (missing || (!is_on_nodes && !fs::is_directory(path))) {
      reader.error(*name, "there is no such folder", "make it first; relative paths start at this file's folder");
    } else if (path == "/" || is_within(path, fs::weakly_canonical(host.work)) ||
               std::ranges::count(host.private_folders, path) > 0) {
      reader.error(*name, "this would show jobs the runner's own files", "share a folder that holds nothing else");
    } else if (path == "/dev" || is_within(path, "/proc")) {
      reader.error(*name, "each sandbox has its own /dev and /proc", "remove this; a job gets its cards' nodes anyway");
    } else if (!host.offer.sandboxed && host.offer.takes_forks) {
      reader.error(*name, "with no sandbox, nothing could keep a fork's job from writing here",
                   "remove `folders`, or `forks: true`");
    }
    host.shared_folders.push_back({path, reader.boolean(child(fields, "writable")).value_or(false)});
  }
  // A folder is mounted before those within it, which it would otherwise cover.
  std::ranges::sort(host.shared_folders, {}, &host::SharedFolder::path);
}

void read_server(SettingsReader& reader, const Node* root, RunnerSettings& settings) {
  settings.server = reader.private_url(reader.required(root, "server", "server: https://ci.example.org"));
  settings.ca_file = reader.readable_path(child(root, "ca-file"));
  const Node* token = child(root, "token-file");
  const bool is_enrolled = fs::exists(settings.host.work / host::credential_file);
  if (is_enrolled && (token == nullptr || !fs::exists(reader.path(token)))) return;
  settings.token = reader.token(reader.required(root, "token-file", "token-file: runner.token"));
}

}  // namespace

Result<RunnerSettings> parse_runner_file(SourceFile source, RunnerUse use) {
  SettingsReader reader{std::move(source)};
  const Node* root =
      reader.mapping(reader.root(), {"server", "token-file", "ca-file", "name", "group", "labels", "work", "slots",
                                     "sandbox", "forks", "devices", "default-cards", "health", "folders",
                                     "silence-seconds", "min-free-gb", "log-format", "containers", "cluster"});
  RunnerSettings settings;
  host::Settings& host = settings.host;
  host.home = reader.folder();
  host.work = reader.path(child(root, "work"), "work");
  if (use == RunnerUse::daemon) read_server(reader, root, settings);
  host.private_folders = {fs::weakly_canonical(reader.folder())};
  if (const Node* token = child(root, "token-file")) {
    std::error_code missing;
    const fs::path file = fs::canonical(reader.path(token), missing);
    if (!missing) host.private_folders.push_back(file.parent_path());
  }
  host.offer.sandboxed = reader.choice(child(root, "sandbox"), {"bubblewrap", "none"}).value_or("bubblewrap") != "none";

  protocol::Offer& offer = host.offer;
  offer.name = reader.string(child(root, "name")).value_or(asio::ip::host_name());
  offer.group = reader.string(child(root, "group")).value_or("");
  settings.cluster = read_cluster(reader, root, offer);
  if (settings.cluster && use == RunnerUse::local_run)
    reader.error(*child(root, "cluster"), "a local run cannot use a cluster", "give it a runner file without one");
  const Node* devices = settings.cluster ? nullptr : child(root, "devices");
  host.finds_cards = devices == nullptr || (devices->is_scalar() && equals_ignoring_case(devices->text, "auto"));
  if (!host.finds_cards) offer.cards = read_devices(reader, devices);
  offer.labels = read_labels(reader, child(root, "labels"), host, settings.cluster.has_value());
  offer.slots = static_cast<int>(reader.integer(child(root, "slots"), 1, 1024).value_or(0));
  offer.takes_forks = reader.boolean(child(root, "forks")).value_or(false) || offer.sandboxed;
  read_default_cards(reader, child(root, "default-cards"), host);
  read_health(reader, child(root, "health"), host.health);
  read_folders(reader, child(root, "folders"), host);
  host.containers = read_containers(reader, child(root, "containers"));
  host.silence_limit = reader.seconds(child(root, "silence-seconds"), host.silence_limit);
  if (const auto least = reader.number(child(root, "min-free-gb"), 0, 1e6))
    host.min_free_bytes = static_cast<std::uintmax_t>(*least * (1 << 30));
  if (reader.choice(child(root, "log-format"), {"text", "json"}) == "json") settings.log_format = LogFormat::json;
  TRY(reader.verdict());
  return settings;
}

}  // namespace paddock::app
