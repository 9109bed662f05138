// What people write on a pull request.
#include <algorithm>
#include <set>

#include "base/json.hpp"
#include "base/text/markdown.hpp"
#include "tests/fuzz/target.hpp"
#include "workflows/policy/description.hpp"
#include "workflows/rerun/targets.hpp"

namespace paddock::fuzz {
namespace {

using namespace workflows;

void check_selection(const Selection& selection, const Command& command, std::span<const KnownJob> jobs) {
  require(std::set(selection.jobs.begin(), selection.jobs.end()).size() == selection.jobs.size());
  for (const auto& name : selection.jobs) require(std::ranges::count(jobs, name, &KnownJob::name) == 1);
  require(command.mid_line ? !selection.all && !selection.help : !selection.empty());
  // A reply that quotes the comment must not be a command itself.
  for (const auto& problem : selection.problems)
    require(find_commands(describe(problem, command.name, markdown::code)).empty());
}

// GitHub gets only valid UTF-8. Given half a character, cmark would drop the closing backtick behind it.
std::string as_posted(const std::string& markdown) { return text_at(*parse_json(dump_json(markdown)), {}); }

void take_comment(std::string_view text) {
  static const Rules rules{{"Arm / Build", {"arm"}}, {"Arm / Test", {"arm", "test"}}, {"Gone", {"old"}}};
  static const std::vector<KnownJob> jobs{
      {"Arm / Build"}, {"Arm / Test", true}, {"unit (gpu, 1)", true}, {"unit (gpu, 2)"}, {"单元 测试"}};
  const auto commands = find_commands(text);
  for (const Command& command : commands) {
    require(!command.name.empty() && !command.arguments.contains('\n'));
    require(std::ranges::count(commands, command) == 1);
    require(std::ranges::count(commands, command.name, &Command::name) <= std::int64_t{max_commands} + 1);
    require(!command.mid_line || command.name == "re-run");
    if (command.name == "re-run") check_selection(resolve_rerun(command, rules, jobs), command, jobs);
    if (command.name == "cancel") check_selection(resolve_by_name(command, jobs), command, jobs);
  }
  require(find_commands(as_posted(markdown::code_block(text))).empty());
  require(find_commands(as_posted("It says " + markdown::code(text))).empty());
}

void take_description(std::string_view text) {
  const Description description{text, {"PR types", "Description"}};
  for (const Strings& headings : {Strings{}, Strings{"PR types"}, Strings{"Description"}}) {
    const auto section = description.under(headings);
    if (!section) continue;
    require(std::ranges::none_of(section->lines, &std::string::empty));
    for (const auto& value : values_in(section->lines)) require(undecorated(value).size() <= value.size());
    require(!section->lines.empty() || !gives_answer(section->lines, {"yes"}));
  }
  require(!description.under({"Not asked for"}));
}

const Target comments{"comments", take_comment};
const Target descriptions{"descriptions", take_description};

}  // namespace
}  // namespace paddock::fuzz
