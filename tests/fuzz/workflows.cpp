// The files that a repository holds for us.
#include <algorithm>

#include "base/system/file.hpp"
#include "tests/fuzz/target.hpp"
#include "workflows/check/check.hpp"
#include "workflows/config.hpp"
#include "workflows/model/action.hpp"
#include "workflows/model/filter.hpp"
#include "workflows/model/workflow.hpp"
#include "workflows/plan/cron.hpp"
#include "workflows/plan/matrix.hpp"
#include "workflows/policy/template.hpp"
#include "workflows/rerun/targets.hpp"
#include "workflows/tensor/cases.hpp"

namespace paddock::fuzz {
namespace {

using namespace workflows;

// Gives whether `paddock check` finds an error.
bool check_file(const SourceFile& source) {
  const Diagnostics found = check_files({{source.path, source.text}}, {source.path})[source.path];
  for (const Diagnostic& diagnostic : found)
    require(diagnostic.at.line >= 1 && diagnostic.at.column >= 1 && !diagnostic.message.empty());
  require(render(found, source).size() < (1U << 20U) + (100 * source.text.size()));
  return has_errors(found);
}

void take_workflow(std::string_view text) {
  const SourceFile source{".paddock/workflows/ci.yml", std::string{text}};
  const bool is_refused = check_file(source);
  const auto workflow = parse_workflow(source);
  if (!workflow) return require(is_refused && has_errors(workflow.error()));
  require(!workflow->jobs.empty());
  for (const Job& job : workflow->jobs) {
    require(std::ranges::count(workflow->jobs, job.id, &Job::id) == 1);
    for (const auto& need : job.needs)
      require(need != job.id && std::ranges::count(workflow->jobs, need, &Job::id) == 1);
    require(job.call.has_value() == job.steps.empty() || !workflow->unsupported.empty());
    // Steps travel to the runner as JSON.
    const Json steps = job.steps;
    require(dump_json(steps.get<std::vector<Step>>()) == dump_json(steps));
    if (const auto legs = expand_matrix(json_at(job.strategy, {"matrix"})))
      require(!legs->empty() && legs->size() <= 256);
  }
}

void take_config(std::string_view text) {
  const SourceFile source{".paddock/config.yml", std::string{text}};
  const auto config = parse_config({&source, 1});
  if (!config) return require(check_file(source));
  std::vector<KnownJob> jobs;
  for (const Rule& rule : config->rules) jobs.push_back({rule.job});
  const Strings targets = rule_targets(config->rules);
  require(!resolve_rerun({"re-run", targets.back()}, config->rules, jobs).empty());
  for (const auto& entry : config->quarantine) std::ignore = entry.covers("tests/test_a.py::test_b[1]", "gpu");
  require(!judge_template(config->policy, {1, "ann", "main", "### PR types\nBug fixes\n"}).title.empty());
}

void require_inside(const fs::path& path) {
  require(path.is_relative() && (path.empty() || *path.lexically_normal().begin() != ".."));
}

void take_action(std::string_view text) {
  const SourceFile source{"ci/action.yml", std::string{text}};
  const bool is_refused = check_file(source);
  if (const auto action = parse_action(source)) {
    require(!is_refused);
    require(action->composite || !action->image.empty() || !action->main.empty());
  }
  if (const auto ref = parse_action_ref(text)) require_inside(ref->path);
}

void take_cron(std::string_view text) {
  const Time start = parse_iso_time("2027-02-28T23:58:30Z");
  const auto next = next_cron_time(text, start);
  if (!next) return;
  require(check_cron(text).has_value());
  require(*next > start && next->time_since_epoch() % 1min == 0ms);
  require(next_cron_time(text, *next - 1ms) == *next);
}

// A pattern, and on the next line a name.
void take_filter(std::string_view text) {
  const std::string pattern{text.substr(0, text.find('\n'))};
  if (parse_json(dump_json(pattern)).value() != pattern) return;  // YAML gives only valid UTF-8.
  const std::string_view name = text.substr(std::min(pattern.size() + 1, text.size()));
  const bool matches = Filter{{pattern}}.matches(name);
  if (!Filter::check(pattern) || pattern.starts_with('!')) return require(!matches);
  require(!Filter{{pattern, "!" + pattern}}.matches(name));
  if (pattern.find_first_of("*?+[\\") == std::string::npos) require(matches == (name == pattern));
}

Result<Strings> cases_in(std::string_view text, tensor::Variants variants) {
  const SourceFile source{"cases.txt", std::string{text}};
  Strings lines;
  TRY(tensor::read_cases({&source, 1}, variants, [&](std::string_view line, bool) { lines.emplace_back(line); }));
  return lines;
}

void take_cases(std::string_view text) {
  // A line has as many variants as dimensions, each as long as itself.
  const bool derives = text.size() < 4096;
  const auto lines = cases_in(text, {derives, derives});
  if (!lines) return;
  // The canonical spelling is a case too, with the same meaning, and is its own canonical spelling.
  if (const auto again = cases_in(join(*lines, "\n"), {}); again || derives) require(again == *lines);
  if (const auto call = tensor::describe_call(text); call && derives && lines->size() == 1)
    require(dump_json(*call) == dump_json(tensor::describe_call(lines->front()).value()));
}

const Target workflow_files{"workflows", take_workflow};
const Target config{"config", take_config};
const Target actions{"actions", take_action};
const Target cron{"cron", take_cron};
const Target filters{"filters", take_filter};
const Target cases{"cases", take_cases};

}  // namespace
}  // namespace paddock::fuzz
