#include "workflows/plan/catalog.hpp"

#include <gmock/gmock.h>

namespace paddock::workflows {
namespace {

using testing::HasSubstr;

std::string path(int number) { return fmt::format(".paddock/workflows/{}.yml", number); }

std::string leaf(std::string_view on = "workflow_call", std::string_view keys = "") {
  return fmt::format("on: {}\njobs: {{a: {{runs-on: cpu, steps: [run: x], {}}}}}", on, keys);
}

// Calls each of these files.
std::string caller(const std::vector<int>& numbers, std::string_view keys = "") {
  std::string text = "on: workflow_call\njobs:\n";
  for (const int number : numbers)
    text += fmt::format("  j{}: {{uses: ./.github/workflows/{}.yml, {}}}\n", text.size(), number, keys);
  return text;
}

std::string verdict(const Strings& files) {
  Catalog catalog;
  for (int number = 0; const auto& text : files) catalog.add({path(number++), text});
  const auto verified = catalog.verify(path(0));
  return verified ? "" : verified.error().message;
}

Strings tower(int levels, std::size_t width) {
  Strings files;
  for (int i = 1; i < levels; ++i) files.push_back(caller(std::vector(width, i)));
  files.push_back(leaf());
  return files;
}

TEST(Catalog, ChecksACallAgainstItsCallee) {
  const auto callee =
      leaf("{workflow_call: {inputs: {size: {type: number, required: true}}, secrets: {key: {required: true}}}}");
  EXPECT_EQ(verdict({caller({1}, "with: {SIZE: 1}, secrets: inherit"), callee}), "");
  EXPECT_THAT(verdict({caller({1}, "with: {sise: 1}"), callee}),
              testing::AllOf(HasSubstr(R"(0.yml:3:49: error: the called workflow has no input "sise")"),
                             HasSubstr(R"(needs the input "size")"), HasSubstr(R"(needs the secret "key")")));
  EXPECT_THAT(verdict({caller({1}, "with: {size: big}"), callee}), HasSubstr("must be a number"));
  EXPECT_THAT(verdict({caller({1}), leaf("push")}), HasSubstr("is not reusable"));
  EXPECT_THAT(verdict({caller({1})}), HasSubstr("there is no workflow"));
  EXPECT_THAT(verdict({caller({1}), caller({0})}), HasSubstr("call each other"));
  EXPECT_THAT(verdict({caller({1}), leaf("workflow_call", "environment: x")}),
              HasSubstr("error: Paddock does not support"));
}

TEST(Catalog, BoundsDepthAndFanOut) {
  EXPECT_EQ(verdict(tower(10, 2)), "");
  EXPECT_THAT(verdict(tower(11, 1)), HasSubstr("more than 10 workflows deep"));
  EXPECT_THAT(verdict(tower(10, 100)), HasSubstr("more than 10000 jobs"));
  Strings files(52, leaf());
  std::vector<int> callees;
  for (int i = 1; i <= 50; ++i) callees.push_back(i);
  files[0] = caller(callees);
  EXPECT_EQ(verdict(files), "");
  files[50] = caller({51});
  EXPECT_THAT(verdict(files), HasSubstr("more than 50 different workflows"));
}

TEST(Catalog, ALocalCallInARemoteFileStaysInItsRepository) {
  Catalog catalog;
  catalog.add({path(0), "on: push\njobs: {a: {uses: o/r/.github/workflows/top.yml@v1}}"});
  catalog.add({path(1), leaf()});
  catalog.add({catalog.missing(path(0)).at(0).key(), caller({1, 1})});
  const auto missing = catalog.missing(path(0));
  ASSERT_EQ(missing.size(), 1);
  EXPECT_EQ(missing[0].key(), "o/r/.github/workflows/1.yml@v1");

  Catalog failed = catalog;
  failed.add_failure(missing[0], "no such ref");
  EXPECT_TRUE(failed.missing(path(0)).empty());
  EXPECT_THAT(failed.verify(path(0)).error().message, HasSubstr("no such ref"));

  catalog.add({missing[0].key(), leaf()});
  EXPECT_TRUE(catalog.verify(path(0)));
  EXPECT_EQ(catalog.sources_of(path(0)).size(), 3);
  const Workflow& root = *catalog.find(path(0));
  const Workflow& top = catalog.callee(root, root.jobs[0]);
  EXPECT_EQ(catalog.callee(top, top.jobs[0]).path, missing[0].key());
}

}  // namespace
}  // namespace paddock::workflows
