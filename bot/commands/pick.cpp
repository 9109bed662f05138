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

// Those for these branches, or else all of that kind, that still wait for the merge.
void withdraw(Request& request, bool reverts, const Strings& branches) {
  Strings names;
  for (Pick& pick : db::picks_of(request.context.database, {request.comment.repository, request.comment.pull})) {
    if (pick.state != Pick::State::waiting || pick.reverts() != reverts ||
        (!branches.empty() && std::ranges::count(branches, fold(pick.branch)) == 0))
      continue;
    pick.state = Pick::State::over;
    request.context.database.save(pick);
    if (!pick.label.empty()) request.context.outbox.remove_label({pick.repository, pick.pull}, pick.label);
    names.push_back(name_of(pick));
  }
  if (names.empty()) return request.refuse("No such request waits for the merge.");
  for (const auto& name : names) request.note(name + " will not be opened.");
  request.comment.started = true;
}

void cherry_pick(Request& request, const workflows::Command& command) {
  Strings branches = split(command.arguments, ", \t");
  std::erase(branches, "please");
  if (std::erase(branches, "--cancel") > 0) return withdraw(request, false, branches);
  if (branches.empty() || branches.size() > max_branches || command.over_limit)
    return request.refuse(fmt::format("Name the branch, or up to {}, as in `/cherry-pick release/1.0`.", max_branches));
  for (const auto& branch : branches) ask_for_backport(request, branch);
}

// A sentence may begin with the command and mean something else.
void revert(Request& request, const workflows::Command& command) {
  if (command.arguments == "--cancel") return withdraw(request, true, {});
  if (command.arguments.empty() || command.arguments == "please") return ask_for(request, "");
  request.refuse(
      "`/revert` undoes this whole pull request, and takes no other words. To ask for that, put it on a line by "
      "itself.");
}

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
