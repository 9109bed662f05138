#pragma once

#include "bot/commands/commands.hpp"
#include "bot/commands/request.hpp"

// Who may give which command.
namespace paddock::bot {

// Whether the request comes from the pull request's author.
bool is_author(const Request& request);

// Why its author may not give that command; empty if they may.
std::string refusal_of(const Request& request, const CommandSpec& spec);

}  // namespace paddock::bot
