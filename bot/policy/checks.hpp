#pragma once

#include "bot/context.hpp"
#include "db/policy.hpp"
#include "workflows/policy/policy.hpp"

// The stored results of policy checks, and their showing. Each of these is part of the caller's transaction.
namespace paddock::bot {

// Stores a pull request's check in place of its earlier one of that name.
void record_check(Context& context, db::PolicyCheck check);
void record_check(Context& context, db::PolicyCheck check, const workflows::Verdict& verdict);
// For one of an earlier head, which the present head does not get.
void forget_check(Context& context, const db::PolicyCheck& check);
// For when a waiver has come or gone.
void show_policy_checks(Context& context, db::PullKey pull);
// For a closed pull request, which has no more say in the checks of its head.
void drop_policy_checks(Context& context, db::PullKey pull);
// A merge queue waits for the required checks on its own commit too.
void copy_policy_checks(Context& context, db::PullKey pull, const std::string& sha);

}  // namespace paddock::bot
