#pragma once

#include "runners/protocol/calls.hpp"

// The calls of paddock/coverage and paddock/benchmark.
namespace paddock::protocol {

// A character for each line of a source file, from its first. Merging keeps the greater.
using CoveredLines = std::string;
inline constexpr char line_without_code = ' ';
inline constexpr char line_missed = '0';
inline constexpr char line_hit = '1';
inline constexpr std::size_t max_source_lines = 2'000'000;

using CoveredFiles = std::map<std::string, CoveredLines>;  // By path, as a report gives it.

// Some of one step's files. The last call has none, and completes the upload.
struct AddCoverage {
  struct Reply {
    std::string text;  // For the log.
    PADDOCK_JSON(Reply, text)
  };

  std::string step;
  std::string name;  // Steps of one name are merged, and judged together.
  double min_patch = 0;
  Strings exclude;
  CoveredFiles files;
  std::string problem;  // Why the step has no data.

  static constexpr std::string_view operation = "add coverage";
  PADDOCK_JSON(AddCoverage, step, name, min_patch, exclude, files, problem)
};

using Timings = std::map<std::string, double>;  // Seconds, by benchmark.
inline constexpr std::size_t max_benchmarks = 20'000;

struct GetBaseline {
  struct Reply {
    Timings timings;
    std::string commit;
    bool gates = false;  // A push is only measured.
    PADDOCK_JSON(Reply, timings, commit, gates)
  };

  std::string series;  // The device's model, and which of the job's benchmark steps it is.

  static constexpr std::string_view operation = "get baseline";
  PADDOCK_JSON(GetBaseline, series)
};

// The server keeps them only for a branch's own run.
struct SaveBaseline {
  using Reply = Nothing;
  std::string series;
  Timings timings;

  static constexpr std::string_view operation = "save baseline";
  PADDOCK_JSON(SaveBaseline, series, timings)
};

}  // namespace paddock::protocol
