#include "app/remote/render.hpp"

#include "base/system/terminal.hpp"
#include "base/text/unicode.hpp"
#include "base/time.hpp"

namespace paddock::app::remote {
namespace {

std::string text(const Json& value, JsonPath path) { return printable(text_at(value, path)); }
std::string number(const Json& value, std::string_view name) { return std::to_string(number_at(value, {name})); }
Time time(const Json& value, std::string_view name) { return Time{Duration{number_at(value, {name})}}; }

std::string coloured(const std::string& state) {
  using enum Colour;
  static const std::map<std::string_view, Colour> colours{
      {"failure", red},     {"sick", red},       {"offline", red},      {"success", green},
      {"online", green},    {"free", green},     {"running", yellow},   {"paused", yellow},
      {"draining", yellow}, {"drained", yellow}, {"withdrawn", yellow}, {"cancelled", yellow}};
  const auto colour = colours.find(state);
  return colour == colours.end() ? state : Terminal{stdout}.paint(colour->second, state);
}

// The first column holds states.
std::string table(const std::vector<Strings>& rows) {
  std::vector<std::size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(row[i]));
  }
  std::string lines;
  for (const Strings& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += (i == 0 ? coloured(row[i]) : row[i]) + std::string(widths[i] - display_width(row[i]) + 2, ' ');
    lines += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return lines;
}

std::string brief(Duration duration) {
  const auto seconds = std::max<std::int64_t>(duration / 1s, 0);
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m {:02}s", seconds / 60, seconds % 60);
  return seconds < 172'800 ? fmt::format("{}h {:02}m", seconds / 3600, seconds / 60 % 60)
                           : fmt::format("{}d", seconds / 86'400);
}

std::string place_of(const Json& run) {
  return number_at(run, {"pull"}) != 0 ? "#" + number(run, "pull") : text(run, {"branch"});
}

std::string time_taken(const Json& job) {
  const Time start = time(job, "started_at");
  const Time end = time(job, "finished_at");
  return start == Time{} ? "" : brief((end == Time{} ? now() : end) - start);
}

std::string remarks_on(const Json& job) {
  Strings remarks;
  if (number_at(job, {"attempt"}) > 1) remarks.push_back("attempt " + number(job, "attempt"));
  if (json_at(job, {"tolerated"}) == true && text(job, {"status"}) == "failure") remarks.emplace_back("tolerated");
  for (const char* outcome : {"failed", "flaky", "passed"}) {
    if (const auto count = number_at(job, {"tests", outcome})) remarks.push_back(fmt::format("{} {}", count, outcome));
  }
  for (const char* field : {"waits_for", "detail"}) {
    if (const std::string said = text(job, {field}); !said.empty()) remarks.push_back(abbreviate(said, 120));
  }
  return join(remarks, ", ");
}

std::string describe_hold(const Json& hold) {
  if (hold.is_null()) return {};
  const std::string reason = text(hold, {"reason"});
  return fmt::format("by {}{}{}", text(hold, {"by"}), reason.empty() ? "" : ": ", reason);
}

std::string describe_job(const Json& job) {
  if (job.is_null()) return {};
  const std::string pull = number_at(job, {"pull"}) != 0 ? "#" + number(job, "pull") : "";
  return fmt::format("{}{} {} (job {})", text(job, {"repository"}), pull, text(job, {"name"}), number(job, "job"));
}

std::string without_blanks(Strings remarks) {
  std::erase(remarks, "");
  return join(remarks, "; ");
}

}  // namespace

std::string render_runs(const Json& answer) {
  std::vector<Strings> rows{{"STATUS", "RUN", "OF", "AGE", "TITLE"}};
  for (const Json& run : json_at(answer, {"runs"})) {
    rows.push_back({text(run, {"status"}), number(run, "id"), place_of(run), brief(now() - time(run, "created_at")),
                    abbreviate(text(run, {"title"}))});
  }
  return rows.size() == 1 ? "There has been no run.\n" : table(rows);
}

std::string render_run(const Json& run, const std::string& server) {
  const std::string id = number(run, "id");
  std::string lines = fmt::format("{} {} at {}: {}\n", text(run, {"repository"}), place_of(run),
                                  text(run, {"sha"}).substr(0, 7), text(run, {"title"}));
  lines += fmt::format("Run {}: {}  {}/runs/{}\n", id, coloured(text(run, {"status"})), server, id);
  if (const std::string problem = text(run, {"problem"}); !problem.empty()) lines += problem + "\n";

  std::vector<Strings> rows{{"STATUS", "JOB", "NAME", "TIME", ""}};
  for (const Json& job : json_at(run, {"jobs"}))
    rows.push_back({text(job, {"status"}), number(job, "id"), text(job, {"name"}), time_taken(job), remarks_on(job)});
  if (rows.size() > 1) lines += "\n" + table(rows);
  if (text(run, {"status"}) == "failure" && number_at(run, {"counts", "failure"}) > 0)
    lines += fmt::format("\nSee why:    paddock logs --run {0}\nTry again:  paddock rerun --run {0}\n", id);
  return lines;
}

std::string render_fleet(const Json& fleet) {
  std::vector<Strings> rows;
  for (const Json& runner : json_at(fleet, {"runners"})) {
    const std::string group = text(runner, {"group"});
    Strings remarks{fmt::format("{} of {} slots busy", number(runner, "busy_slots"), number(runner, "slots")),
                    group.empty() ? "" : "group " + group, describe_hold(json_at(runner, {"drained"})),
                    text(runner, {"paused"})};
    for (const auto& [kind, problem] : json_at(runner, {"problems"}).items())
      remarks.push_back(printable(kind) + ": " + text(problem, {}));
    rows.push_back({text(runner, {"state"}), text(runner, {"name"}), without_blanks(remarks)});
    for (const Json& card : json_at(runner, {"cards"})) {
      rows.push_back({text(card, {"state"}), fmt::format("  {}:{}", text(card, {"kind"}), number(card, "index")),
                      without_blanks({describe_hold(json_at(card, {"withdrawn"})), text(card, {"reason"}),
                                      describe_job(json_at(card, {"holder"}))})});
    }
  }
  std::vector<Strings> queue;
  for (const Json& job : json_at(fleet, {"queue"})) {
    queue.push_back({"queued", brief(now() - time(job, "queued_at")), text(job, {"runs_on"}), describe_job(job),
                     text(job, {"waits_for"})});
  }
  const auto unlisted = number_at(fleet, {"queued"}) - std::ssize(queue);
  return (rows.empty() ? "No runner has enrolled.\n" : table(rows)) + (queue.empty() ? "" : "\n" + table(queue)) +
         (unlisted > 0 ? fmt::format("and {} more\n", unlisted) : "");
}

}  // namespace paddock::app::remote
