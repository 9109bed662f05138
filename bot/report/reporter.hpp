#pragma once

#include "bot/report/facts.hpp"
#include "workflows/config.hpp"

namespace paddock::bot {

// Keeps each pull request's report up to date. A change only marks its row in db/reports.hpp, so the work is done
// later, once for a whole burst, and again if the process dies during it.
class Reporter {
 public:
  Reporter(Context& context, ReportSources sources);

 private:
  struct KnownConfig {
    std::string digest;
    Time read_at;
    std::shared_ptr<const workflows::Config> config;  // Null if it is broken.
  };

  void start_due();
  Task<> update(db::PullKey pull);
  Task<Result<std::optional<ReportFacts>>> gather(db::Repository repository, db::Report& report);
  Task<Result<std::shared_ptr<const workflows::Config>>> config_of(db::Repository repository);
  void publish(db::Report& report, const ReportFacts& facts);

  Context& context_;
  ReportSources sources_;
  std::set<std::pair<db::Id, db::Id>> updating_;
  std::map<db::Id, KnownConfig> configs_;
};

}  // namespace paddock::bot
