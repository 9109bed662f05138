#pragma once

#include <cstdio>
#include <map>
#include <span>
#include <string>

#include "db/runs.hpp"

namespace paddock::app {

// What a local run prints: each line of a log behind its job's name, and then the result.
class Report {
 public:
  explicit Report(bool json) : json_(json), text_(json ? stderr : stdout) {}

  void job_changed(const db::Job& job);
  void log(db::Id job, std::string_view bytes);
  void note(std::string_view text) const;

  // Gives the exit code.
  int finish(db::Database& database, std::span<const db::Job> jobs) const;

 private:
  struct Output {
    std::string prefix;
    std::string unfinished_line;
  };

  bool json_;
  std::FILE* text_;
  std::map<db::Id, Output> outputs_;
};

}  // namespace paddock::app
