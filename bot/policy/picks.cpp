#include "bot/policy/picks.hpp"

#include <re2/re2.h>

#include "actions/new_pulls.hpp"
#include "base/git/refs.hpp"
#include "base/git/replay.hpp"
#include "base/text/markdown.hpp"
#include "base/text/shell.hpp"
#include "bot/policy/config_file.hpp"
#include "workflows/policy/template.hpp"

namespace paddock::bot {
namespace {

using db::Pick;

constexpr Duration patience = 10min;
constexpr std::size_t max_listed_conflicts = 30;

// Ends a request with its answer.
void conclude(Context& context, Pick pick, const std::string& text, bool succeeded) {
  context.database.transaction([&] {
    pick.state = Pick::State::over;
    context.database.save(pick);
    context.outbox.set_comment({pick.repository, pick.pull}, fmt::format("pick {}", pick.id),
                               fmt::format("@{}\n\n{}", pick.asked_by, text));
    if (pick.comment != 0)
      context.outbox.react({pick.comment, pick.repository, pick.pull}, succeeded ? "rocket" : "confused");
  });
}

// A title shows no Markdown, and can become a commit's message. There, an invisible space keeps @name from mentioning.
std::string without_mentions(std::string title) {
  RE2::GlobalReplace(&title, R"(\B@\b)", "@\u200b");
  return title;
}

class Picker {
 public:
  Picker(Context& context, db::Repository repository, Pick pick)
      : context_(context), repository_(std::move(repository)), pick_(std::move(pick)) {}

  // Each step can be done again: the branch is ours alone, and its pull request is looked for before it is opened.
  Task<Result<>> run() {
    CO_TRY_SET(original_, co_await actions::get_pull(context_.api, repository_, pick_.pull));
    base_ref_ = pick_.reverts() ? original_.base_ref : pick_.branch;
    CO_TRY_SET(const db::Id earlier, co_await choose_branch());
    if (earlier != 0) co_return answer(fmt::format("{} is #{} already.", name_of(pick_), earlier));
    CO_TRY_SET(pick_.opened, co_await actions::find_pull_from(context_.api, repository_, branch_));
    if (pick_.opened == 0) {
      CO_TRY_SET(const git::Merge replayed, co_await replay());
      if (!replayed.conflicts.empty())
        co_return refuse("it conflicts in " + markdown::code_list(replayed.conflicts, max_listed_conflicts));
      if (replayed.commit.empty())
        co_return answer(fmt::format("{} would change nothing: {} {}.", name_of(pick_), markdown::code(base_ref_),
                                     pick_.reverts() ? "no longer has this change" : "has this change already"),
                         false);
      CO_TRY_SET(const Strings lacking, co_await actions::lacking_to_open_pulls(context_.api, repository_));
      if (!lacking.empty())
        co_return refuse(fmt::format("the GitHub App lacks the permission {}, which an owner can grant in its settings",
                                     markdown::code_list(lacking, lacking.size())));
      CO_TRY_SET(pick_.opened, co_await publish(replayed.commit));
    }
    co_return answer(fmt::format("{} is #{}.", name_of(pick_), pick_.opened));
  }

  Result<> refuse(const std::string& cause) {
    const std::string command = pick_.reverts() ? "/revert" : "/cherry-pick " + pick_.branch;
    return answer(fmt::format("{} was not opened: {}.\n\n{}Comment {} to try again.", name_of(pick_), cause, by_hand(),
                              markdown::code(command)),
                  false);
  }

 private:
  Result<> answer(const std::string& text, bool succeeded = true) {
    conclude(context_, pick_, text, succeeded);
    return {};
  }

  std::string plain_branch() const {
    return pick_.reverts() ? fmt::format("revert-{}", pick_.pull)
                           : fmt::format("cherry-pick-{}-to-{}", pick_.pull, pick_.branch);
  }

  // Gives the pull request of an earlier request, if that still stands. One that was closed keeps its branch.
  Task<Result<db::Id>> choose_branch() {
    db::Id last = 0;
    int count = 0;
    for (const Pick& other : db::picks_of(context_.database, {pick_.repository, pick_.pull})) {
      if (other.branch != pick_.branch || other.opened == 0) continue;
      last = other.opened;
      ++count;
    }
    branch_ = fmt::format("paddock/{}{}", count == 0 ? "" : fmt::format("{}-", count + 1), plain_branch());
    if (last == 0) co_return 0;
    CO_TRY_SET(const auto pull, co_await actions::get_pull(context_.api, repository_, last));
    co_return pull.open || pull.merged() ? last : 0;
  }

