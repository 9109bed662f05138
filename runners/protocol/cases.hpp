#pragma once

#include <span>

#include "runners/protocol/calls.hpp"

// The calls of a test step: OpenSuite, any AddCases, ExchangeCases until no case is left, and CloseSuite.
namespace paddock::protocol {

// Stands for a case's name, so that the server can plan millions.
using CaseKey = std::int64_t;
CaseKey key_of(std::string_view name);

inline constexpr std::size_t max_cases = 10'000'000;
inline constexpr std::size_t max_case_output_bytes = 4096;

struct CaseResult {
  enum class Outcome {
    passed,
    failed,
    flaky,
    skipped
  };  // Only a JUnit report says flaky; else the server works it out.

  std::string name;
  std::string group;  // A tensor case's operator.
  Outcome outcome = Outcome::failed;
  std::int64_t milliseconds = 0;
  std::string reason;     // One line on why it failed or was skipped, such as "crash: SIGSEGV".
  std::string output;     // The end of a failure's own output, with secrets masked.
  std::string reproduce;  // For a failure, a shell command that runs this case alone.
  int tries = 1;          // In this step. It tells a retry's failure from one that is sent twice.
  PADDOCK_JSON(CaseResult, name, group, outcome, milliseconds, reason, output, reproduce, tries)
};

NLOHMANN_JSON_SERIALIZE_ENUM(CaseResult::Outcome, {{CaseResult::Outcome::failed, "failed"},
                                                   {CaseResult::Outcome::passed, "passed"},
                                                   {CaseResult::Outcome::flaky, "flaky"},
                                                   {CaseResult::Outcome::skipped, "skipped"}})

// A job's share of a suite. `ran` counts this attempt's cases; the next four count each case of the share once.
struct Totals {
  std::int64_t ran = 0;
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::int64_t flaky = 0;
  std::int64_t skipped = 0;
  std::int64_t quarantined = 0;  // These two are among the failed.
  std::int64_t missing = 0;
  PADDOCK_JSON(Totals, ran, passed, failed, flaky, skipped, quarantined, missing)
};

// Comes before the cases are collected, so that a failure to collect is on record.
struct OpenSuite {
  struct Reply {
    std::int64_t share = 0;  // Names this step's part in the suite, in the other calls.
    std::string notice;      // For the log.
    PADDOCK_JSON(Reply, share, notice)
  };

  std::string step;       // Tells a job's test steps apart, and is the same in each attempt even if others are skipped.
  std::string framework;  // pytest, gtest, ctest, tensor, or junit for results that were not taken from the queue.
  std::string suite;      // Empty for a queue of the job's own.
  std::string
      inputs;  // A digest of those that decide what runs, less anything that differs by job, such as its folder.
  std::string device;  // PADDOCK_DEVICE.
  int workers = 1;
  std::string note;  // A sentence for the check, such as that nothing was compared.

  static constexpr std::string_view operation = "open suite";
  PADDOCK_JSON(OpenSuite, step, framework, suite, inputs, device, workers, note)
};

// Carries up to chunk_bytes of keys, in the list's order. The suite is all that its jobs have listed, each key once.
struct AddCases {
  using Reply = Nothing;
  std::int64_t share = 0;

  static constexpr std::string_view operation = "add cases";
  PADDOCK_JSON(AddCases, share)
};

std::string pack_keys(std::span<const CaseKey> keys);
std::vector<CaseKey> unpack_keys(std::string_view bytes);

// Hands in results, and takes more cases, longest first: at least one for each idle worker, and more of short ones.
struct ExchangeCases {
  struct Reply {
    std::vector<CaseKey> cases;  // Both are empty, for a call with idle workers, once nothing is left for now.
    // Known flaky cases that failed, each for a process of its own. They come only once the job holds nothing.
    std::vector<CaseKey> retries;
    std::int64_t total = 0;    // For "[12/122]": the cases to run in this round, on all of the suite's jobs,
    std::int64_t started = 0;  // and how many of them were given out before these.
    PADDOCK_JSON(Reply, cases, retries, total, started)
  };

  std::int64_t share = 0;
  std::vector<CaseResult> results;  // Up to chunk_bytes of them. Sending one twice changes nothing.
  std::vector<CaseKey> holding;     // All that it was given and has no result for. Any others go back to the queue.
  int idle = 0;                     // Workers that have, or soon will have, nothing to do. 0 takes no case.
  std::string problem;              // As in CloseSuite, so that it is on record if the host dies first.

  static constexpr std::string_view operation = "exchange cases";
  PADDOCK_JSON(ExchangeCases, share, results, holding, idle, problem)
};

struct CloseSuite {
  struct Reply {
    Totals totals;
    std::string text;     // For the log: the totals, each failure's verdict, and the flaky cases.
    std::string failure;  // Why the step fails; empty if it passes.
    PADDOCK_JSON(Reply, totals, text, failure)
  };

  std::int64_t share = 0;
  // A failure that is no case's, such as a collection error. It fails the step, and a rerun then runs every case.
  std::string problem;

  static constexpr std::string_view operation = "close suite";
  PADDOCK_JSON(CloseSuite, share, problem)
};

}  // namespace paddock::protocol
