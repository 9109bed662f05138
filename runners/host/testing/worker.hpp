#pragma once

#include <poll.h>

#include <memory>
#include <variant>

#include "base/system/process.hpp"
#include "base/time.hpp"
#include "runners/host/testing/catalog.hpp"

namespace paddock::testing {

using Clock = std::chrono::steady_clock;
using protocol::CaseResult;
using Outcome = CaseResult::Outcome;

struct Limits {
  Duration in_case;
  Duration outside_case;  // To start, to collect, to tear down and to exit.
};

struct Started {
  CaseId id = 0;
};

struct Finished {
  CaseId id = 0;
  CaseResult result;  // With no name yet.
};

// An Error is a failure that is no case's. Its first line says what, and the rest is output.
using Event = std::variant<Started, Finished, Error>;

// The end of a stream of output.
class Tail {
 public:
  static constexpr std::size_t max_bytes = 128 << 10;

  void add(std::string_view bytes);
  std::string take() { return std::exchange(text_, {}); }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// One process that runs cases, and whatever it starts. It never blocks.
class Worker {
 public:
  explicit Worker(Limits limits) : limits_(limits) {}
  Worker(const Worker&) = delete;
  virtual ~Worker();

  // How many more cases it would take now.
  virtual std::size_t room() const { return 0; }
  virtual Result<> take(std::span<const CaseId> /*cases*/) { return {}; }
  // One that is not long-lived takes cases once, and starts its process then.
  virtual bool is_long_lived() const { return false; }
  virtual bool is_starting() const { return false; }
  // Gives back the cases that wait behind a long one.
  virtual std::vector<CaseId> recall() { return {}; }
  // The start of the names of cases whose costly fixtures it has set up.
  virtual std::string_view warm_prefix() const { return {}; }
  // Has it exit once it holds no case.
  virtual void finish() {}

  virtual void watch(std::vector<pollfd>& sources) const;
  // Takes in what the process has done, and stops it if it is late.
  void advance();

  std::vector<Event> take_events() { return std::exchange(events_, {}); }
  const std::deque<CaseId>& held() const { return held_; }  // Taken, and without a result.
  bool has_ended() const { return ended_; }
  // If it ended before it came to any case, why. Another start may work.
  const std::string& false_start() const { return false_start_; }

 protected:
  struct Exit {
    int code = 0;
    bool timed_out = false;
    std::string reason;  // Such as "crash: SIGSEGV".
    bool is_clean() const { return code == 0 && !timed_out; }
  };

  // A socket, if given, becomes its descriptor 3.
  Result<> start(Launch launch, const File* socket = nullptr);
  virtual void on_line(std::string_view line) { output_.add(line); }  // With its line break.
  virtual void on_advance() {}
  virtual void on_exit(const Exit& exit) = 0;

  void read_output();
  void begin_case(CaseId id);
  static constexpr std::int64_t unmeasured = -1;  // For a result's time, which end_case then fills in.
  void end_case(CaseResult result);
  void report(CaseId id, CaseResult result);
  // Fails the running case for the process's end, and kills all that it started.
  void blame(const Exit& exit);
  void kill_group();
  void leave_case();
  void await_nothing() { deadline_ = Clock::time_point::max(); }

  std::deque<CaseId> held_;
  std::vector<Event> events_;
  std::optional<CaseId> running_;
  Clock::time_point since_;  // Of the running case.
  Tail output_;
  std::string false_start_;
  bool ended_ = false;

 private:
  void pass_line_on();
  Exit describe_exit(int wait_status) const;

  Limits limits_;
  pid_t process_ = 0;
  File pipe_;
  std::string partial_line_;
  Clock::time_point deadline_ = Clock::time_point::max();
  bool timed_out_ = false;
};

// Advances a worker once it may have news. It fails if the step must stop.
using Wait = std::function<Result<>(Worker&)>;

// All that a command prints, such as its list of cases.
Result<std::string> output_of(Launch launch, Limits limits, const Wait& wait);

}  // namespace paddock::testing
