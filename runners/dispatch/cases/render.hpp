#pragma once

#include "runners/dispatch/cases/report.hpp"

// Test results, as people read them.
namespace paddock::dispatch {

// "1997 passed, 1 failed, 2 flaky, 0 skipped; this attempt ran 3".
std::string describe(const protocol::Totals& totals);

std::string to_plain_text(const SuiteReport& report);

// Markdown, within that many bytes. Failures that do not fit are left out, and counted.
std::string to_markdown(const SuiteReport& report, std::size_t max_bytes);

// Operator by device in Markdown, over the tensor suites of these jobs, failing operators first. Empty if there is
// none.
std::string operator_table(db::Database& database, std::span<const db::Job> jobs, std::size_t max_bytes);

}  // namespace paddock::dispatch
