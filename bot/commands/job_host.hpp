#pragma once

#include <array>

#include "bot/commands/request.hpp"

namespace paddock::bot {

// What a host did with its share of a command, for the reply.
struct Outcome {
  bool acted = false;          // It started, stopped or stored something.
  Strings under_way;           // Selected jobs that are queued or running, or already asked for.
  Strings unfinished;          // For all-failed, the jobs that may yet fail.
  bool left_coverage = false;  // It has failed, and all-failed found no job to run again for it.
  Strings exhausted;           // Jobs that are out of attempts.
};

// Somewhere that jobs live. One command may reach every host.
struct JobHost {
  void (*rerun)(Request& request, const workflows::Selection& selection, Outcome& outcome);
  void (*cancel)(Request& request, const workflows::Selection& selection, Outcome& outcome);
  // Stores a waiver for each named job. One of `all` is stored already.
  void (*waive)(Request& request, const workflows::Selection& selection, Outcome& outcome);
};

extern const JobHost own_runners;
extern const JobHost github_actions;
extern const JobHost policy_checks;

inline constexpr std::array job_hosts{&own_runners, &github_actions, &policy_checks};

inline bool names(const workflows::Selection& selection, const std::string& job) {
  return std::ranges::count(selection.jobs, job) > 0;
}

}  // namespace paddock::bot
