#pragma once

#include "runners/protocol/measures.hpp"

namespace paddock::host {

// Each benchmark's median, from the JSON of Google Benchmark or pytest-benchmark. Other lines may stand around it.
Result<protocol::Timings> read_benchmark_report(std::string_view text);

}  // namespace paddock::host
