#pragma once

#include <list>
#include <map>
#include <memory>
#include <vector>

#include "runners/dispatch/graph/plan.hpp"
#include "workflows/plan/graph.hpp"

namespace paddock::dispatch {

// A run's latest rows, read as they are asked for, and what their workflows say of each.
class JobTree {
 public:
  // What does not change from one look at a run to the next.
  struct Fixed {
    Plan plan;
    std::map<db::Id, Json> github;  // By root.
  };

  JobTree(db::Database& database, Origin& origin, db::Run run, std::shared_ptr<Fixed> fixed);

  const db::Run& run() const { return run_; }
  const Plan& plan() const { return fixed_->plan; }

  // A row stays where it is for as long as the tree does.
  db::Job* find(db::Id id);
  std::vector<db::Job*> children(db::Id parent);  // In the file's order; the roots for 0.
  std::vector<db::Job*> subtree(db::Job& top);
  std::size_t size();
  db::Job& insert(db::Job row);
  void remove(const db::Job& row);

  const workflows::Workflow& called_workflow(const db::Job& call);
  const workflows::Job& definition(const db::Job& job) const;

  // github, vars and inputs, as the jobs of a call see them.
  Json contexts_within(const db::Job& call, int attempt);
  // Those of a planned job, with needs, matrix and strategy.
  Json contexts_of(const db::Job& job);
  // Of the call's jobs whose legs have all finished.
  workflows::JobResults results_within(const db::Job& call);

  // What its callers pass down of the repository's secrets.
  Result<Json> secrets_of(const db::Job& job, Json secrets);
  // A called workflow can narrow what its caller has, and not widen it.
  Origin::Permissions permissions_of(const db::Job& job);

  void set_github(db::Id root, Json github);

 private:
  void read_all();

  db::Database& database_;
  Origin& origin_;
  db::Run run_;
  std::shared_ptr<Fixed> fixed_;
  std::list<db::Job> storage_;
  std::map<db::Id, db::Job*> rows_;
  std::multimap<db::Id, db::Job*> by_parent_;
  std::optional<Json> variables_;
  bool has_all_ = false;
};

workflows::Leg leg_of(const db::Job& job);

// Failure is worse than cancelled, then success, then skipped; an unfinished job is worst of all.
db::Job::Conclusion worse_of(db::Job::Conclusion a, db::Job::Conclusion b);

}  // namespace paddock::dispatch
