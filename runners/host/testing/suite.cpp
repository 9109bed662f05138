#include "runners/host/testing/suite.hpp"

#include <re2/re2.h>

#include "base/text/unicode.hpp"

namespace paddock::testing {
namespace {

using protocol::CaseResult;

constexpr std::size_t max_problems = 10;
constexpr std::size_t max_reason_bytes = 300;
constexpr std::size_t max_shown_bytes = 64 << 10;
constexpr int max_shown_in_full = 100;  // Later failures show as much as the server keeps.
constexpr Duration time_to_hand_in = 30s;

std::string_view first_line(std::string_view text) { return trim(text).substr(0, trim(text).find('\n')); }

}  // namespace

Result<Suite> Suite::open(host::Invocation& step, const protocol::OpenSuite& request) {
  TRY_SET(const auto reply, step.job.call(request));
  for (const auto& line : {request.note, reply.notice}) {
    if (!line.empty()) step.job.log.say(line);
  }
  return Suite{step, reply.share};
}

// Frameworks quote values cut short, so parts of secrets are masked too.
std::string Suite::clean_line(std::string_view text, std::size_t max_bytes) const {
  static const RE2 colour{R"(\x1b\[[0-9;]*m)", RE2::Latin1};
  std::string line = job.log.masked(text);
  RE2::GlobalReplace(&line, colour, "");
  return abbreviate(printable(job.log.masked_error(line)), max_bytes);
}

std::string Suite::clean_output(std::string_view output, std::size_t max_bytes) const {
  const std::string masked = job.log.masked(utf8_tail(output, 2 * max_shown_bytes));
  std::string cleaned;
  for (std::string_view rest = utf8_tail(masked, max_bytes); !trim(rest).empty();) {
    const auto line = rest.substr(0, std::min(rest.find('\n'), utf8_head(rest, 4000).size()));
    rest.remove_prefix(line.size() + (rest.substr(line.size()).starts_with('\n') ? 1 : 0));
    cleaned += clean_line(line, max_bytes) + "\n";
  }
  return std::string{utf8_tail(cleaned, max_bytes)};
}

// Behind a bar, so that no line of it reads as a command, or as one of ours.
void Suite::say_output(std::string_view output) {
  const std::string text =
      clean_output(output, ++outputs_shown_ <= max_shown_in_full ? max_shown_bytes : protocol::max_case_output_bytes);
  for (std::size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1)
    say("  | " + text.substr(start, end - start));
}

void Suite::show(const CaseResult& result) {
  const std::string reason = clean_line(first_line(result.reason), max_reason_bytes);
  say(fmt::format("FAILED {}{}{}", result.name, reason.empty() ? "" : ": ", reason));
  say_output(result.output);
  if (!result.reproduce.empty()) say("  Reproduce: " + printable(result.reproduce));
}

void Suite::record(CaseResult result) {
  const bool failed = result.outcome == CaseResult::Outcome::failed;
  if (failed) show(result);
  result.group = job.log.masked(utf8_head(result.group, max_reason_bytes));
  if (!result.reason.empty()) result.reason = clean_line(first_line(result.reason), max_reason_bytes);
  result.output = failed ? clean_output(result.output, protocol::max_case_output_bytes) : "";
  result.reproduce = abbreviate(printable(job.log.masked(result.reproduce)), max_shown_bytes);
  unsent_.push_back(std::move(result));
}

void Suite::add_problem(std::string_view text) {
  const std::string line = clean_line(first_line(text), max_reason_bytes);
  if (problems_.size() == max_problems || std::ranges::count(problems_, line) > 0) return;
  problems_.push_back(line);
  note(fmt::format("Problem: {}", trim(text)));
}

void Suite::note(std::string_view text) {
  say(clean_line(first_line(text), max_shown_bytes));
  const std::string_view rest = trim(text).substr(first_line(text).size());
  say_output(rest.substr(rest.empty() ? 0 : 1));
}

void Suite::say(std::string_view line) { lines_.append(lines_.empty() ? "" : "\n").append(line); }

void Suite::flush_log() {
  if (!lines_.empty()) job.log.say(std::exchange(lines_, {}));
}

protocol::ExchangeCases Suite::next_exchange() const {
  constexpr std::size_t field_bytes = 120;
  protocol::ExchangeCases request{.share = share, .problem = join(problems_, "; ")};
  std::size_t bytes = 0;
  for (const CaseResult& result : unsent_) {
    bytes += field_bytes + result.name.size() + result.reason.size() + result.output.size() + result.reproduce.size();
    if (bytes > protocol::chunk_bytes / 2) break;  // Escapes may double it.
    request.results.push_back(result);
  }
  return request;
}

void Suite::confirm(std::size_t results) {
  unsent_.erase(unsent_.begin(), unsent_.begin() + static_cast<std::ptrdiff_t>(results));
}

Result<> Suite::close() {
  flush_log();
  const host::Scoped deadline{job.deadline, std::max(job.deadline, host::JobState::Clock::now() + time_to_hand_in)};
  do {  // At least once, which gives back the cases that it holds.
    const auto request = next_exchange();
    TRY(job.call(request));
    confirm(request.results.size());
  } while (has_unsent_results());
  TRY_SET(const auto reply, job.call(protocol::CloseSuite{.share = share, .problem = join(problems_, "; ")}));
  if (!trim(reply.text).empty()) job.log.say(trim(reply.text));
  const Json totals = reply.totals;
  for (const char* name : {"ran", "passed", "failed", "flaky", "skipped"}) outputs_[name] = dump_json(totals[name]);
  if (!reply.failure.empty()) return fail("{}", reply.failure);
  return {};
}

}  // namespace paddock::testing
