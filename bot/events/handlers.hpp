#pragma once

#include "bot/context.hpp"

// Events come late, twice or out of order, so each of these reads the present state and acts on that.
namespace paddock::bot {

Task<Result<>> on_push(Context& context, Event event);
Task<Result<>> on_merge_group(Context& context, Event event);

// Of one of ours, which the next update of its topic then makes anew.
Task<Result<>> on_comment_deletion(Context& context, Event event);
// GitHub's Re-run button, on one of our checks or on the whole suite.
Task<Result<>> on_button(Context& context, Event event);

}  // namespace paddock::bot
