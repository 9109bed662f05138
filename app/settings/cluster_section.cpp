#include "app/settings/cluster_section.hpp"

#include <re2/re2.h>

namespace paddock::app {
namespace {

using cluster::ClusterSettings;
using yaml::child;
using yaml::Node;

constexpr std::array card_kinds{"gpu", "xpu", "npu"};

std::optional<std::string> read_word(SettingsReader& reader, const Node* node, const RE2& pattern,
                                     std::string_view example) {
  auto text = reader.string(node);
  if (text && !RE2::FullMatch(*text, pattern))
    reader.error(*node, quote(*text) + " will not do here", fmt::format("write it like {}", example));
  return text;
}

// The values of a mapping by kind of card, each of which must be among `kinds`.
std::map<std::string, const Node*> by_kind(SettingsReader& reader, const Node* node, const protocol::Offer& offer) {
  std::map<std::string, const Node*> values;
  const Node* mapping = reader.mapping(node, {"gpu", "xpu", "npu"});
  for (const char* kind : card_kinds) {
    const Node* value = child(mapping, kind);
    if (value == nullptr) continue;
    if (!offer.kinds.contains(kind))
      reader.error(*value, fmt::format("{} is not among cluster.kinds", kind), "add it there, or remove this");
    values[kind] = value;
  }
  return values;
}

void read_kinds(SettingsReader& reader, const Node* keys, protocol::Offer& offer) {
  for (const Node* item : reader.list(child(keys, "kinds"))) {
    if (const auto kind = reader.choice(item, {"cpu", "gpu", "xpu", "npu"})) offer.kinds[*kind] = 0;
  }
  if (reader.boolean(child(keys, "cpu-jobs")).value_or(true)) offer.kinds["cpu"] = 0;
  if (offer.kinds.empty()) reader.error(*keys, "this cluster would take no job", "add kinds: [gpu]");
  for (const auto& [kind, count] : by_kind(reader, child(keys, "cards-per-node"), offer))
    offer.kinds[kind] = static_cast<int>(reader.integer(count, 1, 1024).value_or(0));
}

void read_slurm(SettingsReader& reader, const Node* keys, ClusterSettings& settings) {
  settings.program = fs::read_symlink("/proc/self/exe");
  for (const char* kind : card_kinds) settings.resources[kind] = kind;
  for (const char* key : {"partition", "account", "qos"}) {
    if (const auto value = read_word(reader, child(keys, key), R"(\S+)", fmt::format("{}: ci", key)))
      settings.options.push_back(fmt::format("--{}={}", key, *value));
  }
  // Paddock sets the first few. With the others, it would lose sight of the job, or the job would run twice or never.
  const RE2 reserved{
      "--(comment|job-name|gres|gpus[\\w-]*|time|nodes|ntasks|requeue|array|wrap|wait|clusters?|test-only|uid)(=.*)?"};
  for (const Node* item : reader.list(child(keys, "options"))) {
    const auto option = read_word(reader, item, R"(--[a-z][\w-]*(=.*)?)", "--mem=32G");
    if (option && RE2::FullMatch(*option, reserved))
      reader.error(*item, "this option is Paddock's to decide", "remove it; see `gres` and `time-limit-minutes`");
    if (option) settings.options.push_back(*option);
  }
}

bool is_absent_or(const Json& value, Json::value_t type) { return value.is_null() || value.type() == type; }

Json read_pod_template(SettingsReader& reader, const Node* node) {
  using enum Json::value_t;
  if (reader.mapping(node, {"metadata", "spec"}) == nullptr || node->keys.empty()) return Json::object();
  Json pod = node->to_json();
  const Json& containers = json_at(pod, {"spec", "containers"});
  const Json first = containers.is_array() && !containers.empty() ? containers.front() : Json{};
  const auto are_mappings = [](const Json& parent, const char* key, const char* inner) {
    return is_absent_or(json_at(parent, {key}), object) && is_absent_or(json_at(parent, {key, inner}), object);
  };
  if (!are_mappings(pod, "metadata", "labels") || !is_absent_or(json_at(pod, {"spec"}), object) ||
      !is_absent_or(containers, array) || !is_absent_or(first, object) ||
      !is_absent_or(json_at(first, {"env"}), array) || !are_mappings(first, "resources", "limits")) {
    reader.error(*node, "this is not a pod template", "write it like {spec: {containers: [{resources: {...}}]}}");
    return Json::object();
  }
  if (containers.size() > 1)
    reader.error(*node, "a second container would keep the pod alive after its job",
                 "make it a sidecar: put it in initContainers, with restartPolicy: Always");
  if (first.contains("command") || first.contains("args"))
    reader.error(*node, "Paddock sets the container's command", "remove it; cluster.program says where paddock is");
  return pod;
}

void read_kubernetes(SettingsReader& reader, const Node* keys, ClusterSettings& settings) {
  settings.program = "paddock";
  settings.resources = {{"gpu", "nvidia.com/gpu"}, {"xpu", "kunlunxin.com/xpu"}, {"npu", "huawei.com/Ascend910"}};
  if (const auto space =
          read_word(reader, child(keys, "namespace"), "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", "namespace: ci-jobs"))
    settings.options.push_back("--namespace=" + *space);
  if (const auto context = reader.string(child(keys, "context"))) settings.options.push_back("--context=" + *context);
  if (const fs::path file = reader.readable_path(child(keys, "kubeconfig")); !file.empty())
    settings.options.push_back("--kubeconfig=" + file.string());
  settings.pod_template = read_pod_template(reader, child(keys, "pod-template"));
  Json& container = settings.pod_template["spec"]["containers"][0];
  if (const auto image = read_word(reader, child(keys, "image"), R"(\S+)", "image: registry.example.org/ci:1"))
    container["image"] = *image;
  // A name that no public registry answers to.
  if (!container.contains("image")) container["image"] = "localhost/paddock:" PADDOCK_VERSION;
  if (!container.contains("name")) container["name"] = "paddock";
}

}  // namespace

std::optional<ClusterSettings> read_cluster(SettingsReader& reader, const Node* root, protocol::Offer& offer) {
  const Node* keys = reader.mapping(
      child(root, "cluster"), {"engine", "kinds", "cpu-jobs", "cards-per-node", "poll-seconds", "program", "work",
                               "time-limit-minutes", "partition", "account", "qos", "gres", "options", "namespace",
                               "context", "kubeconfig", "image", "resources", "pod-template"});
  if (keys == nullptr) return std::nullopt;
  const auto engine = reader.choice(reader.required(keys, "engine", "engine: slurm"), {"slurm", "kubernetes"});
  if (!engine) return std::nullopt;
  const bool is_slurm = engine == "slurm";
  offer.engine = is_slurm ? "Slurm" : "Kubernetes";
  for (const std::string& key :
       is_slurm ? Strings{"namespace", "context", "kubeconfig", "image", "resources", "pod-template"}
                : Strings{"partition", "account", "qos", "gres", "options"}) {
    if (const Node* foreign = child(keys, key))
      reader.error(*foreign, fmt::format("{} has no use for {}", offer.engine, key), "remove it");
  }
  for (const char* key : {"devices", "health", "containers"}) {
    if (const Node* own = child(root, key); own != nullptr && !own->items.empty())
      reader.error(*own, fmt::format("a cluster's runner runs no job itself, so it has no {}", key), "remove this");
  }

  ClusterSettings settings;
  read_kinds(reader, keys, offer);
  is_slurm ? read_slurm(reader, keys, settings) : read_kubernetes(reader, keys, settings);
  for (const auto& [kind, name] : by_kind(reader, child(keys, is_slurm ? "gres" : "resources"), offer)) {
    settings.resources[kind] = (is_slurm ? read_word(reader, name, R"([\w.-]+(:[\w.-]*[A-Za-z][\w.-]*)?)", "gpu:a100")
                                         : read_word(reader, name, R"([\w.-]+/[\w.-]+)", "nvidia.com/gpu"))
                                   .value_or("");
  }
  settings.poll = reader.seconds(child(keys, "poll-seconds"), settings.poll);
  settings.program =
      read_word(reader, child(keys, "program"), "/.+|[^/]+", "program: /shared/bin/paddock").value_or(settings.program);
  settings.work = read_word(reader, child(keys, "work"), "/.*", "work: /scratch").value_or("");
  settings.time_limit_minutes =
      static_cast<int>(reader.integer(child(keys, "time-limit-minutes"), 1, 525'600).value_or(0));
  return settings;
}

}  // namespace paddock::app
