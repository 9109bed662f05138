#include "workflows/plan/graph.hpp"

#include <algorithm>
#include <cmath>

#include "base/text/unicode.hpp"
#include "workflows/expression/coercion.hpp"
#include "workflows/expression/expression.hpp"
#include "workflows/expression/syntax.hpp"
#include "workflows/plan/matrix.hpp"
#include "workflows/plan/runs_on.hpp"

namespace paddock::workflows {
namespace {

using Edges = std::multimap<std::string_view, std::string_view>;

std::set<std::string> reachable(const Edges& edges, const std::set<std::string>& starts) {
  std::set<std::string> reached;
  std::vector<std::string_view> pending{starts.begin(), starts.end()};
  while (!pending.empty()) {
    const auto [first, last] = edges.equal_range(pending.back());
    pending.pop_back();
    for (auto edge = first; edge != last; ++edge) {
      if (reached.emplace(edge->second).second) pending.push_back(edge->second);
    }
  }
  return reached;
}

Status status_of_ancestors(const Workflow& workflow, const Job& job, const JobResults& results) {
  Edges needs;
  for (const auto& each : workflow.jobs) {
    for (const auto& need : each.needs) needs.emplace(each.id, need);
  }
  Status status;
  for (const auto& ancestor : reachable(needs, {job.id})) {
    const auto found = results.find(ancestor);
    if (found == results.end()) continue;
    status.success &= found->second.result == "success";
    status.failure |= found->second.result == "failure";
    status.cancelled |= found->second.result == "cancelled";
  }
  return status;
}

std::string cut_name(std::string_view name) {
  constexpr std::size_t max_characters = 100;
  if (first_characters(name, max_characters).size() == name.size()) return std::string{name};
  return fmt::format("{}...", first_characters(name, max_characters - 3));
}

Result<std::string> leg_name(const Job& job, const Strings& labels, const Scope& scope) {
  if (has_expression(job.name)) {
    TRY_SET(const auto own, interpolate(job.name, scope));
    if (!trim(own).empty()) return cut_name(trim(own));
  }
  return labelled_name(job.name.empty() || has_expression(job.name) ? job.id : job.name, labels);
}

Result<double> positive(const Json& value, std::string_view key) {
  constexpr double most = 1e6;  // As good as no limit, and safe to convert to any unit.
  const double number = value.is_boolean() ? 0 : to_number(value);
  if (number > 0) return std::min(number, most);
  return fail("{} must be a number above 0, but is {}", key, abbreviate(dump_json(value)));
}

// Empty counts as false, as when only some legs of a matrix have the key.
Result<bool> evaluate_flag(const Json& flag, std::string_view key, const Scope& scope) {
  TRY_SET(const auto value, interpolate_tree(flag, scope));
  const auto text = to_text(value);
  if (text.empty() || text == "false" || text == "true") return text == "true";
  return fail("{} must be true or false, but is {}", key, abbreviate(dump_json(value)));
}

Result<> evaluate_settings(const Job& job, const Scope& scope, Leg& leg) {
  TRY_SET(auto claim, evaluate_claim(job.concurrency, scope.contexts));
  if (claim) leg.claims.push_back(std::move(*claim));
  if (job.call) {
    TRY_SET(leg.with, interpolate_tree(job.call->with, scope));
    return {};
  }
  TRY_SET(const auto runs_on, interpolate_tree(job.runs_on, scope));
  TRY_SET(leg.runs_on, read_requirement(runs_on));
  // A cluster's runner lacks this label, and so leaves the job to a host.
  if (Strings& labels = leg.runs_on.labels; !job.containers.is_null() && std::ranges::count(labels, "containers") == 0)
    labels.insert(std::ranges::lower_bound(labels, "containers"), "containers");
  TRY_SET(leg.continue_on_error, evaluate_flag(job.continue_on_error, "continue-on-error", scope));
  TRY_SET(const auto timeout, interpolate_tree(job.timeout_minutes, scope));
  if (!to_text(timeout).empty()) {
    TRY_SET(leg.timeout_minutes, positive(timeout, "timeout-minutes"));
  }
  return {};
}

// What all legs of a job share.
Result<Leg> read_strategy(const Json& strategy) {
  if (!strategy.is_null() && !strategy.is_object())
    return fail("the strategy must be a mapping; read JSON text with fromJSON()");
  Leg leg;
  if (const Json& fail_fast = json_at(strategy, {"fail-fast"}); !fail_fast.is_null()) {
    if (!fail_fast.is_boolean())
      return fail("fail-fast must be true or false, but is {}", abbreviate(dump_json(fail_fast)));
    leg.fail_fast = fail_fast.get<bool>();
  }
  if (const Json& limit = json_at(strategy, {"max-parallel"}); !limit.is_null()) {
    TRY_SET(const double count, positive(limit, "max-parallel"));
    leg.max_parallel = static_cast<int>(std::ceil(count));
  }
  return leg;
}

Result<std::vector<Leg>> expand_job(const Job& job, Json& contexts) {
  const Scope scope{contexts};
  TRY_SET(const auto strategy, interpolate_tree(job.strategy, scope));
  TRY_SET(const auto shared, read_strategy(strategy));
  std::vector<Combination> combinations(1);
  if (strategy.contains("matrix")) {
    TRY_SET(combinations, expand_matrix(strategy["matrix"]));
  }
  const auto total = static_cast<int>(combinations.size());
  std::vector<Leg> legs;
  for (auto& combination : combinations) {
    Leg leg = shared;
    contexts["matrix"] = leg.matrix = std::move(combination.values);
    contexts["strategy"] = leg.strategy = {{"fail-fast", leg.fail_fast},
                                           {"job-index", legs.size()},
                                           {"job-total", total},
                                           {"max-parallel", leg.max_parallel > 0 ? leg.max_parallel : total}};
    TRY_SET(leg.name, leg_name(job, combination.labels, scope));
    TRY(evaluate_settings(job, scope, leg));
    legs.push_back(std::move(leg));
  }
  return legs;
}

}  // namespace

Result<std::optional<Claim>> evaluate_claim(const Concurrency& concurrency, const Json& contexts) {
  if (concurrency.group.empty()) return std::nullopt;
  const Scope scope{contexts};
  TRY_SET(const auto group, interpolate(concurrency.group, scope));
  if (trim(group).empty()) return std::nullopt;
  TRY_SET(const bool cancels, evaluate_flag(concurrency.cancel_in_progress, "cancel-in-progress", scope));
  return Claim{fold(group), cancels};
}

std::string labelled_name(std::string_view base, const Strings& labels) {
  return labels.empty() ? cut_name(base) : cut_name(fmt::format("{} ({})", base, join(labels, ", ")));
}

bool Requirement::is_for_another_system() const {
  return std::ranges::any_of(
      labels, [](const auto& label) { return label.starts_with("windows") || label.starts_with("macos"); });
}

std::string unexpanded_name(const Job& job, const Json& contexts) {
  // As on GitHub, a name that needs the matrix is shown as written.
  return leg_name(job, {}, {contexts}).value_or(cut_name(job.name));
}

Json needs_context(const Job& job, const JobResults& results) {
  Json needs = Json::object();
  for (const auto& id : job.needs) {
    if (const auto found = results.find(id); found != results.end()) {
      needs[id] = {{"result", found->second.result}, {"outputs", found->second.outputs}};
    }
  }
  return needs;
}

Result<std::vector<Leg>> plan_job(const Workflow& workflow, const Job& job, const JobResults& results,
                                  const Json& contexts, bool run_is_cancelled) {
  Json visible = contexts;
  visible["needs"] = needs_context(job, results);
  Status status = status_of_ancestors(workflow, job, results);
  status.success &= !run_is_cancelled;
  status.cancelled |= run_is_cancelled;
  TRY_SET(const bool runs, evaluate_condition(job.condition, {visible, status}));
  return runs ? expand_job(job, visible) : std::vector<Leg>{};
}

std::set<std::string> dependents_of(const Workflow& workflow, const std::set<std::string>& ids) {
  Edges needed_by;
  for (const auto& job : workflow.jobs) {
    for (const auto& need : job.needs) needed_by.emplace(need, job.id);
  }
  return reachable(needed_by, ids);
}

}  // namespace paddock::workflows
