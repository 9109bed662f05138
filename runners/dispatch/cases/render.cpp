#include "runners/dispatch/cases/render.hpp"

#include "base/text/markdown.hpp"
#include "base/text/unicode.hpp"

namespace paddock::dispatch {
namespace {

using protocol::Totals;

constexpr std::size_t excerpt_bytes = 1200;
constexpr std::size_t max_command_bytes = 2500;

std::string count_verdicts(const SuiteReport& report) {
  Strings counts;
  for (const auto& [verdict, count] : report.verdicts) counts.push_back(fmt::format("{} {}", count, verdict));
  return join(counts, ", ");
}

std::string describe_failure(const CaseFailure& failure) {
  const std::string_view excerpt = utf8_tail(failure.output, excerpt_bytes);
  const bool has_command = !failure.reproduce.empty() && failure.reproduce.size() <= max_command_bytes;
  const std::string details =
      fmt::format("{}\n{}\n{}", failure.reason, trim(excerpt), has_command ? "Reproduce: " + failure.reproduce : "");
  // Evidence is our own text, unless a runner gave it.
  const std::string evidence =
      failure.verdict == "infrastructure" ? markdown::code(failure.evidence) : failure.evidence;
  return fmt::format("❌ {}: **{}** ({}).{}\n\n{}\n", markdown::code(failure.name), failure.verdict, evidence,
                     failure.quarantine.empty() ? "" : " " + markdown::code(failure.quarantine),
                     trim(details).empty() ? "" : markdown::code_block(trim(details)));
}

std::string cell(const Totals& totals) {
  const auto valid = totals.passed + totals.flaky + totals.failed;
  std::string text = totals.failed > 0 ? fmt::format("❌ {} of {} failed", totals.failed, valid)
                     : valid > 0       ? fmt::format("✅ {}", valid)
                                       : "none valid";
  if (totals.flaky > 0) text += fmt::format(", {} flaky", totals.flaky);
  if (totals.skipped > 0) text += fmt::format(", {} skipped", totals.skipped);
  return text;
}

}  // namespace

std::string describe(const Totals& totals) {
  Strings kinds;
  if (totals.quarantined > 0) kinds.push_back(fmt::format("{} quarantined", totals.quarantined));
  if (totals.missing > 0) kinds.push_back(fmt::format("{} with no result", totals.missing));
  return fmt::format("{} passed, {} failed{}, {} flaky, {} skipped; this attempt ran {}", totals.passed, totals.failed,
                     kinds.empty() ? "" : " (" + join(kinds, ", ") + ")", totals.flaky, totals.skipped, totals.ran);
}

std::string to_plain_text(const SuiteReport& report) {
  std::string text;
  for (const CaseFailure& failure : report.failures) {
    text += printable(fmt::format("Failed: {}: {} ({}){}", failure.name, failure.verdict, failure.evidence,
                                  failure.quarantine.empty() ? "" : "; " + failure.quarantine)) +
            "\n";
  }
  if (report.totals.failed - report.totals.missing > std::ssize(report.failures))
    text += fmt::format("All failures: {}\n", count_verdicts(report));
  for (const auto& name : report.flaky)
    text += fmt::format("Flaky: {} (it failed and then passed on this commit)\n", printable(name));
  return text + fmt::format("Cases: {}\n", describe(report.totals));
}

std::string to_markdown(const SuiteReport& report, std::size_t max_bytes) {
  std::string text =
      fmt::format("**Cases** ({} on {}): {}.\n\n", report.framework, report.device, describe(report.totals));
  if (!report.note.empty()) text += markdown::code(report.note) + "\n\n";
  if (!report.problem.empty())
    text +=
        "A failure that is no case's, so a rerun takes every case:\n\n" + markdown::code_block(report.problem) + "\n";
  const auto add = [&](const std::string& more) {
    const bool fits = text.size() + more.size() + 200 < max_bytes;
    if (fits) text += more;
    return fits;
  };
  const auto shown =
      std::ranges::count_if(report.failures, [&](const auto& failure) { return add(describe_failure(failure)); });
  if (report.totals.failed - report.totals.missing > shown)
    text += fmt::format("The log has the rest. All failures: {}.\n\n", count_verdicts(report));
  for (const auto& name : report.flaky)
    add(fmt::format("⚠️ {}: **flaky**. It failed and then passed on this commit.\n\n", markdown::code(name)));
  return text;
}

std::string operator_table(db::Database& database, std::span<const db::Job> jobs, std::size_t max_bytes) {
  std::map<std::string, std::map<std::string, Totals>> operators;
  std::set<std::string> columns;
  for (const db::Job& job : jobs) {
    for (const SuiteReport& report : reports_of(database, job.id)) {
      const std::string column = report.device + (report.note.empty() ? "" : " (not compared)");
      for (const auto& [name, totals] : report.operators) operators[name][*columns.insert(column).first] += totals;
    }
  }
  if (operators.empty()) return {};
  std::string table = "| Operator |";
  std::string rule = "|---|";
  for (const auto& column : columns) {
    table += fmt::format(" {} |", column);
    rule += "---|";
  }
  table += "\n" + rule + "\n";
  std::size_t left_out = 0;
  for (const bool failing : {true, false}) {
    for (const auto& [name, cells] : operators) {
      if (std::ranges::any_of(cells, [](const auto& one) { return one.second.failed > 0; }) != failing) continue;
      std::string row = fmt::format("| {} |", markdown::cell(name));
      for (const auto& column : columns)
        row += fmt::format(" {} |", cells.contains(column) ? cell(cells.at(column)) : "");
      if (left_out > 0 || table.size() + row.size() > max_bytes) {
        ++left_out;
      } else {
        table += row + "\n";
      }
    }
  }
  return table +
         (left_out > 0 ? fmt::format("\nAnd {} more operators; those that fail come first.\n\n", left_out) : "\n");
}

}  // namespace paddock::dispatch
