#pragma once

#include "runners/host/testing/worker.hpp"

namespace paddock::testing {

// A long-lived Python process that speaks JSON lines on descriptor 3. It reads one request for each case, exits at the
// end of its input, and sends:
//
//   {"ready": true, "captures": []}  with the files in which it gathers a case's output
//   {"problem": TEXT}                a failure that is no case's; before it is ready, the end of it
//   {"between": true}                what it does until it is ready again is no part of the next case
//   {"outcome", "reason", "output", "replace", "milliseconds", "warm", "uncaptured"}   for each request
//
// Before each answer it prints a line that ends in the byte 0x1E, which parts one case's output from the next one's.
//
// The socket keeps each request a packet of its own. So a buffered reader takes only one at a time, and those that wait
// behind a long case can be read back.
class LineWorker final : public Worker {
 public:
  using Describe = std::function<Result<Json>(CaseId)>;

  static Result<std::unique_ptr<LineWorker>> launch(Launch launch, Limits limits, Describe describe);
  LineWorker(Limits limits, Describe describe) : Worker(limits), describe_(std::move(describe)) {}

  // Gives the message with which it became ready.
  Result<Json> await_ready(const Wait& wait);

  std::size_t room() const override;
  Result<> take(std::span<const CaseId> cases) override;
  bool is_long_lived() const override { return true; }
  bool is_starting() const override { return !is_ready_; }
  std::vector<CaseId> recall() override;
  std::string_view warm_prefix() const override { return warm_prefix_; }
  void finish() override;
  void watch(std::vector<pollfd>& sources) const override;

 private:
  void on_line(std::string_view line) override;
  void on_advance() override;
  void on_exit(const Exit& exit) override;
  void on_message(const Json& message);
  void on_answer(const Json& answer);
  void proceed();
  void abandon();
  bool has_read_first_request() const;

  Describe describe_;
  File socket_;
  File far_end_;
  std::string received_;
  std::deque<std::string> unsent_;  // Packets.
  std::map<CaseId, std::string> requests_;
  Json greeting_;
  std::deque<std::string> outputs_;  // Of cases whose answers are still to be read.
  std::vector<File> captures_;
  std::string warm_prefix_;
  bool is_ready_ = false;
  bool is_between_ = false;
  bool is_finishing_ = false;
  bool has_answered_ = false;
  bool last_was_tiny_ = false;
};

}  // namespace paddock::testing
