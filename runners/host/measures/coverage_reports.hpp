#pragma once

#include "base/system/file.hpp"
#include "runners/protocol/measures.hpp"

namespace paddock::host {

// Adds an lcov or Cobertura report, told apart by what it holds. Paths within the workspace become relative to it.
Result<> read_coverage_report(std::string_view text, const fs::path& workspace, protocol::CoveredFiles& files);

}  // namespace paddock::host
