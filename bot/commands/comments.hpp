#pragma once

#include "bot/context.hpp"

namespace paddock::bot {

// Reads the state, decides a comment's commands in one transaction, and sends what can go at once.
Task<Result<>> on_comment(Context& context, Event event);

// The same for the label that a pull request's event has added, if that is a command.
Task<Result<>> on_label(Context& context, Event event);

struct CommandSpec;
struct Request;
// Why its author may not give that command; empty if they may.
std::string refusal_of(const Request& request, const CommandSpec& spec);

}  // namespace paddock::bot
