#include "base/text/markdown.hpp"
#include "base/text/unicode.hpp"
#include "bot/commands/commands.hpp"
#include "bot/commands/request.hpp"
#include "bot/policy/picks.hpp"

namespace paddock::bot {
namespace {

using db::Pick;

constexpr std::size_t max_branches = 10;

void ask_for(Request& request, std::string branch) {
  db::Database& database = request.context.database;
  const db::Comment& comment = request.comment;
  Pick pick{.repository = comment.repository,
            .pull = comment.pull,
            .branch = std::move(branch),
            .asked_by = comment.author,
            .comment = comment.id,
            .label = request.label.name,
            .labelled_at = request.label.added_at};
  if (!request.pull.open && !request.pull.merged())
    return request.refuse(name_of(pick) + " needs a merged pull request, and this one was closed without merging.");
  for (const Pick& other : db::picks_of(database, {pick.repository, pick.pull})) {
    if (other.branch == pick.branch && other.state != Pick::State::over)
      return request.note(name_of(pick) + " has been asked for already.");
  }
  database.save(pick);
  follow_picks(request.context, pick.repository, request.pull);
  if (request.pull.merged()) {
    request.comment.started = true;
  } else {
    request.note(name_of(pick) + " will be opened once this pull request is merged.");
  }
}

// A comment's letter case is lost, and a label's is not.
void ask_for_backport(Request& request, const std::string& typed) {
  Strings matches = request.branches;
  std::erase_if(matches, [&](const std::string& branch) { return fold(branch) != fold(typed); });
  if (!request.label.name.empty() && std::ranges::count(matches, typed) > 0) matches = {typed};
  if (matches.empty()) {
    const auto guess = closest_match(utf8_head(typed, 250), request.branches);
    request.refuse(fmt::format("There is no branch {}.{}", markdown::code(typed),
                               guess ? " Try " + markdown::code("/cherry-pick " + *guess) + "." : ""));
  } else if (matches.size() > 1) {
    request.refuse(fmt::format("The branches {} differ only in letter case. Use a label such as {}.",
                               list_names(matches), markdown::code("cherry-pick: " + matches.front())));
  } else if (matches.front() == request.pull.base_ref) {
    request.refuse(
        fmt::format("{} is this pull request's own base. Name another branch.", markdown::code(matches.front())));
  } else {
    ask_for(request, matches.front());
  }
}

void cherry_pick(Request& request, const workflows::Command& command) {
  const Strings branches = split(command.arguments, ", \t");
  if (branches.empty() || branches.size() > max_branches || command.over_limit)
    return request.refuse(fmt::format("Name the branch, or up to {}, as in `/cherry-pick release/1.0`.", max_branches));
  for (const auto& branch : branches) ask_for_backport(request, branch);
}

void revert(Request& request, const workflows::Command& /*command*/) { ask_for(request, ""); }

}  // namespace

const CommandSpec cherry_pick_command{
    .name = "cherry-pick",
    .usage = "/cherry-pick BRANCH",
    .summary = "opens a pull request with this change into that branch, once this one is merged.",
    .who = CommandSpec::Who::writers,
    .needs_branches = true,
    .needs_open_pull = false,
    .run = cherry_pick};

const CommandSpec revert_command{.name = "revert",
                                 .usage = "/revert",
                                 .summary = "opens a pull request that undoes this one, once it is merged.",
                                 .who = CommandSpec::Who::writers,
                                 .needs_open_pull = false,
                                 .run = revert};

}  // namespace paddock::bot
