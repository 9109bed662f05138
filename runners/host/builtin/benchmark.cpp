// paddock/benchmark.
#include <re2/re2.h>

#include "base/text/markdown.hpp"
#include "base/text/unicode.hpp"
#include "runners/host/builtin/builtin.hpp"
#include "runners/host/measures/benchmark_reports.hpp"
#include "runners/host/worker/file_search.hpp"

namespace paddock::host {
namespace {

using protocol::Timings;

constexpr int max_measurements = 3;
constexpr std::size_t max_report_bytes = 512 << 20;
constexpr std::size_t max_rows = 20;
constexpr std::size_t max_filter_bytes = 32 << 10;

struct Comparison {
  double slowdown = 1;
  std::string name;
};

// Leaves the JSON in the file "$1". The shell reads the name of a file in `run`, as it may hold quotes and variables.
std::string script_for(const std::string& run) {
  std::string file;
  RE2::PartialMatch(run, R"re(--benchmark(?:-json|_out)[= ]+((?:"[^"]*"|'[^']*'|[^\s"';&|<>])+))re", &file);
  if (file.empty() || file == "-" || file == "/dev/stdout") return "exec >\"$1\"; shift\n" + run;
  return fmt::format("paddock_report=$1; shift\n{}\ncp -- {} \"$paddock_report\"", run, file);
}

Result<Timings> measure(const Invocation& step, const Strings& only) {
  const fs::path folder = input_path(step.job.workspace, step.text("working-directory"));
  const std::string named = step.text("file");
  const fs::path report = named.empty() ? step.job.temp / "benchmark.json" : folder / named;
  fs::remove(report);  // An old one must not stand in for this run's.
  Strings patterns;
  for (const auto& name : only) patterns.push_back(RE2::QuoteMeta(name));
  const std::string filter = "^(" + join(patterns, "|") + ")$";
  const bool is_plain =
      std::ranges::all_of(only, [](const auto& name) { return RE2::FullMatch(name, R"([\w/:.=-]+)"); });
  Environment extra;
  if (!only.empty() && is_plain && filter.size() < max_filter_bytes) {
    RE2::GlobalReplace(&(extra["BENCHMARK_FILTER"] = filter), R"(\\([/:=-]))", "\\1");
  }

  const std::string script = named.empty() ? script_for(step.text("run")) : "shift\n" + step.text("run");
  StepResult ignored;
  TRY(step.job.run_program(find_program("bash", step.job.search_path())
                               ? Strings{"bash", "-eo", "pipefail", "-c", script, "bash", report}
                               : Strings{"sh", "-ec", script, "sh", report},
                           folder, extra, ignored));
  TRY_SET(const std::string text, read_file(report, max_report_bytes));
  const auto timings = read_benchmark_report(text);
  if (!timings)
    return fail("{}: {}", named.empty() ? "the command's output (if it writes a file, set the input `file`)" : named,
                timings.error().message);
  Timings masked;
  for (const auto& [name, seconds] : *timings) masked[printable(abbreviate(step.job.log.masked(name), 400))] = seconds;
  return masked;
}

// The worst first.
std::vector<Comparison> compare(const Timings& timings, const Timings& baseline) {
  constexpr double shortest = 1e-12;
  std::vector<Comparison> compared;
  for (const auto& [name, seconds] : timings) {
    if (baseline.contains(name))
      compared.push_back({std::max(seconds, shortest) / std::max(baseline.at(name), shortest), name});
  }
  std::ranges::sort(compared, std::greater{}, &Comparison::slowdown);
  return compared;
}

Strings too_slow(const std::vector<Comparison>& compared, double limit) {
  Strings names;
  for (const auto& one : compared) {
    if (one.slowdown > limit) names.push_back(one.name);
  }
  return names;
}

std::string format_seconds(double seconds) {
  for (const char* unit : {"s", "ms", "µs"}) {
    if (seconds >= 1) return fmt::format("{:.4g} {}", seconds, unit);
    seconds *= 1000;
  }
  return fmt::format("{:.4g} ns", seconds);
}

void show(JobState& job, const Timings& timings, const protocol::GetBaseline::Reply& base, double limit) {
  const auto compared = compare(timings, base.timings);
  std::string heading = fmt::format("{} measured, {} compared", timings.size(), compared.size());
  heading += base.commit.empty() ? ": the base branch has no times for this job on this model."
                                 : fmt::format(" with {}.", base.commit.substr(0, 7));
  if (base.timings.size() > compared.size())
    heading += fmt::format(" {} of its benchmarks did not run here.", base.timings.size() - compared.size());
  job.log.say(fmt::format("Benchmarks on {}: {}", job.seat.model, heading));
  std::string markdown = fmt::format("**Benchmarks** on {}: {}\n\n", markdown::code(job.seat.model), heading);
  if (!compared.empty()) markdown += "| Benchmark | Base | Here | Ratio |\n|---|---|---|---|\n";
  for (std::size_t i = 0; i < compared.size(); ++i) {
    const auto& [slowdown, name] = compared[i];
    const std::string before = format_seconds(base.timings.at(name));
    const std::string after = format_seconds(timings.at(name));
    job.log.say(fmt::format("  {:.2f} times: {}, from {} to {}", slowdown, name, before, after));
    if (i < max_rows)
      markdown += fmt::format("| {} | {} | {} | {:.2f}{} |\n", markdown::cell(name), before, after, slowdown,
                              slowdown > limit ? " ❌" : "");
  }
  job.report.summary += markdown + "\n";
}

}  // namespace

Result<> run_benchmarks(Invocation& step) {
  TRY_SET(const double limit, step.decimal("max-slowdown", 1.15, {1, 1000}));
  const std::string cards = step.job.environment()["PADDOCK_CARDS"];
  const std::string series =
      fmt::format("{} x {} {}", split(cards, ",").size(), step.job.seat.model, step.text("name"));
  if (!step.job.benchmark_series.insert(series).second)
    return fail("this job has another benchmark step of this name; give each a `name` of its own");
  TRY_SET(const auto base, step.job.call(protocol::GetBaseline{series}));
  TRY_SET(Timings timings, measure(step, {}));

  // Noise only adds time, so each keeps its best.
  Strings doubtful = too_slow(compare(timings, base.timings), limit);
  for (int count = 1; count < max_measurements && !doubtful.empty(); ++count) {
    step.job.log.say(fmt::format("Measuring {} again, as they seem slower than on the base branch.", doubtful.size()));
    TRY_SET(const Timings again, measure(step, doubtful));
    for (const auto& name : doubtful) {
      if (again.contains(name)) timings[name] = std::min(timings[name], again.at(name));
    }
    doubtful = too_slow(compare(timings, base.timings), limit);
  }
  show(step.job, timings, base, limit);
  if (base.gates && !doubtful.empty()) {
    const Comparison worst = compare(timings, base.timings).front();
    return fail(
        "{} took over {} times as long as on the base branch, in each of {} measurements. The worst, at {:.2f} times, "
        "is {}",
        doubtful.size(), limit, max_measurements, worst.slowdown, worst.name);
  }
  TRY(step.job.call(protocol::SaveBaseline{series, timings}));
  return {};
}

}  // namespace paddock::host
