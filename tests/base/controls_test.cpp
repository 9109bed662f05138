#include "base/text/controls.hpp"

#include <gtest/gtest.h>

namespace paddock {
namespace {

TEST(Controls, GoInEachOfTheirForms) {
  for (const char* text : {"a\x1b[2Jb", "a\x1b]0;title\ab", "a\x1b(0b", "a\302\233b", "a\233b", "a\177\a\rb"})
    EXPECT_EQ(without_controls(text, Colours::keep), "ab") << text;
}

TEST(Controls, AreNotMadeByDroppingOthers) {
  EXPECT_EQ(without_controls("\302\001\2332J"), "\3022J");
  EXPECT_EQ(without_controls("\x1b\001[2J", Colours::keep), "[2J");
}

TEST(Controls, LeaveTextInAnyScriptAndColoursIfAsked) {
  const std::string text = "\t1° Û 测试 Λ 🚀\n";
  EXPECT_EQ(without_controls(text + "\x1b[31m"), text);
  EXPECT_EQ(without_controls(text + "\x1b[38:5:1m", Colours::keep), text + "\x1b[38:5:1m");
}

}  // namespace
}  // namespace paddock
