// What a step prints, and what it writes to GITHUB_ENV and GITHUB_OUTPUT.
#include "runners/host/worker/command_files.hpp"
#include "runners/host/worker/workflow_commands.hpp"
#include "tests/fuzz/target.hpp"

namespace paddock::fuzz {
namespace {

using namespace host;

constexpr std::string_view secret = "hunter2";

// The log, and then all else that the commands leave.
std::string effect_of(std::string_view output, std::size_t bytes_per_write) {
  std::string shown;
  Log log{[&](std::string_view bytes) { shown += bytes; }};
  protocol::Report report;
  StepResult step;
  WorkflowCommands commands{log, report, "/workspace"};
  commands.direct_to(&step);
  commands.shows_debug = true;
  log.on_command([&](std::string_view line) { return commands.handle(line); });
  log.add_mask(secret);
  for (std::size_t at = 0; at < output.size(); at += bytes_per_write) log.write(output.substr(at, bytes_per_write));
  log.flush();

  require(report.annotations.size() <= protocol::max_annotations);
  for (const auto& annotation : report.annotations) require(annotation.line >= 0 && annotation.column >= 0);
  shown += dump_json(report);
  require(!shown.contains(secret));
  return shown + dump_json(step.outputs) + dump_json(step.state);
}

void take_output(std::string_view output) { require(effect_of(output, output.size()) == effect_of(output, 3)); }

void take_assignments(std::string_view text) {
  const auto assignments = parse_assignments(text);
  if (!assignments) return;
  const std::string end(text.size() + 1, 'E');
  std::string rewritten;
  for (const auto& [name, value] : *assignments) {
    require(!name.empty() && name.find_first_of("=\n") == std::string::npos);
    // Neither a closing carriage return nor a name's closing < can be told from the syntax around it.
    if (value.contains('\r') || name.ends_with('<') || text.size() > 4096) return;
    rewritten += fmt::format("{0}<<{1}\n{2}\n{1}\n", name, end, value);
  }
  require(parse_assignments(rewritten) == *assignments);
}

const Target step_output{"step-output", take_output};
const Target env_files{"env-files", take_assignments};

}  // namespace
}  // namespace paddock::fuzz
