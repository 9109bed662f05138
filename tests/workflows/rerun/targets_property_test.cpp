#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "tests/chance.hpp"
#include "workflows/rerun/targets.hpp"

namespace paddock::workflows {
namespace {

using Names = std::set<std::string>;

// None is a typing slip from another.
const Strings vocabulary{"linux", "coverage", "build", "docs", "static", "npu"};

struct Job {
  Strings words;
  std::string leg;  // Empty outside a matrix.
  bool failed = false;

  std::string base() const { return join(words, " / "); }
  std::string name() const { return leg.empty() ? base() : fmt::format("{} ({})", base(), leg); }
  Strings all_words() const { return split(join(words, " ") + " " + leg, " "); }
};

bool is_among(const Strings& some, const Strings& all) {
  return std::ranges::all_of(some, [&](const auto& word) { return std::ranges::count(all, word) > 0; });
}

// The steps of docs/commands.md, on lists of words in place of text.
struct Oracle {
  std::vector<Job> jobs;
  Rules rules;

  Names where(const auto& holds) const {
    Names names;
    for (const Job& job : jobs) {
      if (holds(job)) names.insert(job.name());
    }
    return names;
  }

  Names with_all(const Strings& target) const {
    return where([&](const Job& job) { return is_among(target, job.all_words()); });
  }

  Names by_name(const Strings& target, bool prefer_failed) const {
    Names found = where([&](const Job& job) { return job.words == target || job.all_words() == target; });
    if (!found.empty()) return found;
    found = where([&](const Job& job) { return join(job.all_words(), " ").contains(join(target, " ")); });
    if (found.empty()) found = with_all(target);
    const Names failed = where([&](const Job& job) { return job.failed && found.contains(job.name()); });
    return prefer_failed && !failed.empty() ? failed : found;
  }

  // The step that answers, and its jobs.
  std::pair<int, Names> rerun(const Strings& target) const {
    Names ruled;
    Strings accounted;
    for (const Rule& rule : rules) {
      const auto beats_it = [&](const Rule& other) {
        return is_among(other.keywords, target) && is_among(rule.keywords, other.keywords) &&
               !is_among(other.keywords, rule.keywords);
      };
      if (!is_among(rule.keywords, target) || std::ranges::any_of(rules, beats_it)) continue;
      ruled.insert(rule.job);
      accounted.insert(accounted.end(), rule.keywords.begin(), rule.keywords.end());
    }
    const Names by_rules = where([&](const Job& job) { return ruled.contains(job.base()); });
    if (is_among(target, accounted) && (ruled.size() == 1 || with_all(target).empty())) return {1, by_rules};
    if (const Names named = by_name(target, true); !named.empty()) return {2, named};
    return {by_rules.empty() ? 4 : 3, by_rules};
  }
};

Oracle any_repository(Chance& chance) {
  Oracle made;
  Names taken;
  for (auto left = chance.between(1, 7); left > 0; --left) {
    const Strings words = chance.some_of(vocabulary, 1, 3);
    if (!taken.insert(join(words, " ")).second) continue;
    for (const auto& leg : chance.one_in(3) ? chance.some_of(vocabulary, 2, 3) : Strings{""})
      made.jobs.push_back({words, leg, chance.one_in(3)});
  }
  for (auto left = chance.between(0, 5); left > 0; --left)
    made.rules.push_back({chance.one_of(made.jobs).base(), chance.some_of(vocabulary, 1, 3)});
  return made;
}

// In any of the ways of typing it that must change nothing.
Command typed(std::string_view name, const std::vector<Strings>& targets, Chance& chance) {
  Strings parts;
  for (const Strings& words : targets) parts.push_back(join(words, chance.one_of(Strings{" ", "  ", "\t"})));
  std::string line = fmt::format("/{} {}", name, join(parts, chance.one_of(Strings{",", " , ", "，"})));
  if (chance.one_in(2)) line = ascii_upper(line);
  const std::string opening = chance.one_of(Strings{"", "@paddock ", "Thanks.\n\n"});
  return find_commands(opening + line + chance.one_of(Strings{"", ".", " # flaky", "\r\n"})).at(0);
}

Strings sorted(Strings names) {
  std::ranges::sort(names);
  return names;
}

TEST(TargetsProperty, ResolveAsTheManualSays) {
  std::map<int, int> answers_by_step;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Chance chance{seed};
    const Oracle oracle = any_repository(chance);
    std::vector<KnownJob> jobs;
    jobs.reserve(oracle.jobs.size());
    for (const Job& job : oracle.jobs) jobs.push_back({job.name(), job.failed});

    std::vector<Strings> targets(chance.between(1, 3));
    Names to_rerun;
    Names to_cancel;
    std::size_t unknown = 0;
    for (Strings& target : targets) {
      target = chance.some_of(vocabulary, 1, 3);
      auto [step, names] = oracle.rerun(target);
      ++answers_by_step[step];
      unknown += step == 4 ? 1 : 0;
      to_rerun.merge(names);
      to_cancel.merge(oracle.by_name(target, false));
    }

    const Selection rerun = resolve_rerun(typed("re-run", targets, chance), oracle.rules, jobs);
    ASSERT_EQ(sorted(rerun.jobs), Strings(to_rerun.begin(), to_rerun.end()));
    ASSERT_EQ(rerun.problems.size(), unknown);
    ASSERT_FALSE(rerun.all || rerun.all_failed);
    const Selection cancel = resolve_by_name(typed("cancel", targets, chance), jobs);
    ASSERT_EQ(sorted(cancel.jobs), Strings(to_cancel.begin(), to_cancel.end()));
  }
  for (const int step : {1, 2, 3, 4}) EXPECT_GT(answers_by_step[step], 100) << "step " << step;
}

}  // namespace
}  // namespace paddock::workflows
