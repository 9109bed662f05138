#include "bot/commands/answers.hpp"

#include "bot/commands/request.hpp"
#include "db/reports.hpp"

namespace paddock::bot {
namespace {

using db::Wish;

// A call that went unanswered is usually settled in seconds, so a reply about waiting would be noise.
constexpr Duration time_before_saying_so = 8s;

struct News {
  bool started = false;
  bool in_doubt = false;
  Strings waiting;
  std::map<std::string, Strings> dropped;  // By reason.
};

News collect_news(const std::vector<Wish>& wishes) {
  News news;
  for (const Wish& wish : wishes) {
    if (wish.was_accepted()) {
      news.started = true;
    } else if (wish.told) {
      continue;
    } else if (wish.state == Wish::State::dropped) {
      news.dropped[wish.reason].push_back(wish.subject);
    } else {
      news.waiting.push_back(wish.subject);
      news.in_doubt = news.in_doubt || (wish.sent_attempt > 0 && now() - wish.created_at < time_before_saying_so);
    }
  }
  return news;
}

std::string describe(const News& news) {
  std::string text;
  if (!news.waiting.empty()) {
    text += fmt::format(
        "Waiting for GitHub: {}. It takes one rerun of a workflow run at a time, once that run has ended, and may "
        "limit our "
        "calls. This goes ahead by itself, so there is no need to ask again; `/cancel` withdraws it.\n\n",
        list_names(news.waiting));
  }
  for (const auto& [reason, subjects] : news.dropped) {
    text += fmt::format("The request for {} is dropped: {}\n\n", list_names(subjects), reason);
  }
  return text;
}

}  // namespace

std::int64_t recent_refusals(db::Database& database, const std::string& author) {
  return db::count_refusals(database, author, now() - 1h);
}

void answer_comment(Context& context, db::Id id) {
  db::Database& database = context.database;
  db::Comment comment = db::find_comment(database, id).value();
  auto wishes = db::wishes_of_comment(database, id);
  News news = collect_news(wishes);
  if (news.in_doubt) return;
  if (comment.answered) news.waiting.clear();

  const bool started = comment.started || news.started;
  const bool refused = comment.refused || !news.dropped.empty();
  const auto refusals = started || !wishes.empty() ? 0 : recent_refusals(database, comment.author);
  std::string reply = std::exchange(comment.notes, {}) + describe(news);
  if (refusals + 1 == max_refusal_replies)
    reply += "Further comments of yours that start nothing get no reply for an hour.";

  database.transaction([&] {
    const bool waits = !news.waiting.empty() || (!comment.answered && !started && !refused);
    bool changed = !comment.answered;
    for (const auto& [due, reaction] : {std::pair{started, "rocket"}, {waits, "eyes"}, {refused, "confused"}}) {
      if (!due || comment.reactions.contains(reaction) || refusals >= max_refusal_reactions) continue;
      comment.reactions += fmt::format(" {}", reaction);
      context.outbox.react(comment, reaction);
      changed = true;
    }
    if (!reply.empty() && refusals < max_refusal_replies) {
      ++comment.replies;
      context.outbox.reply(comment, fmt::format("@{}\n\n{}", comment.author, trim(reply)));
      changed = true;
    }
    if (!std::ranges::all_of(wishes, &Wish::told)) db::outdate_report(database, {comment.repository, comment.pull});
    for (Wish& wish : wishes) {
      if (!std::exchange(wish.told, true)) database.save(wish);
    }
    if (!changed) return;
    comment.answered = true;
    database.save(comment);
  });
}

}  // namespace paddock::bot
