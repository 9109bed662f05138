#include "runners/dispatch/graph/job_tree.hpp"

#include <algorithm>
#include <array>

#include "db/siblings.hpp"
#include "workflows/plan/calls.hpp"

namespace paddock::dispatch {
namespace {

using db::Job;
using Conclusion = Job::Conclusion;

constexpr std::array scopes{"actions", "attestations", "checks", "contents",      "deployments",     "discussions",
                            "issues",  "packages",     "pages",  "pull-requests", "security-events", "statuses"};

int level_in(const Json& permissions, const std::string& scope) {
  const std::string level = text_at(permissions, {permissions.contains(scope) ? scope : "*"});
  return level == "write" ? 2 : level == "read" ? 1 : 0;
}

std::string github_document(db::Id root) { return fmt::format("github {}", root); }

workflows::JobResults results_of(const std::vector<Job*>& jobs) {
  std::map<std::string_view, Conclusion> worst;
  for (const Job* job : jobs) {
    Conclusion& so_far = worst.try_emplace(job->key, job->result()).first->second;
    so_far = worse_of(so_far, job->result());
  }
  workflows::JobResults results;
  for (const Job* job : jobs) {
    if (worst[job->key] == Conclusion::none) continue;
    auto& result = results[job->key];
    result.result = db::to_string(worst[job->key]);
    if (job->outputs == "{}") continue;
    // The legs of a matrix share their outputs, and an empty value does not hide another leg's.
    const Json outputs = Json::parse(job->outputs);
    for (const auto& [name, value] : outputs.items()) {
      if (!text_at(value, {}).empty() || !result.outputs.contains(name)) result.outputs[name] = value;
    }
  }
  return results;
}

}  // namespace

workflows::Leg leg_of(const Job& job) {
  return job.leg.empty() ? workflows::Leg{} : Json::parse(job.leg).get<workflows::Leg>();
}

Conclusion worse_of(Conclusion a, Conclusion b) {
  constexpr std::array order{Conclusion::skipped, Conclusion::success, Conclusion::cancelled, Conclusion::failure,
                             Conclusion::none};
  return *std::max(std::ranges::find(order, a), std::ranges::find(order, b));
}

JobTree::JobTree(db::Database& database, Origin& origin, db::Run run, std::shared_ptr<Fixed> fixed)
    : database_(database), origin_(origin), run_(std::move(run)), fixed_(std::move(fixed)) {}

void JobTree::read_all() {
  if (std::exchange(has_all_, true)) return;
  for (Job& row : db::latest_rows(database_, run_.id)) {
    if (!rows_.contains(row.id)) insert(std::move(row));
  }
}

std::size_t JobTree::size() {
  read_all();
  return rows_.size();
}

Job* JobTree::find(db::Id id) {
  if (const auto found = rows_.find(id); found != rows_.end()) return found->second;
  auto row = has_all_ || id == 0 ? std::nullopt : db::find_job(database_, id);
  return row && row->latest && row->run == run_.id ? &insert(std::move(*row)) : nullptr;
}

std::vector<Job*> JobTree::children(db::Id parent) {
  if (const auto known = rows_.find(parent); known != rows_.end() && !known->second->is_call) return {};
  read_all();
  std::vector<Job*> found;
  for (auto [child, end] = by_parent_.equal_range(parent); child != end; ++child) {
    if (rows_.contains(child->second->id)) found.push_back(child->second);
  }
  std::ranges::sort(found, {}, [](const Job* job) { return std::tie(job->position, job->id); });
  return found;
}

std::vector<Job*> JobTree::subtree(Job& top) {
  std::vector<Job*> rows{&top};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i]->is_call) std::ranges::copy(children(rows[i]->id), std::back_inserter(rows));
  }
  return rows;
}

Job& JobTree::insert(Job row) {
  Job& kept = storage_.emplace_back(std::move(row));
  rows_[kept.id] = &kept;
  by_parent_.emplace(kept.parent, &kept);
  return kept;
}

