#include "bot/policy/waivers.hpp"

#include "bot/policy/checks.hpp"
#include "bot/policy/judge.hpp"
#include "db/waivers.hpp"

namespace paddock::bot {

void apply_waivers(Context& context, db::PullKey pull) {
  if (const auto run = db::newest_run_in_slot(context.database, pull.repository, pull_ref(pull.pull)))
    context.runs.follow_waivers(*run);
  show_policy_checks(context, pull);
  ask_to_judge(context, pull);  // For the template's comment.
}

void follow_waiver_labels(Context& context, db::Id repository, const actions::Pull& pull) {
  const db::PullKey key{repository, pull.number};
  std::set<std::string> outdated;
  bool changed = false;
  for (const db::Waiver& waiver : db::waivers_by_label(context.database, key)) {
    const bool is_current = waiver.sha == pull.head_sha && waiver.base_ref == pull.base_ref;
    const bool is_there = pull.has_label(waiver.label);
    if (pull.updated_at < waiver.labelled_at || (is_there && is_current)) continue;  // The first is a read that lags.
    if (is_there) outdated.insert(waiver.label);
    db::delete_waiver(context.database, waiver.id);
    changed = changed || is_current;
  }
  for (const auto& label : outdated) context.outbox.remove_label(key, label);
  if (changed) apply_waivers(context, key);
}

}  // namespace paddock::bot
