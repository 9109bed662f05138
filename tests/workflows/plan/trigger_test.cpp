#include "workflows/plan/trigger.hpp"

#include <gtest/gtest.h>

#include "workflows/model/filter.hpp"

namespace paddock::workflows {
namespace {

TEST(Patterns, FollowGitHubsRules) {
  const struct {
    Strings patterns;
    const char* text;
    bool want;
  } cases[] = {{{"feature/*"}, "feature/a", true},
               {{"feature/*"}, "feature/a/b", false},
               {{"feature/**"}, "feature/a/b", true},
               {{"**/README.md"}, "README.md", true},
               {{"**/README.md"}, "NOT_README.md", false},
               {{"docs/**/*.md"}, "docs/文.md", true},
               {{"**.js"}, "src/a.js", true},
               {{"*.jsx?"}, "a.js", true},
               {{"v[12].[0-9]+"}, "v1.10", true},
               {{"v[12].[0-9]+"}, "v1x10", false},
               {{"c\\+\\+/(a)"}, "c++/(a)", true},
               {{"main"}, "Main", false},
               {{"*.md", "!README.md"}, "README.md", false},
               {{"*.md", "!README.md", "README*"}, "README.md", true}};
  for (const auto& c : cases)
    EXPECT_EQ(Filter{c.patterns}.matches(c.text), c.want) << c.patterns[0] << " on " << c.text;
}

TEST(Trigger, APatternThatIsTooLongMatchesNothing) {
  EXPECT_TRUE(Filter{{std::string(4096, '*')}}.matches("main"));
  EXPECT_FALSE(Filter{{std::string(4097, '*')}}.matches("main"));
}

TEST(Trigger, AppliesTypesAndFilters) {
  const Event main{"push", "", "refs/heads/main", Strings{"docs/a.md", "src/a.cpp"}};
  const Event tag{"push", "", "refs/tags/v1", Strings{}};
  const struct {
    const char* on;
    Event event;
    bool want;
  } cases[] = {{"push", tag, true},
               {"[pull_request, schedule]", main, false},
               {"workflow_dispatch", {"workflow_dispatch"}, true},
               {"{schedule: [cron: 0 1 * * *]}", {.name = "schedule", .cron = "0 1 * * *"}, true},
               {"{schedule: [cron: 0 1 * * *]}", {.name = "schedule", .cron = "0 2 * * *"}, false},
               {"{merge_group: {branches: main}}", {"merge_group", "checks_requested", "refs/heads/main"}, true},
               {"{merge_group: {branches: dev}}", {"merge_group", "checks_requested", "refs/heads/main"}, false},
               {"{push: {branches: main}}", main, true},
               {"{push: {branches: '**'}}", tag, false},
               {"{push: {branches-ignore: ma*}}", main, false},
               {"{push: {tags: v*}}", main, false},
               {"{push: {tags: v*, paths: src/**}}", tag, true},
               {"{push: {tags: v*, paths: src/**}}", {"push"}, true},
               {"{push: {paths: tests/**}}", main, false},
               {"{push: {paths-ignore: docs/**}}", main, true},
               {"{push: {paths-ignore: [docs/**, src/**]}}", main, false},
               {"pull_request", {"pull_request", "synchronize"}, true},
               {"pull_request", {"pull_request", "labeled"}, false},
               {"{pull_request: {types: labeled}}", {"pull_request", "opened"}, false},
               {"{pull_request: {branches: dev}}", {"pull_request", "opened", "refs/heads/main"}, false}};
  for (const auto& c : cases) {
    const auto workflow =
        parse_workflow({"w.yml", fmt::format("on: {}\njobs: {{a: {{runs-on: cpu, steps: [run: x]}}}}", c.on)});
    EXPECT_EQ(is_triggered(workflow.value(), c.event), c.want) << c.on << " on " << c.event.ref << c.event.action;
  }
}

}  // namespace
}  // namespace paddock::workflows
