#include "workflows/model/workflow.hpp"

#include <gmock/gmock.h>

#include "tests/workflows/shared_cases.hpp"

namespace paddock::workflows {
namespace {

using testing::HasSubstr;

std::string with_job(std::string_view keys) {
  return fmt::format("on: push\njobs:\n  a: {{runs-on: cpu, steps: [run: x], {}}}", keys);
}
std::string with_step(std::string_view keys) {
  return fmt::format("on: push\njobs:\n  a: {{runs-on: cpu, steps: [{{{}}}]}}", keys);
}
std::string with_events(std::string_view events) {
  return fmt::format("on: {}\njobs:\n  a: {{runs-on: cpu, steps: [run: x]}}", events);
}

std::string mistakes_in(const std::string& text) {
  const auto workflow = parse_workflow({"w.yml", text});
  return workflow ? "" : render(workflow.error(), {"w.yml", text});
}

TEST(Workflow, FillsInNamesAndDefaults) {
  const auto workflow = parse_workflow({"w.yml", R"(
on: {workflow_dispatch: {inputs: {level: {default: 2}}}}
permissions: {contents: read}
defaults: {run: {shell: sh, working-directory: top}}
jobs:
  Build:
    runs-on: cpu
    defaults: {run: {working-directory: src}}
    steps:
      - {uses: Actions/Checkout@v4, with: {Fetch-Depth: 0, lfs: false}}
      - run: "\nmake ${{\n github.sha }}\n"
      - {run: x, name: Mine, shell: bash, continue-on-error: true}
  test: {needs: [build, BUILD], runs-on: gpu, steps: [run: x]}
)"})
                            .value();
  EXPECT_EQ(workflow.name, "w.yml");
  EXPECT_TRUE(workflow.unsupported.empty());
  EXPECT_EQ(workflow.triggers.at(0).inputs.at(0).default_value, 2);
  const auto& steps = workflow.jobs.at(0).steps;
  EXPECT_EQ(steps.at(0).name, "Run Actions/Checkout@v4");
  EXPECT_EQ(steps[0].uses, "Actions/Checkout@v4");
  EXPECT_EQ(dump_json(workflow.permissions), R"({"contents":"read"})");
  EXPECT_EQ(dump_json(steps[0].with), R"({"fetch-depth":0})");
  EXPECT_EQ(steps.at(1).name, "Run make");
  EXPECT_EQ(steps[1].shell, "sh");
  EXPECT_EQ(steps[1].working_directory, "src");
  EXPECT_EQ(steps.at(2).shell, "bash");
  EXPECT_EQ(steps[2].continue_on_error, true);
  EXPECT_EQ(workflow.jobs.at(1).needs, Strings{"Build"});
}

TEST(Workflow, ReportsAllMistakesInFileOrder) {
  EXPECT_EQ(
      mistakes_in(
          "on: psuh\njobs:\n  build:\n    needs: [biuld]\n    runs-on: cpu\n    steps:\n    - run: ${{ gihub.sha }}"),
      R"(w.yml:1:5: error: unknown event "psuh"
    1 | on: psuh
      |     ^
  hint: did you mean "push"?
w.yml:4:13: error: there is no job with the id "biuld"
    4 |     needs: [biuld]
      |             ^
  hint: did you mean "build"?
w.yml:7:12: error: parsing error: no context named "gihub" is available here; did you mean "github"?
    7 |     - run: ${{ gihub.sha }}
      |            ^
)");
}

TEST(Workflow, NamesEachKindOfMistake) {
  const struct {
    std::string text;
    const char* want;
  } cases[] = {{"", "the key \"jobs\" is missing"},
               {"- a", "expected a mapping"},
               {with_job("needs: a"), "wait for each other: a -> a"},
               {with_job("if: matrix.x"), "no context named \"matrix\""},
               {with_job("name: '${{ always() }}'"), "always() is not available"},
               {with_job("if: hashFiles('x')"), "hashFiles() is not available"},
               {with_job("timeout-minutes: soon"), "expected a number"},
               {with_job("env: {A: [1]}"), "expected text"},
               {with_job("strategy: {matrix: {os: linux}}"), "expected a list of values"},
               {with_job("<<: {}"), "no merge keys"},
               {with_step("run: x, uses: a/b@c"), "exactly one of"},
               {with_step("run: x, with: {}"), "unknown key \"with\""},
               {with_step("run: x, if: secrets.A"), "no context named \"secrets\""},
               {with_step("run: x, id: 1st"), "not a valid id"},
               {with_step("run: x, id: a}, {run: y, id: A"), "an earlier step has the id"},
               {with_step("uses: actions/checkout"), "does not name an action"},
               {with_events("{push: {paths: [a], paths-ignore: [b]}}"), "both paths and paths-ignore"},
               {with_events("{push: {tags: ['v[0-9']}}"), "not a valid pattern"},
               {with_events("{schedule: [cron: daily]}"), "five fields"},
               {with_events("{workflow_call: {inputs: {n: {type: number, default: many}}}}"), "must be a number"},
               {with_job("permissions: {content: read}"), R"(did you mean "contents"?)"},
               {with_job("strategy: {matrix: {x: [1], exclude: [y: 1]}}"), R"(exclude names "y")"},
               {with_job("runs-on: gpu, if: matrix.x"), R"(no context named "matrix")"},
               {with_step("uses: actions/cache/save@v4, with: {path: a}"), R"(needs the input "key")"},
               {"on: push\njobs: {a: {uses: ./b.yml}}", "does not name a reusable workflow"},
               {"on: push\njobs: {a: {runs-on: [gpu, npu], steps: [run: x]}}",
                "2:21: error: runs-on asks for both gpu and npu"}};
  for (const auto& c : cases) EXPECT_THAT(mistakes_in(c.text), HasSubstr(c.want)) << c.text;
}

TEST(Workflow, BoundsTheWorkThatItsMatricesTake) {
  std::string matrix;
  for (int i = 0; i < 14; ++i) matrix += fmt::format("a{}: [0, 1], ", i);
  matrix += "exclude: [a0: 1, a1: 1, a2: 1, a3: 1, a4: 1, a5: 1, " + join(Strings(1000, "a0: 1"), ", ") + "]";
  const auto one = "on: push\njobs:\n  a: &a {runs-on: cpu, steps: [run: x], strategy: {matrix: {" + matrix + "}}}";
  EXPECT_EQ(mistakes_in(one), "");
  EXPECT_THAT(mistakes_in(one + "\n  b: *a"), HasSubstr("too many combinations"));
}

TEST(Workflow, NamesValidSyntaxThatCannotRun) {
  const struct {
    std::string text;
    const char* want;
  } cases[] = {{with_job("concurrency: {group: g, queue: max}"), "\"queue\""},
               {with_job("environment: live"), "\"environment\""},
               {with_job("permissions: {id-token: write}"), "id-token"},
               {with_job("if: success('b')"), "arguments to success()"},
               {with_step("uses: paddock/test@v2"), "paddock/test@v2"},
               {with_step("uses: paddock/deploy@v1"), "paddock/deploy@v1"},
               {with_step("uses: actions/checkout@v4, with: {lfs: true}"), "\"lfs\""},
               {with_step("run: x, background: true"), "\"background\""},
               {with_events("{schedule: [{cron: 0 3 * * *, timezone: Asia/Shanghai}]}"), "timezone"}};
  for (const auto& c : cases) {
    const auto workflow = parse_workflow({"w.yml", c.text});
    ASSERT_TRUE(workflow) << mistakes_in(c.text);
    ASSERT_EQ(workflow->unsupported.size(), 1) << c.text;
    EXPECT_THAT(workflow->unsupported[0].message, HasSubstr(c.want));
  }
}

TEST(Workflow, WarnsOfWhatRunsOtherwiseThanItReads) {
  const struct {
    std::string text;
    const char* want;
  } cases[] = {{with_job("strategy: {matrix: {python: [3.9, 3.10]}}"), "3.10 is read as the number 3.1"},
               {with_job("if: '${{ false }} && true'"), "always true"},
               {with_job("permissions: {checks: write}"), "only read access to checks"},
               {with_step("uses: actions/checkout@v4, with: {fetch-dept: 1}"), R"(did you mean "fetch-depth"?)"},
               {with_events("release"), "starts nothing"},
               {with_events("{schedule: [cron: 0 0 31 2 *]}"), "never comes"},
               {with_events("{pull_request: {types: synchronise}}"), "did you mean \"synchronize\"?"}};
  for (const auto& c : cases) {
    const SourceFile source{"w.yml", c.text};
    EXPECT_THAT(render(parse_workflow(source).value().warnings, source), HasSubstr(c.want));
  }
}

TEST_F(SharedCases, EveryWorkflowGetsGitHubsVerdict) {
  const auto verdicts = Json::parse(file("workflows/errors.json").text);
  for (const auto& [name, errors] : verdicts.get_ref<const Json::object_t&>()) {
    const auto source = file("workflows/" + name);
    const auto workflow = parse_workflow(source);
    EXPECT_EQ(workflow.has_value(), errors.empty()) << name << "\n" << mistakes_in(source.text);
    if (workflow) continue;
    const auto on_githubs_line = [&](const Diagnostic& d) {
      return dump_json(errors).contains(fmt::format("(Line: {},", d.at.line));
    };
    EXPECT_TRUE(std::ranges::any_of(workflow.error(), on_githubs_line)) << name << "\n" << mistakes_in(source.text);
  }
}

}  // namespace
}  // namespace paddock::workflows