void JobTree::remove(const Job& row) { rows_.erase(row.id); }

const workflows::Workflow& JobTree::called_workflow(const Job& call) {
  const auto& workflow = plan().workflow(call.workflow);
  return call.parent == 0 ? workflow : plan().catalog().callee(workflow, definition(call));
}

const workflows::Job& JobTree::definition(const Job& job) const {
  const auto& jobs = plan().workflow(job.workflow).jobs;
  return jobs.at(std::ranges::find(jobs, job.key, &workflows::Job::id) - jobs.begin());
}

void JobTree::set_github(db::Id root, Json github) {
  db::save_run_document(database_, run_.id, github_document(root), github);
  fixed_->github[root] = std::move(github);
}

Json JobTree::contexts_within(const Job& call, int attempt) {
  if (!fixed_->github.contains(call.root))
    fixed_->github[call.root] = db::run_document(database_, run_.id, github_document(call.root));
  if (!variables_) variables_ = origin_.variables(run_.repository);
  Json inputs = leg_of(call).with;
  // An object that grows copies its members, so there is room from the start.
  Json contexts = Json::object();
  contexts.get_ref<Json::object_t&>().reserve(8);
  contexts["vars"] = *variables_;
  contexts["inputs"] = inputs.is_null() ? Json::object() : std::move(inputs);
  contexts["github"] = fixed_->github[call.root];
  contexts["github"]["run_attempt"] = std::to_string(attempt);
  return contexts;
}

Json JobTree::contexts_of(const Job& job) {
  const Job& parent = *find(job.parent);
  const auto& written = definition(job);
  auto leg = leg_of(job);
  Json contexts = contexts_within(parent, job.attempt);
  contexts["github"]["job"] = job.key;
  // Starting a job reads no more of a large run than what it needs.
  auto stored =
      has_all_ || written.needs.empty() ? std::vector<Job>{} : db::siblings_with_keys(database_, job, written.needs);
  auto needed = has_all_ && !written.needs.empty() ? children(parent.id) : std::vector<Job*>{};
  for (Job& row : stored) needed.push_back(&row);
  contexts["needs"] = needs_context(written, results_of(needed));
  contexts["matrix"] = std::move(leg.matrix);
  contexts["strategy"] = std::move(leg.strategy);
  return contexts;
}

workflows::JobResults JobTree::results_within(const Job& call) { return results_of(children(call.id)); }

Result<Json> JobTree::secrets_of(const Job& job, Json secrets) {
  const Job* call = find(job.parent);
  if (call == nullptr) return fail("the job is no longer part of its run");
  if (call->parent == 0) return secrets;
  Json contexts = contexts_of(*call);
  contexts["github"]["token"] = text_at(secrets, {"GITHUB_TOKEN"});
  TRY_SET(contexts["secrets"], secrets_of(*call, std::move(secrets)));
  return pass_secrets(definition(*call), contexts);
}

Origin::Permissions JobTree::permissions_of(const Job& job) {
  static const Json by_default{{"contents", "read"}};
  std::vector<const Json*> limits;
  for (const Job* row = &job; row != nullptr && row->parent != 0; row = find(row->parent)) {
    const Json& own = definition(*row).permissions;
    const Json& given = own.is_null() ? plan().workflow(row->workflow).permissions : own;
    if (!given.is_null() || row->parent == row->root) limits.push_back(given.is_null() ? &by_default : &given);
  }
  if (limits.empty()) return {};
  Origin::Permissions permissions;
  for (const std::string scope : scopes) {
    // With either of these, a job could turn our own checks green.
    int level = scope == "checks" || scope == "statuses" ? 1 : 2;
    for (const Json* limit : limits) level = std::min(level, level_in(*limit, scope));
    if (level > 0) permissions[scope] = level == 2 ? "write" : "read";
  }
  return permissions;
}

}  // namespace paddock::dispatch
