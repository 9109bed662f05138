#pragma once

#include <unordered_set>

#include "runners/dispatch/cases/order.hpp"
#include "runners/dispatch/cases/report.hpp"

namespace paddock::dispatch {

// What is left to run of one suite. All of it follows from the database, so it can be dropped at any time.
class SuiteQueue {
 public:
  SuiteQueue(db::Database& database, db::Suite suite);

  int version() const { return suite_.version; }

  // Within the caller's transaction. If that fails, the queue must be dropped.
  Result<protocol::ExchangeCases::Reply> exchange(const db::Job& job, db::Share share,
                                                  const protocol::ExchangeCases& request);

 private:
  void record(const db::Job& job, const db::Share& share, CaseKey key, const protocol::CaseResult& result);
  void put_back(const db::Share& share, CaseKey key);
  std::vector<CaseKey> choose_retries(const db::Share& share) const;
  db::Id history_scope() const { return run_.fork ? run_.pull : 0; }

  db::Database& database_;
  db::Suite suite_;
  db::Run run_;
  CaseOrder order_;
  CaseOrder::Line for_anyone_;
  std::map<db::Id, CaseOrder::Line> for_seat_;  // A rerun's failures, which want that job's fresh process.
  std::unordered_set<CaseKey> failed_before_;
  std::int64_t total_ = 0;
  std::int64_t started_ = 0;
};

}  // namespace paddock::dispatch
