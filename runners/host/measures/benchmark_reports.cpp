#include "runners/host/measures/benchmark_reports.hpp"

#include <re2/re2.h>

#include <numeric>

#include "base/text/unicode.hpp"

namespace paddock::host {
namespace {

Result<Json> find_json(std::string_view text) {
  static const RE2 start{R"re((\{\s*"(?:context|machine_info|benchmarks)"))re", RE2::Latin1};
  re2::StringPiece opening;
  if (!RE2::PartialMatch({text.data(), text.size()}, start, &opening))
    return fail("it holds no JSON of Google Benchmark or pytest-benchmark");
  std::string json{opening.data(), text.end()};
  // Google Benchmark writes these for counters, and JSON has no such numbers.
  RE2::GlobalReplace(&json, R"((": )-?(?:NaN|Infinity|nan|inf)\b)", "\\1null");
  for (auto end = json.rfind('}'), tries = std::size_t{0}; end != std::string::npos && tries < 20;
       end = json.rfind('}', end - 1), ++tries) {
    if (auto parsed = parse_json(std::string_view{json}.substr(0, end + 1))) return parsed;
  }
  return fail("its JSON is cut short or mixed with other output");
}

double seconds_of(const Json& entry) {
  static const std::map<std::string, double> units{{"", 1e-9}, {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  const Json& time = entry.contains("stats") ? json_at(entry, {"stats", "median"}) : json_at(entry, {"real_time"});
  const auto unit = units.find(entry.contains("stats") ? "s" : text_at(entry, {"time_unit"}));
  return time.is_number() && unit != units.end() ? time.get<double>() * unit->second : -1;
}

std::string name_of(const Json& entry) {
  for (const char* key : {"fullname", "run_name"}) {
    if (auto name = text_at(entry, {key}); !name.empty()) return name;
  }
  return text_at(entry, {"name"});
}

}  // namespace

Result<protocol::Timings> read_benchmark_report(std::string_view text) {
  TRY_SET(const Json report, find_json(text));
  std::map<std::string, std::vector<double>> samples;
  protocol::Timings medians;
  for (const Json& entry : json_at(report, {"benchmarks"})) {
    const std::string name = name_of(entry);
    const std::string aggregate = text_at(entry, {"aggregate_name"});
    if (json_at(entry, {"error_occurred"}) == true)
      return fail("{} failed: {}", quote(abbreviate(name)), abbreviate(text_at(entry, {"error_message"}), 300));
    if (json_at(entry, {"skipped"}) == true || (!aggregate.empty() && aggregate != "median")) continue;
    const double seconds = seconds_of(entry);
    if (seconds < 0) return fail("{} has no time", quote(abbreviate(name)));
    aggregate.empty() ? samples[name].push_back(seconds) : void(medians[name] = seconds);
  }
  for (auto& [name, times] : samples) {
    std::ranges::sort(times);
    medians.try_emplace(name, std::midpoint(times[(times.size() - 1) / 2], times[times.size() / 2]));
  }
  if (medians.size() > protocol::max_benchmarks) return fail("it has over {} benchmarks", protocol::max_benchmarks);
  if (medians.empty()) return fail("it has no benchmark");
  return medians;
}

}  // namespace paddock::host
