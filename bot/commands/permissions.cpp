#include "bot/commands/permissions.hpp"

#include "base/text/markdown.hpp"

namespace paddock::bot {
namespace {

// Empty if they may.
std::string why_not_waive(const Request& request) {
  if (!request.policy)
    return "`.paddock/config.yml` or the re-run rules on the default branch are broken, so nobody can waive.\n\n" +
           markdown::code_block(utf8_head(request.policy.error().message, 4000));
  const Strings& allowed = request.policy->policy.may_waive;
  if (allowed.empty())
    return "Waivers are off. To turn them on, list people under `skip.allowed` in `.paddock/config.yml`.";
  if (request.may_waive.value_or(false)) return "";
  return fmt::format(
      "Only {} can waive. Ask one of them.{}", list_names(allowed),
      request.may_waive ? "" : " Teams cannot be read: " + markdown::code(request.may_waive.error().message) + ".");
}

}  // namespace

bool is_author(const Request& request) {
  return !request.pull.author.empty() && equals_ignoring_case(request.pull.author, request.comment.author);
}

std::string refusal_of(const Request& request, const CommandSpec& spec) {
  const bool open_to_author = spec.who == CommandSpec::Who::author_and_writers;
  const bool waives = spec.who == CommandSpec::Who::allowed_to_waive;
  if (!waives && !request.is_writer && !(open_to_author && is_author(request))) {
    return fmt::format("`/{}` is for {}people with write access. Ask one of them to comment it.", spec.name,
                       open_to_author ? "the pull request's author and " : "");
  }
  if (!request.pull.open && spec.needs_open_pull)
    return fmt::format("This pull request is closed. Reopen it, then comment `/{}` again.", spec.name);
  return waives ? why_not_waive(request) : "";
}

}  // namespace paddock::bot
