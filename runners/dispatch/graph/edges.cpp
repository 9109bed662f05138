#include "runners/dispatch/graph/edges.hpp"

namespace paddock::dispatch {
namespace {

using db::Job;
using Ids = std::vector<db::Id>;

class Edges {
 public:
  Edges(const Plan& plan, std::span<const Job> rows) : plan_(plan) {
    for (const Job& row : rows) {
      if (row.latest) children_[row.parent].push_back(&row);
    }
    link(0, {});
  }

  std::map<db::Id, Ids> found;

 private:
  Strings written_needs(const Job& row) const {
    const auto* workflow = row.parent == 0 ? nullptr : plan_.catalog().find(row.workflow);
    if (workflow == nullptr) return {};
    const auto job = std::ranges::find(workflow->jobs, row.key, &workflows::Job::id);
    return job == workflow->jobs.end() ? Strings{} : job->needs;
  }

  void add_last_jobs(const Job& row, Ids& ids) {
    if (row.shown) return ids.push_back(row.id);
    std::set<std::string> needed;
    for (const Job* child : children_[row.id])
      std::ranges::move(written_needs(*child), std::inserter(needed, needed.end()));
    for (const Job* child : children_[row.id]) {
      if (!needed.contains(child->key)) add_last_jobs(*child, ids);
    }
  }

  void link(db::Id call, const Ids& inherited) {
    std::map<std::string, Ids> last_jobs;
    for (const Job* row : children_[call]) add_last_jobs(*row, last_jobs[row->key]);
    for (const Job* row : children_[call]) {
      const Strings keys = written_needs(*row);
      Ids needs = keys.empty() ? inherited : Ids{};
      for (const auto& key : keys) std::ranges::copy(last_jobs[key], std::back_inserter(needs));
      if (row->is_call) link(row->id, needs);
      if (row->shown) found[row->id] = std::move(needs);
    }
  }

  const Plan& plan_;
  std::map<db::Id, std::vector<const Job*>> children_;
};

}  // namespace

std::map<db::Id, Ids> needs_of_jobs(const Plan& plan, std::span<const Job> rows) { return Edges{plan, rows}.found; }

}  // namespace paddock::dispatch
