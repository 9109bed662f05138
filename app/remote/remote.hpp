#pragma once

#include "app/commands.hpp"

// The commands that work through a server's API. Each gives the exit code.
namespace paddock::app::remote {

struct Options {
  std::string server;
  fs::path token_file;
  fs::path ca_file;
  bool json = false;
};

// At most one of the last three is given.
struct Subject {
  std::string repository;
  std::int64_t run = 0;
  std::int64_t pull = 0;
  std::string branch;

  bool names_run() const { return run != 0 || pull != 0 || !branch.empty(); }
};

int status(const Options& options, const Subject& subject, bool waits);
int logs(const Options& options, const Subject& subject, const std::string& job, bool follows);
int rerun(const Options& options, const Subject& subject, Strings words, bool full);
int cancel(const Options& options, const Subject& subject, const Strings& words);
int dispatch(const Options& options, const AdminOptions& order);
int list_runners(const Options& options);
int order_runner(const Options& options, const RunnerOptions& order);

}  // namespace paddock::app::remote
