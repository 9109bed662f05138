#include "workflows/rerun/comment.hpp"

#include <gtest/gtest.h>

#include <ctime>

namespace paddock::workflows {
namespace {

// "name(arguments)" for each command, with a ~ before one in mid-line.
std::string found_in(std::string_view markdown) {
  Strings found;
  for (const auto& command : find_commands(markdown)) {
    found.push_back(fmt::format("{}{}({})", command.mid_line ? "~" : "", command.name, command.arguments));
  }
  return join(found, " ");
}

TEST(Comment, FindsCommands) {
  const struct {
    const char* markdown;
    const char* want;
  } cases[] = {{"/RERUN Cpu.", "re-run(cpu)"},
               {"\xEF\xBB\xBF/cancel\r\n\r\n/ok-to-test abc # fine?\r\n/cancel", "cancel() ok-to-test(abc)"},
               {"@a, @b/team: /cancel x", "cancel(x)"},
               {"／ｒｅ－ｒｕｎ\u3000a，b。", "re-run(a,b)"},
               {"/re-run `unit #2` --full", "re-run(unit #2 --full)"},
               {"- **/re-run** a_b_c", "re-run(a_b_c)"},
               {"/re-run a\n---", "re-run(a)"},
               {"/re-run a&#10;b", "re-run(a b)"},
               {"hi<br>/cancel", "cancel()"},
               {"<!-- <code> -->\n\n/re-run a <!-- b --c -->", "re-run(a)"},
               {"after /re-run failed, try /rerun a", "~re-run(a)"},
               {"see #12 and /re-run a", "~re-run(a)"},
               {"请/re-run a", "~re-run(a)"},
               {"`x` /re-run a", "~re-run(a)"}};
  for (const auto& c : cases) EXPECT_EQ(found_in(c.markdown), c.want) << c.markdown;
}

TEST(Comment, IgnoresWhatIsNotACommand) {
  for (const char* markdown :
       {"    /re-run a", "~~~\n/re-run a", "> x\n/re-run a", "- > /re-run a", "`/re-run a`", "<code>/re-run a</code>",
        "<blockquote>\n\n/re-run a\n\n</blockquote>", "x <!--\n/re-run a --full\n-->", "![/re-run a](x.png)",
        "please /cancel", "`x` /cancel", "shall I /re-run a？", "run ./re-run a", "type \"/re-run a\"", "/usr/bin/env",
        "/", "@a"}) {
    EXPECT_EQ(found_in(markdown), "") << markdown;
  }
}

TEST(Comment, MarksWhereThereAreTooManyCommands) {
  std::string markdown;
  for (int i = 0; i < 200; ++i) markdown += fmt::format("/re-run j{}\n", i);
  const auto commands = find_commands(markdown);
  ASSERT_EQ(commands.size(), max_commands + 1);
  EXPECT_FALSE(commands[max_commands - 1].over_limit);
  EXPECT_TRUE(commands.back().over_limit);
}

TEST(Comment, ReadsTheLongestCommentQuickly) {
  // Each half of the comment repeats one piece.
  const struct {
    const char* first;
    const char* second;
  } cases[] = {{" /re-run", " /re-run"},
               {"@a ", "@a "},
               {">", "x\n"},
               {"- ", "x\n"},
               {"- + ", "\n"},
               {"1. ", "\n"},
               {"[", "[]()"},
               {"[", "]"},
               {"![[]()", "![[]()"},
               {"*a_ ", "*a_ "},
               {"*a **a ", " a** a*"},
               {"`a``", "`a``"},
               {"x<?", "<?"},
               {"x<!--", "<!--"},
               {"x<![CDATA[", "a"},
               {"x<!A ", "<!A "},
               {"[a](<", "[a](b"},
               {"<br>", "<a "},
               {"[a]: b\n", "[a]"},
               {"\u0301", "\u0316"}};
  for (const auto& c : cases) {
    std::string markdown;
    while (markdown.size() < 32'768) markdown += c.first;
    markdown += 'x';
    while (markdown.size() < 65'500) markdown += c.second;
    const auto began = std::clock();
    EXPECT_TRUE(found_in(markdown + "\n\n/cancel").ends_with("cancel()")) << c.first;
    EXPECT_LT(std::clock() - began, CLOCKS_PER_SEC / 10) << c.first << c.second;
  }
}

}  // namespace
}  // namespace paddock::workflows
