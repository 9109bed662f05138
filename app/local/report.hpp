#pragma once

#include <cstdio>
#include <map>
#include <span>
#include <string>

#include "app/commands.hpp"
#include "app/local/screen.hpp"
#include "db/logs.hpp"
#include "db/runs.hpp"

namespace paddock::app {

// What a local run prints: each line of a log behind its job's name, and then the result. On a terminal, the
// jobs' progress stays below the logs.
class Report {
 public:
  Report(const LocalOptions& options, const db::Logs& logs)
      : options_(options), logs_(logs), screen_(options.json ? stderr : stdout) {}

  bool is_live() const { return screen_.terminal.is_live(); }
  // With no jobs, it is taken away.
  void show_progress(std::span<const db::Job> jobs);

  void job_changed(const db::Job& job);
  void log(db::Id job, std::string_view bytes);
  void note(std::string_view text) const;

  // Gives the exit code.
  int finish(db::Database& database, std::span<const db::Job> jobs);

 private:
  struct Output {
    std::string prefix;
    std::string unfinished_line;
    std::string step;  // Known only on a terminal.
  };

  std::string progress_of(const db::Job& job);
  std::string failure_of(const db::Job& job, bool has_case_report) const;
  std::string what_next(std::span<const db::Job> jobs) const;

  const LocalOptions& options_;
  const db::Logs& logs_;
  Screen screen_;
  Time started_at_ = now();
  std::map<db::Id, Output> outputs_;
};

}  // namespace paddock::app
