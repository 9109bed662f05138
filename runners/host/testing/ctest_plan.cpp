#include "runners/host/testing/ctest_plan.hpp"

namespace paddock::testing {
namespace {

using Test = CtestPlan::Test;

const Json& property(const Json& test, std::string_view name) {
  for (const Json& entry : json_at(test, {"properties"})) {
    if (text_at(entry, {"name"}) == name) return json_at(entry, {"value"});
  }
  return json_at(test, {"no such property"});
}

Strings list_property(const Json& test, std::string_view name) {
  Strings values;
  for (const Json& value : property(test, name)) values.push_back(text_at(value, {}));
  return values;
}

// Two folders may each have a test of one name.
std::string identity(const Json& test) {
  return dump_json({json_at(test, {"name"}), json_at(test, {"command"}), property(test, "WORKING_DIRECTORY")});
}

Turn turn_of(const Json& test, CaseId id) {
  Turn turn{.id = id,
            .slots = static_cast<int>(std::clamp<std::int64_t>(number_at(property(test, "PROCESSORS"), {}), 1, 4096))};
  if (property(test, "RUN_SERIAL") == true) turn.slots = Turn::all;
  for (const std::string& label : list_property(test, "LABELS")) {
    const std::string kind = label.substr(0, label.find(':'));  // As in RUN_TYPE=DIST:NIGHTLY.
    if (kind == "RUN_TYPE=DIST") turn.cards = 2;
    if (kind == "RUN_TYPE=EXCLUSIVE") turn.slots = Turn::all;
  }
  return turn;
}

bool share_any(const Strings& some, const Strings& others) {
  return std::ranges::find_first_of(some, others) != some.end();
}

}  // namespace

Result<CtestPlan> CtestPlan::read(const Json& selected, const Json& all) {
  std::multimap<std::string, int> numbers;
  for (const Json& test : json_at(all, {"tests"})) numbers.emplace(identity(test), numbers.size() + 1);
  CtestPlan plan;
  for (const Json& test : json_at(selected, {"tests"})) {
    const auto [number, end] = numbers.equal_range(identity(test));
    if (number == end) return fail("ctest lists {} only some of the time", quote(text_at(test, {"name"})));
    plan.tests.push_back({.name = text_at(test, {"name"}),
                          .number = number->second,
                          .sets_up = list_property(test, "FIXTURES_SETUP"),
                          .cleans_up = list_property(test, "FIXTURES_CLEANUP"),
                          .fixtures = list_property(test, "FIXTURES_REQUIRED"),
                          .depends = list_property(test, "DEPENDS"),
                          .locks = list_property(test, "RESOURCE_LOCK"),
                          .turn = turn_of(test, static_cast<CaseId>(plan.tests.size())),
                          .is_disabled = property(test, "DISABLED") == true});
    numbers.erase(number);
  }
  plan.link();
  TRY(plan.refuse_cycles());
  return plan;
}

// ctest has put what fixtures imply among the DEPENDS.
void CtestPlan::link() {
  std::multimap<std::string, CaseId> by_name;
  Strings required;
  for (const Test& test : tests) {
    by_name.emplace(test.name, test.turn.id);
    required.insert(required.end(), test.fixtures.begin(), test.fixtures.end());
  }
  for (Test& test : tests) test.is_case = !share_any(test.sets_up, required) && !share_any(test.cleans_up, required);
  for (Test& test : tests) {
    for (const auto& name : test.depends) {
      for (auto [entry, end] = by_name.equal_range(name); entry != end; ++entry) {
        const Test& other = tests[entry->second];
        const bool is_for_the_end = !other.is_case && other.sets_up.empty();
        const bool only_follows = !test.is_case && !test.cleans_up.empty() && !share_any(test.fixtures, other.sets_up);
        if (&other != &test && !is_for_the_end && !only_follows) test.after.push_back(entry->second);
      }
    }
  }
}

Result<> CtestPlan::refuse_cycles() const {
  enum class Mark { unseen, open, done };
  std::vector<Mark> marks(tests.size());
  // Each test, and how many of those before it have been followed. A chain may be too long for the call stack.
  std::vector<std::pair<CaseId, std::size_t>> path;
  for (const Test& test : tests) {
    if (marks[test.turn.id] == Mark::unseen) path.emplace_back(test.turn.id, 0);
    while (!path.empty()) {
      auto& [id, followed] = path.back();
      if (followed == tests[id].after.size()) {
        marks[id] = Mark::done;
        path.pop_back();
        continue;
      }
      marks[id] = Mark::open;
      const CaseId other = tests[id].after[followed++];
      if (marks[other] == Mark::open)
        return fail("the test {} depends on itself through others", quote(tests[other].name));
      if (marks[other] == Mark::unseen) path.emplace_back(other, 0);
    }
  }
  return {};
}

std::optional<Turn> CtestPlan::turn_for(CaseId id) const {
  for (;;) {
    if (tests[id].is_running) return std::nullopt;
    if (tests[id].is_disabled) return Turn{id};
    const auto earlier = std::ranges::find_if(tests[id].after, [&](CaseId other) { return !tests[other].result; });
    if (earlier == tests[id].after.end()) break;
    id = *earlier;
  }
  const Test& test = tests[id];
  if (std::ranges::any_of(test.locks, [&](const auto& lock) { return locks.contains(lock); })) return std::nullopt;
  return test.turn;
}

const Test* CtestPlan::failed_set_up_of(CaseId id) const {
  for (const CaseId earlier : tests[id].after) {
    const Test& other = tests[earlier];
    if (other.result && other.result->outcome == Outcome::failed && share_any(other.sets_up, tests[id].fixtures))
      return &other;
  }
  return nullptr;
}

std::optional<CaseId> CtestPlan::next_clean_up() const {
  Strings used;
  for (const Test& test : tests) {
    if (!test.is_running && (!test.result || test.is_disabled)) continue;
    for (const Strings* fixtures : {&test.sets_up, &test.fixtures})
      used.insert(used.end(), fixtures->begin(), fixtures->end());
  }
  std::vector<const Test*> due;
  for (const Test& test : tests) {
    if (!test.is_case && !test.result && !test.is_running && share_any(test.cleans_up, used)) due.push_back(&test);
  }
  if (due.empty()) return std::nullopt;
  const auto first = std::ranges::find_if(due, [&](const Test* test) {
    return std::ranges::none_of(due,
                                [&](const Test* other) { return std::ranges::count(test->depends, other->name) > 0; });
  });
  const CaseId id = (first == due.end() ? due.front() : *first)->turn.id;
  return turn_for(id).value_or(Turn{id}).id;
}

}  // namespace paddock::testing
