#pragma once

#include "runners/host/builtin/builtin.hpp"
#include "runners/host/testing/catalog.hpp"

namespace paddock::testing {

// A step's part in a suite: what it tells the server and the log.
class Suite {
 public:
  static Result<Suite> open(host::Invocation& step, const protocol::OpenSuite& request);

  // Logs a failure's output, and keeps the result for the next exchange. It is named by its title.
  void record(protocol::CaseResult result);
  void show(const protocol::CaseResult& result);
  // A failure that is no case's: a line, and then any output.
  void add_problem(std::string_view text);
  // The same, for what fails nothing.
  void note(std::string_view text);
  bool has_problem() const { return !problems_.empty(); }

  // Lines are written together, since there may be a million.
  void say(std::string_view line);
  void flush_log();

  bool has_unsent_results() const { return !unsent_.empty(); }
  const std::deque<protocol::CaseResult>& unsent_results() const { return unsent_; }
  // With as many results as a call carries. They stay unsent until confirm().
  protocol::ExchangeCases next_exchange() const;
  void confirm(std::size_t results);

  // Hands in the remaining results, even past the step's deadline, and fails if the suite has.
  Result<> close();

  host::JobState& job;
  const std::int64_t share;

 private:
  Suite(host::Invocation& step, std::int64_t share) : job(step.job), share(share), outputs_(step.outputs) {}
  std::string clean_line(std::string_view text, std::size_t max_bytes) const;
  std::string clean_output(std::string_view output, std::size_t max_bytes) const;
  void say_output(std::string_view output);

  Json& outputs_;
  std::deque<protocol::CaseResult> unsent_;
  Strings problems_;
  std::string lines_;
  int outputs_shown_ = 0;
};

}  // namespace paddock::testing
