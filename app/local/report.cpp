#include "app/local/report.hpp"

#include <algorithm>

#include "app/exit.hpp"
#include "base/text/text.hpp"
#include "base/text/unicode.hpp"
#include "runners/dispatch/cases/render.hpp"
#include "runners/dispatch/coverage/verdict.hpp"

namespace paddock::app {
namespace {

using Conclusion = db::Job::Conclusion;

constexpr std::size_t max_held_bytes = 16 << 20;

void write(std::FILE* to, std::string_view bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), to);
  std::fflush(to);
}

std::string describe(const db::Job& job) {
  std::string line = fmt::format("  {:<9} {}", db::to_string(job.conclusion), printable(job.name));
  if (job.failed() && !job.spoils_run()) line += " (allowed by continue-on-error)";
  if (job.attempt > 1) line += fmt::format(" (attempt {})", job.attempt);
  const std::string_view detail = trim(job.detail);
  if (!detail.empty()) line += fmt::format("{}{}", detail.contains('\n') ? "\n" : ": ", detail);
  for (const auto& setback : split(job.setbacks, "\n")) line += "\n            Not the code's fault. " + setback;
  return line + "\n";
}

}  // namespace

void Report::job_changed(const db::Job& job) {
  if (job.is_call) return;
  if (job.status == db::Job::Status::running) outputs_[job.id].prefix = fmt::format("[{}] ", printable(job.name));
  const auto output = outputs_.find(job.id);
  if (job.status != db::Job::Status::done || job.stopping || output == outputs_.end()) return;
  log(job.id, fmt::format("{}Finished: {}\n", output->second.unfinished_line.empty() ? "" : "\n",
                          job.latest ? db::to_string(job.conclusion) : job.detail));
  outputs_.erase(job.id);
}

void Report::log(db::Id job, std::string_view bytes) {
  Output& output = outputs_[job];
  std::string lines;
  for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    lines.append(output.prefix).append(output.unfinished_line).append(bytes.substr(0, end + 1));
    output.unfinished_line.clear();
    bytes.remove_prefix(end + 1);
  }
  output.unfinished_line += bytes;
  if (output.unfinished_line.size() > max_held_bytes)
    lines.append(output.prefix).append(std::exchange(output.unfinished_line, {})) += '\n';
  write(text_, lines);
}

void Report::note(std::string_view text) const { write(text_, fmt::format("{}\n", text)); }

int Report::finish(db::Database& database, std::span<const db::Job> jobs) const {
  const auto count = [&](Conclusion conclusion) { return std::ranges::count(jobs, conclusion, &db::Job::conclusion); };
  const auto failed = std::ranges::count_if(jobs, &db::Job::spoils_run);
  // Only a job that this host could not take is skipped with a reason.
  const auto unplaced = std::ranges::count_if(
      jobs, [](const auto& job) { return job.conclusion == Conclusion::skipped && !job.detail.empty(); });
  const bool nothing_ran =
      failed == 0 && count(Conclusion::skipped) == std::ssize(jobs) && (jobs.empty() || unplaced > 0);

  std::string text = jobs.empty() ? "" : "\n";
  Json list = Json::array();
  for (const db::Job& job : jobs) {
    text += describe(job);
    list.push_back({{"name", job.name},
                    {"conclusion", db::to_string(job.conclusion)},
                    {"attempt", job.attempt},
                    {"outputs", Json::parse(job.outputs)}});
    const auto reports = dispatch::reports_of(database, job.id);
    const auto totals = totals_of(reports);
    for (const auto& report : reports) {
      for (const auto& line : split(to_plain_text(report), "\n")) text += fmt::format("{:12}{}\n", "", line);
    }
    if (!reports.empty())
      list.back()["tests"] = {{"ran", totals.ran},
                              {"passed", totals.passed},
                              {"failed", totals.failed},
                              {"flaky", totals.flaky},
                              {"skipped", totals.skipped}};
  }
  const auto coverage = jobs.empty() ? std::nullopt : db::find_coverage(database, jobs.front().run);
  const bool lacks_coverage = coverage && coverage->state == db::CoverageVerdict::State::failed;
  if (coverage) {
    text += fmt::format("Coverage {}: {}\n", Json(coverage->state).get<std::string>(), printable(coverage->title));
    for (const auto& missed : Json::parse(coverage->missed).get<std::vector<protocol::Annotation>>())
      text += fmt::format("  {}:{}: {}\n", printable(missed.file), missed.line, missed.message);
  }
  text += fmt::format("Jobs: {} succeeded, {} did not, {} skipped.", count(Conclusion::success), failed,
                      count(Conclusion::skipped));
  if (unplaced > 0) text += fmt::format(" {} could not run on this host.", unplaced);
  if (nothing_ran) text += " Nothing ran.";
  if (std::ranges::any_of(jobs, [](const auto& job) { return job.spoils_run() && !job.key.empty(); }))
    text += "\n`paddock rerun` runs what failed again on the same files; after an edit, use `paddock run`.";
  note(text);
  const bool passed = failed == 0 && !nothing_ran && !lacks_coverage;
  const auto conclusion = passed ? "success" : count(Conclusion::failure) == 0 && failed > 0 ? "cancelled" : "failure";
  if (json_) write(stdout, dump_json({{"conclusion", conclusion}, {"jobs", list}}) + "\n");
  return passed ? success : finding;
}

}  // namespace paddock::app
