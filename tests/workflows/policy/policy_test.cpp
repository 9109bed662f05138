#include <gmock/gmock.h>

#include "workflows/config.hpp"
#include "workflows/policy/approvals.hpp"

namespace paddock::workflows {
namespace {

using git::FileChange;
using testing::HasSubstr;

Result<Config> parse(std::string text) { return parse_config(std::array{SourceFile{"config.yml", std::move(text)}}); }

Policy policy_of(std::string text) {
  auto config = parse(std::move(text));
  if (!config) throw std::runtime_error(config.error().message);
  return config->policy;
}

Verdict check_template(const std::string& body, const std::string& base = "main") {
  static const Policy policy = policy_of(R"(template:
  - {heading: PR Types, values: [New features, Bug fixes, C++]}
  - {heading: [Description, Describe]}
  - {heading: 是否引起精度变化, values: [是, 否], optional: true}
  - {links-pull-request: true, branches: ["release/*"]}
  - {matches: 'card-\d+', branches: internal, message: Name your card.})");
  return judge_template(policy, {7, "alice", base, body});
}

TEST(Template, PassesDescriptionsAsPeopleTypeThem) {
  for (const std::string start :
       {"### PR Types\nBug fixes", "\xEF\xBB\xBF### PR Types\r\nBug fixes\r\n",
        "Hello, all.\n\n# pr  TYPES\nbug FIXES，new features、c++",
        "###### PR Types:\n\n- Bug fixes\n- `New features`.", "###PR Types\nBug fixes", "**PR Types**\nBug fixes",
        "**PR Types:** Bug fixes", "## 1. 🐛 PR Types (required)\nＢｕｇ　ｆｉｘｅｓ。",
        "PR Types\n========\nBug fixes", "### PR Types\nBug fixes\n---", "<h3>PR Types</h3>\n\nBug fixes<br>",
        "### PR Types <!-- hint -->\n<!-- One of [ A | B ]\n### Description\n--> Bug fixes",
        "### PR Types\nBug fixes <!-- not -- this -->", "### PR Types\n- [ ] Something else\n- [x] Bug fixes",
        "## :bug: PR Types\n🐛 Bug fixes (non-breaking)\n\nFixes #12\ncc @bob",
        "### PR Types\nC++\n### Notes\nAny text", "### PR Types\nC++\n### 是否引起精度变化？\n否"}) {
    const Verdict verdict = check_template(start + "\n\n### Description\nText\n");
    EXPECT_TRUE(verdict.passed) << start << "\n" << verdict.summary;
  }
  for (const std::string end : {"### Describe\nText", "### Description\n#### Why\nText",
                                "### Description\n![](shot.png)", "### Description\n```\n# log\n```"})
    EXPECT_TRUE(check_template("### PR Types\nC++\n" + end).passed) << end;
}

TEST(Approvals, APatternThatWouldMatchNothingIsAnError) {
  for (const char* pattern : {"src/**, include/**", "**/*.{cc,h}", "^src/.*", R"(src\api)", "refs/heads/main"})
    EXPECT_THAT(parse(fmt::format("approvals: [{{name: A, paths: '{}', approvers: [bob]}}]", pattern)).error().message,
                HasSubstr("error:"))
        << pattern;
}

TEST(Template, SaysWhatIsMissing) {
  const std::pair<std::string, std::string> cases[] = {
      {"",
       "`### PR Types` is missing. Add it, with your answer under it. Choose from `New features`, `Bug fixes`, `C++`"},
      {"```\n### PR Types\nC++\n```", "`### PR Types` is missing"},
      {"<!--\n### PR Types\nC++", "`### PR Types` is missing"},
      {"### PR Types\n<!-- C++ -->\n&nbsp;\n### Description\nText", "`PR Types` has nothing under it"},
      {"### PR Types\n- [ ] C++", "`PR Types` has nothing under it"},
      {"### PR Types\n,", "`PR Types` has nothing under it"},
      {"### PR Types\nC++, Bug fix", "cannot be `bug fix`. Did you mean `Bug fixes`?"},
      {"### PR Types\nC#", "cannot be `c#`"},
      {"### Description\n#### Why\n### Notes\nText", "`Description` has nothing under it"},
      {"### 是否引起精度变化\n也许", "cannot be `也许`"}};
  for (const auto& [body, words] : cases) {
    EXPECT_FALSE(check_template(body).passed);
    EXPECT_THAT(check_template(body).summary, HasSubstr(words)) << body;
  }
}

TEST(Template, RulesDependOnTheBase) {
  const std::string body = "### PR Types\nC++\n### Description\nText ";
  for (const std::string link :
       {"#12", "acme/tensor#12", "https://github.com/a/b/pull/12", "[this](https://github.com/a/b/pull/12)"})
    EXPECT_TRUE(check_template(body + link, "release/3").passed) << link;
  for (const std::string link : {"", "#7", "<!-- #12 -->", "#12abc"})
    EXPECT_FALSE(check_template(body + link, "release/3").passed) << link;
  EXPECT_THAT(check_template(body, "internal").summary, HasSubstr("Name your card."));
  EXPECT_TRUE(check_template(body + "Card-9", "internal").passed);
}

FileChange modified(const std::string& path, const Strings& added = {}, const Strings& removed = {}) {
  FileChange change{path, path};
  for (const auto& line : added) change.added.emplace_back(1, line);
  for (const auto& line : removed) change.removed.emplace_back(1, line);
  return change;
}

bool applies(const std::string& conditions, const git::Changes& changes, const std::string& body = "") {
  const Policy policy = policy_of("approvals: [{name: R, approvers: bob, " + conditions + "}]");
  return !find_demands(policy, find_causes(policy.approval_rules, changes), {1, "alice", "main", body}).empty();
}

TEST(Approvals, EachConditionHoldsAndFails) {
  const struct {
    std::string conditions;
    git::Changes sets_off;
    git::Changes does_not;
  } cases[] = {
      {"paths: ['api/**', '!**/*.md']", {modified("api/a/b.py")}, {modified("api/a.md"), modified("x/api/b.py")}},
      {"paths: '!docs/**'", {modified("a.cc")}, {modified("docs/a.md")}},
      {"paths: [/api/, ./src]", {modified("src/a/b.cc")}, {modified("srcs/a.cc")}},
      {"paths: api", {{"api/a.py", "b.py"}}, {{"a.py", "b.py"}}},
      {"paths: api, change: added", {{"a.py", "api/a.py"}}, {modified("api/a.py"), {"api/b.py", ""}}},
      {"paths: test, change: deleted", {{"test/a.py", "a.py"}}, {{"test/a.py", "test/b.py"}}},
      {"change: deleted", {{"a.py", ""}}, {{"", "a.py"}, {"b.py", "c.py"}}},
      {"change: renamed", {{"a.py", "b.py"}}, {modified("a.py")}},
      {"paths: api, change: modified", {{"api/a.py", "api/b.py"}}, {{"", "api/a.py"}}},
      {"added: const_cast", {modified("a", {"\xFF const_cast"})}, {modified("a", {}, {"const_cast"})}},
      {"added: x, removed: '^CHECK$'", {modified("a", {}, {"CHECK"})}, {modified("a", {"CHECK"}, {"CHECKS", "x"})}},
      {"paths: '**.py', added: [foo, bar]",
       {modified("a.py", {"bar"})},
       {modified("a.py", {"baz"}), modified("a.cc", {"foo"})}},
      {"added: print, except-lines: '^ *#'", {modified("a", {"# print", "print"})}, {modified("a", {" # print"})}},
      {"added: x", {{.new_path = "a", .is_unread = true}}, {{"", "a"}}},
      {"min-files: 2, min-added-lines: 3", {modified("a"), modified("b")}, {modified("a", {"1", "2"}, {"3"})}},
      {"min-files: 2, min-added-lines: 3", {modified("a", {"1", "2", "3"})}, {}},
      {"paths: src, min-files: 2", {modified("src/a"), modified("src/b")}, {modified("src/a"), modified("b")}},
      {"paths: src, unchanged: test", {modified("src/a")}, {modified("src/a"), {"", "test/a"}}},
      {"unchanged: NEWS", {modified("a")}, {modified("NEWS")}}};
  for (const auto& [conditions, sets_off, does_not] : cases) {
    EXPECT_TRUE(applies(conditions, sets_off)) << conditions;
    EXPECT_FALSE(applies(conditions, does_not)) << conditions;
  }
  EXPECT_TRUE(applies("branches: main", {}));
  EXPECT_FALSE(applies("branches: 'release/*', paths: a", {modified("a")}));
}

TEST(Approvals, AnAnswerSetsARuleOff) {
  const std::string rule = "answer: {heading: Precision, is: [yes, 是]}";
  for (const std::string answer : {"YES", "Yes, slightly", "**yes** - see below", "是的", "- [x] Yes\n- [ ] No"})
    EXPECT_TRUE(applies(rule, {}, "## Precision\n" + answer)) << answer;
  for (const std::string answer :
       {"No <!-- yes -->", "yesterday's", "不是", "- [ ] Yes\n- [x] No", "No\n## Other\nYes"})
    EXPECT_FALSE(applies(rule, {}, "## Precision\n" + answer)) << answer;
}

Verdict weigh(const std::string& people, std::vector<Approver> standing) {
  const Policy policy = policy_of("approvals: [{name: R, " + people + "}]");
  const Proposal pull{1, "Alice", "main"};
  return judge_approvals(find_demands(policy, Causes(1), pull), {std::move(standing)}, pull);
}

TEST(Approvals, CountDifferentPeopleAndNeverTheAuthor) {
  const Approver bob{"bob", {"acme/core"}};
  EXPECT_TRUE(weigh("approvers: ['@BOB']", {bob}).passed);
  EXPECT_FALSE(weigh("approvers: [alice, acme/core]", {{"alice", {"acme/core"}}, {"eve"}}).passed);
  EXPECT_FALSE(weigh("approvers: [bob, acme/core], count: 2", {bob}).passed);
  EXPECT_TRUE(weigh("approvers: [acme/Core], count: 2", {bob, {"carol", {"acme/core"}}}).passed);
  EXPECT_THAT(weigh("approvers: [bob, carol, dave], count: all", {bob}).summary,
              HasSubstr("each of `carol`, `dave`. Approved so far by `bob`."));
  EXPECT_TRUE(weigh("approvers: [carol, acme/core], count: all", {bob, {"carol"}}).passed);
  EXPECT_THAT(weigh("approvers: [alice, bob], count: all", {bob}).summary, HasSubstr("own approval never counts"));
}

TEST(Approvals, TheSummaryStaysWithinGitHubsLimit) {
  std::string text = "approvals:\n";
  for (int i = 0; i < 500; ++i) text += fmt::format("- {{name: Rule {}, added: x, approvers: bob}}\n", i);
  const Policy policy = policy_of(text);
  const git::Changes changes(100, modified(std::string(400, 'p'), {std::string(400, 'x')}));
  const Verdict verdict =
      judge_approvals(find_demands(policy, find_causes(policy.approval_rules, changes), {}), {}, {});
  EXPECT_LT(verdict.summary.size(), 65'000U);
  EXPECT_EQ(verdict.title, "Approval is missing for 500 of 500 rules");
}

TEST(Policy, RefusesWhatWouldQuietlySwitchARuleOff) {
  const std::pair<std::string, std::string> cases[] = {
      {"approvals: [{name: R, path: a, approvers: b}]", "1:23: error: unknown key \"path\""},
      {"approvals: [{name: R, paths: [], approvers: b}]", "this list is empty"},
      {"approvals: [{name: R, paths: '[a', approvers: b}]", "not a valid pattern"},
      {"approvals: [{name: R, added: 'print(', approvers: b}]", "not a regular expression"},
      {R"(approvals: [{name: R, added: "\bfoo", approvers: b}])", "backspace"},
      {"approvals: [{name: R, change: removed, approvers: b}]", "unknown value"},
      {"approvals: [{name: R, except-lines: x, approvers: b}]", "no lines to except"},
      {"approvals: [{name: R, answer: {heading: H}, approvers: b}]", "\"is\" is missing"},
      {"approvals: [{name: R, approvers: [b, B], count: 2}]", "only 1 can approve"},
      {"approvals: [{name: R, approvers: b, count: 0}]", "from 1 to 100"},
      {"approvals: [{name: R, approvers: 'a, b'}]", "neither a login nor a team"},
      {"approvals: [{name: R}]\njobs: {}", "\"approvers\" is missing"},
      {"approvals: [API]", "is a mapping"},
      {"template: [{values: [a]}]", "\"heading\" is missing"},
      {"template: [{heading: H, values: 'a, b'}]", "is not one value"},
      {"skip: [alice]", "expected a mapping"},
      {"welcome: [a]", "expected text"}};
  for (const auto& [text, words] : cases) {
    const auto config = parse(text);
    EXPECT_THAT(config ? "" : config.error().message, HasSubstr(words)) << text;
  }
}

}  // namespace
}  // namespace paddock::workflows
