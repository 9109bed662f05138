#include "workflows/plan/trigger.hpp"

#include <algorithm>

#include "base/git/refs.hpp"
#include "workflows/model/filter.hpp"

namespace paddock::workflows {
namespace {

// Whether any of the names is wanted and not ignored.
bool passes(const Strings& wanted, const Strings& ignored, const Strings& names) {
  if (wanted.empty() && ignored.empty()) return true;
  const Filter filter{wanted.empty() ? ignored : wanted};
  return std::ranges::any_of(names, [&](const std::string& name) { return filter.matches(name) != wanted.empty(); });
}

bool passes_types(const Trigger& trigger, const std::string& action) {
  if (action.empty()) return true;
  if (!trigger.types.empty()) return std::ranges::find(trigger.types, action) != trigger.types.end();
  return !is_pull_request_event(trigger.event) || action == "opened" || action == "synchronize" || action == "reopened";
}

bool passes_schedule(const Trigger& trigger, const std::string& cron) {
  return cron.empty() || std::ranges::find(trigger.crons, cron) != trigger.crons.end();
}

bool passes_filters(const Trigger& trigger, const Event& event) {
  const bool filters_branches = !trigger.branches.empty() || !trigger.branches_ignore.empty();
  const bool filters_tags = trigger.event == "push" && (!trigger.tags.empty() || !trigger.tags_ignore.empty());
  // A filter on one kind of ref alone shuts out the other kind. Paths are not looked at for a tag.
  if (git::is_tag(event.ref)) {
    return filters_tags ? passes(trigger.tags, trigger.tags_ignore, {git::short_name(event.ref)}) : !filters_branches;
  }
  if (!event.ref.empty()) {
    const auto branch = git::is_branch(event.ref) ? git::short_name(event.ref) : event.ref;
    if (filters_branches ? !passes(trigger.branches, trigger.branches_ignore, {branch}) : filters_tags) return false;
  }
  return !event.changed_paths || passes(trigger.paths, trigger.paths_ignore, *event.changed_paths);
}

}  // namespace

bool is_triggered(const Workflow& workflow, const Event& event) {
  return std::ranges::any_of(workflow.triggers, [&](const Trigger& trigger) {
    return trigger.event == event.name && passes_types(trigger, event.action) && passes_schedule(trigger, event.cron) &&
           passes_filters(trigger, event);
  });
}

}  // namespace paddock::workflows
