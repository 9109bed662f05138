#include "runners/dispatch/coverage/verdict.hpp"

#include <cmath>

#include "base/git/refs.hpp"
#include "base/text/markdown.hpp"
#include "runners/dispatch/cases/attempts.hpp"
#include "runners/dispatch/coverage/patch.hpp"
#include "runners/dispatch/waivers.hpp"
#include "workflows/model/action.hpp"

namespace paddock::dispatch {
namespace {

using db::Job;
using State = db::CoverageVerdict::State;
using Marks = std::vector<db::CoverageMark>;

constexpr std::size_t max_listed = 20;

std::ptrdiff_t count_coverage_steps(const workflows::Job& job) {
  return std::ranges::count_if(job.steps, [](const workflows::Step& step) {
    if (!equals_ignoring_case(std::string_view{step.uses}.substr(0, 8), "paddock/")) return false;
    const auto action = workflows::parse_action_ref(step.uses);
    return action && action->kind == workflows::ActionRef::Kind::coverage;
  });
}

// A step within an action is known only once one of its job's legs has reported.
std::vector<const Job*> reporters(db::Database& database, JobTree& tree, const Marks& uploads) {
  std::map<std::string, std::set<std::string>> keys;  // By workflow.
  const auto keys_in = [&](const std::string& workflow) -> std::set<std::string>& {
    const auto [found, is_new] = keys.try_emplace(workflow);
    for (const auto& job :
         is_new ? std::span{tree.plan().workflow(workflow).jobs} : std::span<const workflows::Job>{}) {
      if (count_coverage_steps(job) > 0) found->second.insert(job.id);
    }
    return found->second;
  };
  for (const auto& upload : uploads) {
    const Job job = db::find_job(database, upload.job).value();
    keys_in(job.workflow).insert(job.key);
  }
  std::vector<const Job*> jobs;
  for (Job* root : tree.children(0)) {
    for (const Job* job : tree.subtree(*root)) {
      if (!job->is_call && job->shown && keys_in(job->workflow).contains(job->key)) jobs.push_back(job);
    }
  }
  return jobs;
}

struct Evidence {
  Strings awaited;
  Strings gaps;  // Markdown.
  std::vector<db::Id> uploads;
};

Evidence gather(db::Database& database, JobTree& tree, const std::vector<const Job*>& jobs, const Marks& uploads) {
  Evidence evidence;
  for (const Job* job : jobs) {
    if (job->status != Job::Status::done) evidence.awaited.push_back(job->name);
  }
  if (!evidence.awaited.empty()) return evidence;
  const bool run_has_failed = std::ranges::any_of(db::latest_jobs(database, tree.run().id), &Job::failed);
  for (const Job* job : jobs) {
    const auto gap = [&](const std::string& why) {
      evidence.gaps.push_back(fmt::format("- {}: {}\n", markdown::code(job->name), why));
    };
    const auto reported = std::ranges::count(uploads, job->id, &db::CoverageMark::job);
    if (reported == 0) {
      // A job or step that its own condition skips owes nothing.
      if (job->failed()) gap("it ended before it reported");
      if (job->conclusion == Job::Conclusion::skipped && (run_has_failed || !job->detail.empty()))
        gap("it did not run");
      continue;
    }
    if (job->failed() && reported < count_coverage_steps(tree.definition(*job)))
      gap("it ended before all of its coverage steps had reported");
    for (const auto& upload : uploads) {
      if (upload.member != member_of(*job)) continue;
      if (!upload.complete || !upload.problem.empty())
        gap(upload.complete ? markdown::code(upload.problem) : "its report was cut short");
      evidence.uploads.push_back(upload.id);
    }
  }
  return evidence;
}

struct Group {
  double min_patch = 0;
  Strings exclude;
  protocol::CoveredFiles files;
};

std::map<std::string, Group> merge_uploads(db::Database& database, const std::vector<db::Id>& uploads) {
  std::map<std::string, Group> groups;
  for (const db::Id id : uploads) {
    const auto upload = db::find_upload(database, id);
    const auto terms = Json::parse(upload.terms).get<protocol::AddCoverage>();
    const auto paths = nlohmann::json::parse(upload.paths);
    Group& group = groups[upload.name];
    group.min_patch = std::max(group.min_patch, terms.min_patch);
    std::ranges::copy(terms.exclude, std::back_inserter(group.exclude));
    for (const auto& file : db::files_of(database, id)) {
      if (paths.contains(file.path)) merge_into(group.files[paths[file.path].get<std::string>()], file.lines);
    }
  }
  return groups;
}

// Rounded down, so that 89.99 never shows as 90.
std::string percent(const LineCount& count) {
  return fmt::format("{:g}%", std::floor((count.percent() * 10) + 1e-9) / 10);
}

std::string patch_cell(const LineCount& patch) {
  return patch.total == 0 ? "none measured" : fmt::format("{} ({} of {})", percent(patch), patch.hit, patch.total);
}

std::string project_cell(const LineCount& project, const Json& base) {
  if (base.is_null()) return percent(project) + ", with no base to compare";
  return fmt::format("{}, {:+.2f} against the base", percent(project),
                     project.percent() - base.get<LineCount>().percent());
}

void weigh(db::Database& database, const db::Run& run, const Evidence& evidence, db::CoverageVerdict& verdict) {
  const auto patch = db::run_document(database, run.id, patch_document).get<Patch>();
  const auto base = db::coverage_on_branch(database, run.repository,
                                           run.base_ref.empty() ? run.slot : git::branch_ref(run.base_ref), run.id);
  const Json base_totals = base ? Json::parse(base->totals) : Json{};
  verdict.state = State::passed;
  verdict.summary = "| | Changed lines | Needed | Project |\n|---|---|---|---|\n";
  Strings titles;
  Strings unreported;
  Strings unread;
  std::vector<protocol::Annotation> missed;
  Json totals;
  for (const auto& [name, group] : merge_uploads(database, evidence.uploads)) {
    Measurement found = measure(group.files, patch, group.exclude);
    const bool is_known = found.unread.empty();
    const bool passes = (is_known ? found.patch.percent() : 0) + 1e-9 >= group.min_patch;
    if (!passes) verdict.state = State::failed;
    const std::string of_patch = is_known ? patch_cell(found.patch) : "not known";
    verdict.summary +=
        fmt::format("| {} {} | {} | {:g}% | {} |\n", passes ? "✅" : "❌", name.empty() ? "" : markdown::cell(name),
                    of_patch, group.min_patch, project_cell(found.project, json_at(base_totals, {name})));
    titles.push_back(fmt::format("{}changed lines {}{}, project {}", name.empty() ? "" : name + ": ", of_patch,
                                 passes || !is_known ? "" : fmt::format(", under {:g}%", group.min_patch),
                                 percent(found.project)));
    totals[name] = found.project;
    std::ranges::move(found.unreported, std::back_inserter(unreported));
    std::ranges::move(found.unread, std::back_inserter(unread));
    std::ranges::move(found.missed, std::inserter(missed, passes ? missed.end() : missed.begin()));
  }
  Strings places;
  for (const auto& one : missed)
    places.push_back(
        fmt::format("{}:{}{}", one.file, one.line, one.end_line > one.line ? fmt::format("-{}", one.end_line) : ""));
  if (!places.empty()) verdict.summary += "\nNot covered: " + markdown::code_list(places, max_listed) + "\n";
  if (!unreported.empty())
    verdict.summary += "\nIn no report, so counted as missed unless `exclude` names them: " +
                       markdown::code_list(unreported, max_listed) + "\n";
  if (!unread.empty())
    verdict.summary +=
        "\nToo large to compare, so split them or name them in `exclude`: " + markdown::code_list(unread, max_listed) +
        "\n";
  missed.resize(std::min(missed.size(), protocol::max_annotations));
  verdict.title = join(titles, "; ");
  verdict.missed = dump_json(missed);
  verdict.totals = dump_json(totals);
}

}  // namespace

bool judge_coverage(db::Database& database, JobTree& tree) {
  const db::Run& run = tree.run();
  const Marks uploads = db::uploads_of(database, run.id);
  const auto jobs = reporters(database, tree, uploads);
  const auto earlier = db::find_coverage(database, run.id);
  if (jobs.empty() && !earlier) return false;
  Evidence evidence = gather(database, tree, jobs, uploads);
  db::CoverageVerdict verdict{.run = run.id,
                              .basis = dump_json({evidence.awaited.size(), evidence.gaps, evidence.uploads})};
  if (earlier && earlier->basis == verdict.basis) return false;

  if (!evidence.awaited.empty()) {
    verdict.title = fmt::format("Waiting for {} of {} jobs", evidence.awaited.size(), jobs.size());
    verdict.summary = "It is judged once every job that measures coverage has ended.\n";
  } else if (!evidence.gaps.empty()) {
    verdict.state = State::failed;
    verdict.title = "Coverage data is missing";
    evidence.gaps.resize(std::min(evidence.gaps.size(), max_listed));
    verdict.summary = "It is judged again when these jobs have run again:\n\n" + join(evidence.gaps, "");
  } else if (evidence.uploads.empty()) {
    verdict.state = State::skipped;
    verdict.title = "Not measured";
    verdict.summary = "Each job or step that measures coverage was skipped by its own condition.\n";
  } else {
    weigh(database, run, evidence, verdict);
  }
  database.save(verdict);
  return true;
}

Strings coverage_jobs(db::Database& database, JobTree& tree) {
  Strings names;
  for (const Job* job : reporters(database, tree, db::uploads_of(database, tree.run().id))) names.push_back(job->name);
  return names;
}

bool lacks_coverage(db::Database& database, JobTree& tree, const Job& job) {
  if (job.lease.empty()) return true;
  const auto is_good = [](const db::CoverageMark& upload) { return upload.complete && upload.problem.empty(); };
  Marks own = db::uploads_of(database, job.run);
  std::erase_if(own, [&](const auto& upload) { return upload.job != job.id; });
  if (std::ssize(own) < count_coverage_steps(tree.definition(job))) return true;
  return !own.empty() && (!std::ranges::all_of(own, is_good) || db::lost_a_worker(database, job.id) ||
                          std::ranges::any_of(reports_of(database, job.id), &SuiteReport::was_cut_short));
}

std::optional<Check> coverage_check_of(db::Database& database, const db::Run& run) {
  const auto verdict = db::find_coverage(database, run.id);
  if (!verdict) return std::nullopt;
  constexpr std::array states{Check::State::queued, Check::State::success, Check::State::failure,
                              Check::State::skipped};
  Check check{.state = states.at(std::to_underlying(verdict->state)),
              .title = verdict->title,
              .summary = verdict->summary,
              .annotations = Json::parse(verdict->missed).get<std::vector<protocol::Annotation>>()};
  const Waivers waivers{database, run};
  const db::Waiver* waiver = waivers.of(std::string{coverage_check});
  if (waiver != nullptr && check.state > Check::State::success) show_as_waived(check, *waiver);
  return check;
}

}  // namespace paddock::dispatch
