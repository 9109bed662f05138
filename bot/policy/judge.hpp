#pragma once

#include "bot/context.hpp"

// Holds a pull request to its repository's policy: the welcome, the template, approvals and config.yml itself.
namespace paddock::bot {

enum class Occasion {
  change,      // To the pull request or its reviews.
  request,     // By a person, so nothing found earlier is reused.
  new_policy,  // These two can touch every pull request, so they give way when quota runs low.
  routine      // Nothing is known to have changed, so the results stand if GitHub cannot be read.
};

// These two are part of the caller's transaction. Judging has a lane of its own, as a first fetch can take minutes.
void ask_to_judge(Context& context, db::PullKey pull, Occasion occasion = Occasion::change, Duration delay = {});
void ask_to_welcome(Context& context, db::PullKey pull);

inline constexpr std::string_view judging_kind = "judge ";  // Followed by the occasion.
Task<Result<>> judge_pull(Context& context, Event event);

// Changes whenever the pull request does. It takes GitHub's JSON, from a list too.
std::string fingerprint_of(const Json& pull);

}  // namespace paddock::bot
