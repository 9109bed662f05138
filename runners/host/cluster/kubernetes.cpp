#include "runners/host/cluster/engine.hpp"

namespace paddock::cluster {
namespace {

using State = EngineJob::State;

constexpr std::string_view owner_label = "paddock/owner";
constexpr std::string_view name_label = "paddock/submission";
constexpr Duration patience_for_pod = 5s;
constexpr Duration patience_for_secret = 2min;
constexpr int seconds_kept_after_end = 3600;  // In case we are not there to remove it.

std::string object_name(const std::string& submission) { return "paddock-" + submission; }

// Of a condition, a container's state or a pod's status.
std::string reason_in(const Json& status) {
  const std::string reason = text_at(status, {"reason"});
  const std::string message = text_at(status, {"message"});
  return reason.empty() || message.empty() ? reason + message : reason + ": " + message;
}

const Json* find_condition(const Json& object, std::string_view type, std::string_view status) {
  for (const Json& condition : json_at(object, {"status", "conditions"})) {
    if (text_at(condition, {"type"}) == type && text_at(condition, {"status"}) == status) return &condition;
  }
  return nullptr;
}

std::string trouble_of_containers(const Json& pod) {
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json& container : json_at(pod, {"status", list})) {
      const Json& end = json_at(container, {"state", "terminated"});
      if (const auto code = number_at(end, {"exitCode"}))
        return fmt::format("{}, with exit code {}", trim(reason_in(end)), code);
      if (const Json& wait = json_at(container, {"state", "waiting"}); wait.is_object()) return reason_in(wait);
    }
  }
  return {};
}

void read_pod(const Json& pod, EngineJob& job) {
  const std::string phase = text_at(pod, {"status", "phase"});
  const Json* disruption = find_condition(pod, "DisruptionTarget", "True");
  const Json* unscheduled = find_condition(pod, "PodScheduled", "False");
  // On a lost node, a pod that is being deleted stays so for good.
  const bool is_deleted = !text_at(pod, {"metadata", "deletionTimestamp"}).empty();
  job.state = is_deleted || phase == "Failed" || phase == "Succeeded" ? State::ended
              : phase == "Running"                                    ? State::running
                                                                      : State::waiting;
  job.words = fmt::format("Kubernetes job {} is {}", job.id, is_deleted ? "Terminating" : phase);
  if (const std::string node = text_at(pod, {"spec", "nodeName"}); !node.empty()) job.words += " on " + node;
  std::string why = reason_in(disruption != nullptr    ? *disruption
                              : unscheduled != nullptr ? *unscheduled
                                                       : json_at(pod, {"status"}));
  if (why.empty()) why = trouble_of_containers(pod);
  if (!why.empty()) job.words += ": " + why;
  // We were killed between making the Job and its Secret, whose token is known nowhere now.
  if (why.contains(fmt::format("secret \"{}\" not found", job.id)) &&
      now() - parse_iso_time(text_at(pod, {"metadata", "creationTimestamp"})) > patience_for_secret)
    job.state = State::ended;
}

class Kubernetes final : public Engine {
 public:
  Kubernetes(ClusterSettings settings, std::string owner) : settings_(std::move(settings)), owner_(std::move(owner)) {}

  // The Secret has its owner from the start, so Kubernetes removes it whatever becomes of us.
  Result<EngineJob> submit(const protocol::Submit& request, const std::string& order) const override {
    const std::string name = object_name(request.name);
    TRY_SET(const std::string uid, create(job_for(request)));
    const Json owner{{"apiVersion", "batch/v1"}, {"kind", "Job"}, {"name", name}, {"uid", uid}};
    const Json metadata{{"name", name}, {"labels", labels(request)}, {"ownerReferences", Json::array({owner})}};
    TRY(create({{"apiVersion", "v1"},
                {"kind", "Secret"},
                {"metadata", metadata},
                {"immutable", true},
                {"stringData", {{"order", order}}}}));
    return EngineJob{.name = request.name, .id = name};
  }

  Result<std::vector<EngineJob>> list() const override {
    TRY_SET(const Json found, get({"jobs,pods", fmt::format("--selector={}={}", owner_label, owner_)}));
    const auto name_of = [](const Json& item) { return text_at(item, {"metadata", "labels", name_label}); };
    std::map<std::string, const Json*> pods;
    for (const Json& item : json_at(found, {"items"})) {
      if (text_at(item, {"kind"}) == "Pod") pods[name_of(item)] = &item;
    }
    std::vector<EngineJob> jobs;
    std::optional<Json> events;
    for (const Json& item : json_at(found, {"items"})) {
      if (text_at(item, {"kind"}) != "Job") continue;
      EngineJob& job = jobs.emplace_back(name_of(item), text_at(item, {"metadata", "name"}));
      if (const auto pod = pods.find(job.name); pod != pods.end()) {
        read_pod(*pod->second, job);
      } else if (const Json* failure = find_condition(item, "Failed", "True")) {
        job.state = State::ended;
        job.words = fmt::format("Kubernetes job {} has lost its pod: {}", job.id, reason_in(*failure));
      } else if (find_condition(item, "Complete", "True") != nullptr) {
        job.state = State::ended;
        job.words = fmt::format("Kubernetes job {} is Complete", job.id);
      } else if (now() - parse_iso_time(text_at(item, {"metadata", "creationTimestamp"})) > patience_for_pod) {
        job.words = fmt::format("Kubernetes job {} has no pod{}", job.id, why_no_pod(item, events));
      }
    }
    return jobs;
  }

