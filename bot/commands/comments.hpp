#pragma once

#include "bot/context.hpp"

namespace paddock::bot {

// Reads the state, decides a comment's commands in one transaction, and sends what can go at once.
Task<Result<>> on_comment(Context& context, Event event);

// The same for the label that a pull request's event has added, if that is a command.
Task<Result<>> on_label(Context& context, Event event);

}  // namespace paddock::bot