  // With neither a commit nor conflicts where it would change nothing.
  Task<Result<git::Merge>> replay() {
    const std::string merged = text_at(original_.json, {"merge_commit_sha"});
    if (!original_.merged() || merged.empty()) co_return fail_for_now("GitHub does not show the merge yet");
    const std::string target = git::branch_ref(base_ref_);
    const std::set<std::string> refs{target, git::branch_ref(original_.base_ref),
                                     fmt::format("refs/pull/{}/head", pick_.pull)};
    git::Merge result;
    CO_TRY(co_await context_.mirrors.on_mirror(
        repository_, {refs.begin(), refs.end()}, [&](const git::Repository& mirror, const git::Remote&) -> Result<> {
          const auto onto = mirror.resolve(target);
          if (!onto) return fail("there is no branch {}", base_ref_);
          if (!mirror.resolve(merged))
            return fail_for_now("{} does not hold the commit {}", original_.base_ref, merged);
          TRY_SET(landing_, mirror.landing_of(merged, original_.head_sha, text_at(original_.json, {"base", "sha"})));
          if (pick_.reverts()) std::ranges::reverse(landing_.commits);
          TRY_SET(result, mirror.replay({landing_.commits, *onto, pick_.reverts(), now()}));
          if (result.commit == *onto) result.commit.clear();
          return {};
        }));
    co_return result;
  }

  Task<Result<db::Id>> publish(std::string commit) {
    CO_TRY_SET(const ConfigFile config, co_await read_config_file(context_, repository_));
    pick_.head = commit;
    context_.database.save(pick_);
    CO_TRY(co_await context_.mirrors.on_mirror(repository_, {},
                                               [&](const git::Repository& mirror, const git::Remote& remote) {
                                                 return mirror.push(remote, commit, git::branch_ref(branch_));
                                               }));
    const std::string title = text_at(original_.json, {"title"});
    const std::string opening = fmt::format("{} #{}, as {} asked.", pick_.reverts() ? "This reverts" : "This backports",
                                            pick_.pull, markdown::code(pick_.asked_by));
    co_return co_await actions::open_pull(
        context_.api, repository_,
        {branch_, base_ref_,
         without_mentions(pick_.reverts() ? fmt::format("Revert \"{}\"", title)
                                          : fmt::format("[{}] {}", base_ref_, title)),
         workflows::describe_follow_up(config.policy, opening, text_at(original_.json, {"body"}), base_ref_)});
  }

  // Nothing where the commits are not known.
  std::string by_hand() const {
    if (landing_.commits.empty()) return "";
    const std::string_view verb = pick_.reverts() ? "revert" : "cherry-pick";
    const auto [oldest, newest] = pick_.reverts() ? std::tie(landing_.commits.back(), landing_.commits.front())
                                                  : std::tie(landing_.commits.front(), landing_.commits.back());
    const std::string commands = fmt::format(
        "git fetch origin\ngit switch --create {0} {1}\ngit {2}{3}{4} {5}\n# After a conflict: edit the files, git add "
        "them, and git {2} --continue\ngit push origin {0}\n",
        shell_word(plain_branch()), shell_word("origin/" + base_ref_), verb, pick_.reverts() ? "" : " -x",
        landing_.is_merge ? " -m 1" : "", oldest == newest ? newest : fmt::format("{}~1..{}", oldest, newest));
    return fmt::format("To do it by hand, run this in a clone and open a pull request into {}:\n\n{}\n",
                       markdown::code(base_ref_), markdown::code_block(commands));
  }

  Context& context_;
  db::Repository repository_;
  Pick pick_;
  actions::Pull original_;
  std::string base_ref_;
  std::string branch_;
  git::Landing landing_;
};

std::string cause_of(const Error& error) {
  std::string cause = markdown::code(error.message);
  if (error.message.contains("refused") && error.message.contains("workflow"))
    cause += ". To change `.github/workflows`, the GitHub App needs the permission `Workflows: write`";
  return cause;
}

}  // namespace

std::string name_of(const Pick& pick) {
  return pick.reverts() ? "The revert" : "The backport to " + markdown::code(pick.branch);
}

void follow_picks(Context& context, db::Id repository, const actions::Pull& pull) {
  for (Pick& pick : db::picks_of(context.database, {repository, pull.number})) {
    if (pick.state != Pick::State::waiting) continue;
    if (!pick.label.empty() && !pull.has_label(pick.label) && pull.updated_at >= pick.labelled_at) {
      pick.state = Pick::State::over;
      context.database.save(pick);
    } else if (pull.merged()) {
      pick.state = Pick::State::working;
      context.database.save(pick);
      context.inbox.add({.lane = "picks " + pull_lane(repository, pull.number),
                         .kind = "pick",
                         .payload = dump_json({{"repository", repository}, {"pick", pick.id}})});
    } else if (!pull.open) {
      conclude(
          context, pick,
          name_of(pick) + " is dropped, as this pull request was closed without merging. Ask again if it is reopened.",
          false);
    }
  }
}

Task<Result<>> carry_out_pick(Context& context, Event event) {
  const Pick pick = db::find_pick(context.database, number_at(event.fields, {"pick"})).value();
  if (pick.state != Pick::State::working) co_return Result<>{};
  Picker picker{context, event.repository, pick};
  const auto done = co_await picker.run();
  // A rate limit can last an hour, and the reply could not be sent before then either.
  const bool has_time = now() - event.received_at < std::min(patience, context.options.wait / 2) || event.failures < 3;
  if (done || (done.error().transient && (has_time || done.error().retry_after > 0ms))) co_return done;
  co_return picker.refuse(cause_of(done.error()));
}

}  // namespace paddock::bot
