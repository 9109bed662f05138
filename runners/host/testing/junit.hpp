#pragma once

#include "runners/protocol/cases.hpp"

namespace paddock::testing {

struct JunitReport {
  std::vector<protocol::CaseResult> cases;  // Names may repeat.
  Strings problems;                         // Failures that are no case's: a line on each, and then its output.
};

// Fails for what is not a whole JUnit XML document.
Result<JunitReport> read_junit(std::string_view xml);

}  // namespace paddock::testing
