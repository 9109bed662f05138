#include "app/local/report.hpp"

#include <algorithm>

#include "app/exit.hpp"
#include "base/text/shell.hpp"
#include "base/text/text.hpp"
#include "base/text/unicode.hpp"
#include "runners/dispatch/cases/render.hpp"
#include "runners/dispatch/coverage/verdict.hpp"

namespace paddock::app {
namespace {

using Conclusion = db::Job::Conclusion;

constexpr std::size_t max_held_bytes = 16 << 20;

constexpr std::size_t max_detailed_failures = 10;
constexpr std::size_t tail_lines = 12;
constexpr std::string_view step_mark = "==> ";

std::string stopwatch(Duration time) {
  const auto seconds = time / 1s;
  return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
}

Colour colour_of(const db::Job& job) {
  if (job.spoils_run()) return Colour::red;
  return job.conclusion == Conclusion::success ? Colour::green : Colour::yellow;
}

// A file that cannot run has no key, and would only fail again.
bool can_be_rerun(const db::Job& job) { return job.spoils_run() && !job.key.empty(); }

std::string describe(const db::Job& job, const Terminal& terminal) {
  std::string line =
      fmt::format("  {} {}", terminal.paint(colour_of(job), fmt::format("{:<9}", db::to_string(job.conclusion))),
                  printable(job.name));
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
  if (job.status == db::Job::Status::running) {
    constexpr std::array colours{Colour::cyan, Colour::magenta, Colour::blue, Colour::yellow};
    outputs_[job.id].prefix =
        screen_.terminal.paint(colours.at(job.id % colours.size()), fmt::format("[{}]", printable(job.name))) + " ";
  }
  const auto output = outputs_.find(job.id);
  if (job.status != db::Job::Status::done || job.stopping || output == outputs_.end()) return;
  log(job.id, fmt::format("{}Finished: {}\n", output->second.unfinished_line.empty() ? "" : "\n",
                          job.latest ? db::to_string(job.conclusion) : job.detail));
  outputs_.erase(job.id);
}

void Report::log(db::Id job, std::string_view bytes) {
  Output& output = outputs_[job];
  std::string lines;
  const auto end_line = [&](std::string_view rest) {
    lines += output.prefix;
    if (screen_.terminal.needs_taming()) {
      const std::string line = screen_.terminal.tame(output.unfinished_line.append(rest));
      if (line.starts_with(step_mark)) output.step = printable(abbreviate(line.substr(step_mark.size())));
      lines += line;
    } else {
      lines.append(output.unfinished_line).append(rest);
    }
    lines += '\n';
    output.unfinished_line.clear();
  };
  for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    end_line(bytes.substr(0, end));
    bytes.remove_prefix(end + 1);
  }
  output.unfinished_line += bytes;
  if (output.unfinished_line.size() > max_held_bytes) end_line("");
  screen_.write(lines);
}

void Report::note(std::string_view text) const { screen_.write(fmt::format("{}\n", text)); }

std::string Report::progress_of(const db::Job& job) {
  constexpr std::string_view spinner = R"(|/-\)";
  const Terminal& terminal = screen_.terminal;
  const Duration time = now() - job.started_at;
  return fmt::format("{} {} {}{}  {}", spinner.at(std::max(time, 0ms) / 200ms % spinner.size()), stopwatch(time),
                     terminal.paint(Colour::bold, printable(job.name)), job.cards.empty() ? "" : " on " + job.cards,
                     terminal.paint(Colour::faint, outputs_[job.id].step));
}

void Report::show_progress(std::span<const db::Job> jobs) {
  if (jobs.empty()) return screen_.set_status({});
  const Terminal& terminal = screen_.terminal;
  Strings lines;
  for (const db::Job& job : jobs) {
    if (job.is_on_runner() && std::ssize(lines) < terminal.rows() / 3) lines.push_back(progress_of(job));
  }
  const auto count = [&](db::Job::Status status) { return std::ranges::count(jobs, status, &db::Job::status); };
  const auto done = count(db::Job::Status::done);
  const auto running = count(db::Job::Status::running);
  lines.push_back(fmt::format("  {} {} of {} jobs done, {} running, {} waiting", stopwatch(now() - started_at_), done,
                              jobs.size(), running, std::ssize(jobs) - done - running));
  if (const auto failed = std::ranges::count_if(jobs, &db::Job::spoils_run))
    lines.back() += ", " + terminal.paint(Colour::red, fmt::format("{} failed", failed));
  screen_.set_status(lines);
}

// On a terminal, its last lines have scrolled away among other jobs'. Elsewhere they can be searched for.
std::string Report::failure_of(const db::Job& job, bool has_case_report) const {
  if (logs_.size(job.id) == 0) return "";
  const Terminal& terminal = screen_.terminal;
  std::string text;
  if (terminal.is_live() && !has_case_report) {
    const std::string tail = logs_.tail(job.id, 8 << 10);
    // Later steps, such as a clean-up, would hide the one that failed.
    const Strings lines = split(tail.substr(0, tail.rfind("\nError: ")), "\n");
    for (const auto& line : std::span{lines}.last(std::min(lines.size(), tail_lines)))
      text += fmt::format("{:12}{} {}\n", "", terminal.paint(Colour::faint, "|"), terminal.tame(utf8_head(line, 300)));
  }
  return text + fmt::format("{:12}Log: {}\n", "", logs_.path(job.id).string());
}

std::string Report::what_next(std::span<const db::Job> jobs) const {
  if (std::ranges::none_of(jobs, &db::Job::spoils_run)) return "";
  const auto option = [](const char* name, const fs::path& value) {
    return value.empty() ? "" : " " + shell_words({name, value});
  };
  const std::string data = option("--data", options_.data);
  std::string again = data + option("--runner", options_.runner_file);
  for (const auto& variable : options_.variables) again += option("--var", variable);
  for (const auto& secret : options_.secrets) again += option("--secret", secret.substr(0, secret.find('=')) + "=...");
  std::vector<std::pair<std::string, std::string_view>> commands;
  if (std::ranges::any_of(jobs, can_be_rerun)) {
    commands.emplace_back("rerun" + again, "what failed, on the same files");
  } else {
    commands.emplace_back("check", "the mistakes in the workflows");
  }
  commands.emplace_back("rerun all" + again, "everything, with your edits");
  commands.emplace_back("dashboard" + data, "logs and cases in a browser");
  std::size_t width = 0;
  for (const auto& [command, purpose] : commands) width = std::max(width, display_width(command));
  std::string text = "\n\nNext:";
  for (const auto& [command, purpose] : commands) {
    text += fmt::format("\n  {}  # {}",
                        screen_.terminal.paint(Colour::bold, fmt::format("paddock {:{}}", command, width)), purpose);
  }
  return text;
}

int Report::finish(db::Database& database, std::span<const db::Job> jobs) {
  show_progress({});
  const auto count = [&](Conclusion conclusion) { return std::ranges::count(jobs, conclusion, &db::Job::conclusion); };
  const auto failed = std::ranges::count_if(jobs, &db::Job::spoils_run);
  // Only a job that this host could not take is skipped with a reason.
  const auto unplaced = std::ranges::count_if(
      jobs, [](const auto& job) { return job.conclusion == Conclusion::skipped && !job.detail.empty(); });
  const bool nothing_ran =
      failed == 0 && count(Conclusion::skipped) == std::ssize(jobs) && (jobs.empty() || unplaced > 0);

  std::string text = jobs.empty() ? "" : "\n";
  Json list = Json::array();
  std::string failures;  // These come last, where the eye falls.
  std::size_t detailed = 0;
  for (const db::Job& job : jobs) {
    std::string& part = job.spoils_run() ? failures : text;
    part += describe(job, screen_.terminal);
    list.push_back({{"name", job.name},
                    {"conclusion", db::to_string(job.conclusion)},
                    {"attempt", job.attempt},
                    {"outputs", Json::parse(job.outputs)}});
    const auto reports = dispatch::reports_of(database, job.id);
    const auto totals = totals_of(reports);
    for (const auto& report : reports) {
      for (const auto& line : split(to_plain_text(report), "\n")) part += fmt::format("{:12}{}\n", "", line);
    }
    if (job.spoils_run() && ++detailed <= max_detailed_failures) part += failure_of(job, totals.failed > 0);
    if (!reports.empty())
      list.back()["tests"] = {{"ran", totals.ran},
                              {"passed", totals.passed},
                              {"failed", totals.failed},
                              {"flaky", totals.flaky},
                              {"skipped", totals.skipped}};
  }
  text += failures;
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
  note(text + what_next(jobs));
  const bool passed = failed == 0 && !nothing_ran && !lacks_coverage;
  const auto conclusion = passed ? "success" : count(Conclusion::failure) == 0 && failed > 0 ? "cancelled" : "failure";
  if (options_.json) fmt::print("{}\n", dump_json({{"conclusion", conclusion}, {"jobs", list}}));
  return passed ? success : finding;
}

}  // namespace paddock::app
