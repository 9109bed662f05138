#include "base/json.hpp"

#include <gtest/gtest.h>

#include "base/json_members.hpp"

namespace paddock {
namespace {

TEST(Json, RefusesDeepNestingButNotBracketsInStrings) {
  EXPECT_FALSE(parse_json(std::string(300, '[') + std::string(300, ']')));
  EXPECT_TRUE(parse_json("\"\\\"" + std::string(300, '[') + "\""));
}

TEST(Json, KeepsTheOrderOfKeysAndTheLastOfTwoValues) {
  EXPECT_EQ(dump_json(*parse_json(R"({"b":1,"a":[{},[],-2,0.5,null,true],"b":{"":"x"}})")),
            R"({"b":{"":"x"},"a":[{},[],-2,0.5,null,true]})");
  EXPECT_FALSE(parse_json("{} x"));
}

TEST(Json, ReadsScalarsAsTheWritingLibraryDoes) {
  for (const std::string text : {"0", "-1", "-9223372036854775808", "18446744073709551615", "18446744073709551616",
                                 "0.1", "5e-324", "1e-999", "2.2250738585072011e-308", "0.30000000000000004", "1E+2",
                                 "\xEF\xBB\xBF{}", R"({"a\n\u00e9":"\ud83d\ude00 \"\\\u0000"})", " [ ]\r\n"}) {
    const Json expected = Json::parse(text);
    EXPECT_EQ(dump_json(parse_json(text).value()), dump_json(expected)) << text;
    EXPECT_EQ(parse_json(text)->type(), expected.type()) << text;
  }
  const std::string escapes = dump_json(std::string(20'000, '\n'));  // These come in parts.
  EXPECT_EQ(dump_json(parse_json("{" + escapes + ":" + escapes + "}").value()), "{" + escapes + ":" + escapes + "}");
  for (const char* text : {"", "1e999", "01", "[1,]", "\"\xFF\"", R"("\ud83d")", "// no\n1", "NaN", "{\"a\"}"})
    EXPECT_FALSE(parse_json(text)) << text;
}

TEST(Json, SaysWhereAMistakeIs) {
  EXPECT_EQ(parse_json("{\"a\": 1,\n b: 2}").error().message, "syntax error at line 2, column 2");
  EXPECT_EQ(parse_json("[1").error().message, "incomplete JSON at line 1, column 3");
  EXPECT_EQ(parse_json("1 2").error().message, "extra data at line 1, column 3");
}

TEST(Json, BuildsOnlyTheMembersOfAShapeButChecksAll) {
  const Json shape = *parse_json(R"({"a": {"id": true}, "whole": true, "empty": {}, "absent": true})");
  const auto picked = parse_json_members(
      R"({"x": {"a": [1, {"id": 2}]}, "a": [{"y": "\n", "id": 3}, {"id": [4], "z": {}}, 5], "w\u0068ole": {"k": [{}]},
          "empty": {"k": 1.5}, "last": "\t"})",
      shape);
  EXPECT_EQ(dump_json(picked.value()), R"({"a":[{"id":3},{"id":[4]},5],"whole":{"k":[{}]},"empty":{}})");
  EXPECT_FALSE(parse_json_members(R"({"a": 1, "x": [1,]})", shape));
}

TEST(Json, ReadsVeryManyKeysQuickly) {
  constexpr int count = 200'000;  // Searching them all for each takes about a minute.
  std::string text = "{";
  for (int i = 0; i < count; ++i) text += fmt::format(R"("key{:06}":{},)", i, i);
  const auto start = std::chrono::steady_clock::now();
  const Json value = *parse_json(text + R"("key000000":-1})");
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds{10});
  EXPECT_EQ(value.size(), count);
  EXPECT_EQ(value.front(), -1);
  EXPECT_EQ(value.back(), count - 1);
}

TEST(Json, ReadsThroughMissingLevels) {
  const Json value = *parse_json(R"({"a": {"b": "x", "n": 3}, "z": null})");
  EXPECT_EQ(text_at(value, {"a", "b"}), "x");
  EXPECT_EQ(number_at(value, {"a", "n"}), 3);
  EXPECT_EQ(text_at(value, {"z", "b"}), "");
  EXPECT_EQ(number_at(value, {"a", "b"}), 0);
}

}  // namespace
}  // namespace paddock
