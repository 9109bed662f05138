#pragma once

#include <map>

#include "db/stashes.hpp"
#include "runners/dispatch/runs.hpp"
#include "runners/protocol/cases.hpp"
#include "runners/protocol/measures.hpp"

namespace paddock::dispatch {

class SuiteQueue;

// Answers what running jobs ask for. A job's code can ask anything, so each answer goes by the job's rights alone.
class JobCalls {
 public:
  JobCalls(Executor loop, Executor workers, db::Database& database, db::Stashes& stashes, Runs& runs, Origin& origin,
           std::string public_url);

  Task<protocol::Answer> answer(protocol::Call call, bool runner_is_exposed);

 private:
  struct Caller {
    db::Job job;
    db::Run run;
    bool runner_is_exposed = false;
    std::string bytes;  // The call's, and then the answer's.

    bool is_privileged() const { return !run.fork && !runner_is_exposed; }
  };

  template <class Request, class... Others>
  Task<Result<Json>> route(Caller& caller, const protocol::Call& call);

  Task<Result<protocol::GetCredentials::Reply>> handle(Caller& caller, protocol::GetCredentials request);
  // In commits.cpp.
  Task<Result<protocol::GetCommit::Reply>> handle(Caller& caller, protocol::GetCommit request);
  // In stashes.cpp.
  Task<Result<protocol::Nothing>> handle(Caller& caller, protocol::ReadBlob request);
  Task<Result<protocol::Nothing>> handle(Caller& caller, protocol::WriteBlob request);
  Task<Result<protocol::Stash>> handle(Caller& caller, protocol::SaveArtifact request);
  Task<Result<std::vector<protocol::Stash>>> handle(Caller& caller, protocol::ListArtifacts request);
  Task<Result<protocol::Stash>> handle(Caller& caller, protocol::FindCache request);
  Task<Result<protocol::Nothing>> handle(Caller& caller, protocol::SaveCache request);
  Task<Result<protocol::Nothing>> handle(Caller& caller, protocol::DropCache request);
  Task<Result<db::Stash>> keep_upload(const Caller& caller, protocol::Blob upload, db::Stash stash,
                                      std::function<Result<>(const db::Stash&)> may_replace);
  protocol::Stash describe(const db::Stash& stash) const;

  // In suites.cpp.
  Task<Result<protocol::OpenSuite::Reply>> handle(Caller& caller, protocol::OpenSuite request);
  Task<Result<protocol::Nothing>> handle(Caller& caller, protocol::AddCases request);
  Task<Result<protocol::ExchangeCases::Reply>> handle(Caller& caller, protocol::ExchangeCases request);
  Task<Result<protocol::CloseSuite::Reply>> handle(Caller& caller, protocol::CloseSuite request);

  // In measures.cpp.
  Task<Result<protocol::AddCoverage::Reply>> handle(Caller& caller, protocol::AddCoverage request);
  Task<Result<protocol::GetBaseline::Reply>> handle(Caller& caller, protocol::GetBaseline request);
  Task<Result<protocol::Nothing>> handle(Caller& caller, protocol::SaveBaseline request);
  Task<std::string> base_for_coverage(db::Run run);

  Executor loop_;
  Executor workers_;
  db::Database& database_;
  Runs& runs_;
  Origin& origin_;
  db::Stashes& stashes_;
  std::string public_url_;
  std::string pack_salt_;
  std::map<db::Id, std::shared_ptr<SuiteQueue>> queues_;  // By suite.
  std::map<fs::path, Gate> packing_;                      // By mirror.
};

}  // namespace paddock::dispatch
