#include "workflows/model/action.hpp"

#include <gmock/gmock.h>

namespace paddock::workflows {
namespace {

using testing::HasSubstr;

TEST(ActionRef, TellsKindsApart) {
  using Kind = ActionRef::Kind;
  const struct {
    const char* uses;
    Kind kind;
    const char* parts;
  } cases[] = {{"./", Kind::local, "||"},
               {"./a/../b@c/", Kind::local, "|b@c|"},
               {"Actions/Cache/Restore@v4", Kind::cache_restore, "Actions/Cache|Restore|v4"},
               {"o/r/a/b@release/v1", Kind::remote, "o/r|a/b|release/v1"}};
  for (const auto& c : cases) {
    const auto action = parse_action_ref(c.uses).value();
    EXPECT_EQ(action.kind, c.kind) << c.uses;
    EXPECT_EQ(fmt::format("{}|{}|{}", action.repository, action.path, action.ref), c.parts);
  }
  for (const char* bad : {"", "o/r", "o@v1", "o/r@", "../r@v1", "o/r@-x", "o/r/a/../..@v1", "./../a", "docker://",
                          "actions/upload-artifact/merge@v4"}) {
    EXPECT_FALSE(parse_action_ref(bad)) << bad;
  }
}

TEST(Action, PassesOverWhatGitHubsRunnerDoes) {
  const auto action = parse_action({"action.yml", R"(
author: me
branding: {icon: box}
inputs:
  token: {description: "use ${{ secrets.X }}", default: "${{ github.token }}", required: 'true', type: string}
  old: {deprecationMessage: Gone, default: false}
  bare:
runs: {using: Node20, main: ../dist/main.js, post: post.js, post-if: success()}
)"})
                          .value();
  EXPECT_EQ(action.node_version, 20);
  EXPECT_EQ(action.main, "../dist/main.js");
  EXPECT_EQ(action.post_if, "success()");
  ASSERT_EQ(action.inputs.size(), 3);
  EXPECT_TRUE(action.inputs[0].required);
  EXPECT_EQ(action.inputs[1].default_value, "false");
  EXPECT_EQ(action.inputs[1].deprecation, "Gone");
}

TEST(Action, ReadsAComposite) {
  const auto action = parse_action({"action.yml", R"(
outputs: {size: {value: "${{ steps.a.outputs.size }}"}}
runs: {using: composite, steps: [{id: a, run: x, shell: sh}, {uses: actions/checkout@v4, with: {PATH: src}}]}
)"})
                          .value();
  EXPECT_TRUE(action.composite);
  EXPECT_EQ(action.outputs.at("size"), "${{ steps.a.outputs.size }}");
  EXPECT_EQ(dump_json(action.steps.at(1).with), R"({"path":"src"})");
}

TEST(Action, NamesWhatIsWrong) {
  const struct {
    const char* text;
    const char* want;
  } cases[] = {
      {"name: x", R"("runs" is missing)"},
      {"runs: {using: docker}", "image"},
      {"runs: {using: node20}", R"("main" is missing)"},
      {"runs: {using: composite, steps: [run: x]}", R"("shell" is missing)"},
      {"runs: {using: composite, steps: [{run: '${{ secrets.A }}', shell: sh}]}", R"(no context named "secrets")"},
      {"runs: {using: composite, steps: [{uses: actions/checkout@v4, with: {ssh-key: k}}]}",
       "does not support the input"}};
  for (const auto& c : cases) EXPECT_THAT(parse_action({"action.yml", c.text}).error().message, HasSubstr(c.want));
}

}  // namespace
}  // namespace paddock::workflows