  Result<> remove(const std::vector<EngineJob>& jobs) const override {
    Strings command{"delete", "--ignore-not-found", "--wait=false"};
    for (const EngineJob& job : jobs)
      command.insert(command.end(), {"secret/" + object_name(job.name), "job/" + object_name(job.name)});
    TRY(kubectl(command));
    return {};
  }

 private:
  Result<std::string> kubectl(Strings arguments, std::string_view input = {}) const {
    arguments.insert(arguments.begin(), settings_.options.begin(), settings_.options.end());
    arguments.insert(arguments.begin(), "kubectl");
    return run_tool(arguments, input);
  }

  // Gives the new object's uid.
  Result<std::string> create(const Json& object) const {
    TRY_SET(const std::string made,
            kubectl({"create", "--filename=-", "--validate=strict", "--output=jsonpath={.metadata.uid}"},
                    dump_json(object)));
    if (trim(made).empty()) return fail("kubectl did not say what it created");
    return std::string{trim(made)};
  }

  Result<Json> get(Strings arguments) const {
    arguments.insert(arguments.begin(), {"get", "--output=json", "--chunk-size=0"});
    TRY_SET(const std::string text, kubectl(std::move(arguments)));
    TRY_SET(Json found, parse_json(text));
    if (!json_at(found, {"items"}).is_array()) return fail("kubectl gave no list");
    return found;
  }

  // Only an event tells of a quota or an admission rule. They are fetched once for all jobs.
  std::string why_no_pod(const Json& job, std::optional<Json>& events) const {
    if (const Json* suspension = find_condition(job, "Suspended", "True")) return ": " + reason_in(*suspension);
    if (!events)
      events = get({"events", "--field-selector=reason=FailedCreate,involvedObject.kind=Job"}).value_or(Json{});
    for (const Json& event : json_at(*events, {"items"})) {
      if (text_at(event, {"involvedObject", "uid"}) == text_at(job, {"metadata", "uid"}))
        return ": " + reason_in(event);
    }
    return " yet";
  }

  Json labels(const protocol::Submit& request) const { return {{owner_label, owner_}, {name_label, request.name}}; }

  Json job_for(const protocol::Submit& request) const {
    const std::string name = object_name(request.name);
    // Nothing in a job has any use for the cluster's API.
    Json pod{{"spec", {{"automountServiceAccountToken", false}, {"enableServiceLinks", false}}}};
    pod.merge_patch(settings_.pod_template);
    pod["metadata"]["labels"].merge_patch(labels(request));
    pod["spec"]["restartPolicy"] = "Never";
    pod["spec"]["activeDeadlineSeconds"] = time_limit_minutes(settings_, request) * 60;  // From its start on a node.
    Json& container = pod["spec"]["containers"][0];
    container["command"] = Json::array({settings_.program, "runner", "--one-job"});
    container.erase("args");
    container["terminationMessagePolicy"] = "FallbackToLogsOnError";
    container["env"].push_back(
        {{"name", order_variable}, {"valueFrom", {{"secretKeyRef", {{"name", name}, {"key", "order"}}}}}});
    container["env"].push_back(
        {{"name", "PADDOCK_NODE"}, {"valueFrom", {{"fieldRef", {{"fieldPath", "spec.nodeName"}}}}}});
    container["env"].push_back(
        {{"name", "PADDOCK_CORES"}, {"valueFrom", {{"resourceFieldRef", {{"resource", "limits.cpu"}}}}}});
    // Many images ask a vendor's runtime for every card, and only a device plugin's answer would override that.
    for (const auto& [kind, variable] :
         {std::pair{"gpu", "NVIDIA_VISIBLE_DEVICES"}, {"npu", "ASCEND_VISIBLE_DEVICES"}}) {
      if (request.kind != kind) container["env"].push_back({{"name", variable}, {"value", "void"}});
    }
    if (request.cards > 0)
      container["resources"]["limits"][settings_.resources.at(request.kind)] = std::to_string(request.cards);
    return {
        {"apiVersion", "batch/v1"},
        {"kind", "Job"},
        {"metadata", {{"name", name}, {"labels", labels(request)}, {"annotations", {{"paddock/job", request.job}}}}},
        {"spec", {{"backoffLimit", 0}, {"ttlSecondsAfterFinished", seconds_kept_after_end}, {"template", pod}}}};
  }

  ClusterSettings settings_;
  std::string owner_;
};

}  // namespace

std::unique_ptr<Engine> make_kubernetes(ClusterSettings settings, std::string owner) {
  return std::make_unique<Kubernetes>(std::move(settings), std::move(owner));
}

}  // namespace paddock::cluster
