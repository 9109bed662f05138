#include "runners/host/worker/log.hpp"

#include <gtest/gtest.h>

#include "runners/host/worker/workflow_commands.hpp"

namespace paddock::host {
namespace {

std::string shown(const Strings& secrets, const Strings& writes) {
  std::string out;
  Log log{[&](std::string_view bytes) { out += bytes; }};
  protocol::Report report;
  WorkflowCommands commands{log, report, "/workspace"};
  log.on_command([&](std::string_view line) { return commands.handle(line); });
  for (const auto& secret : secrets) log.add_mask(secret);
  for (const auto& bytes : writes) log.write(bytes);
  log.flush();
  return out;
}

TEST(Log, MasksASecretSplitAtAnyOffset) {
  const std::string text = "token=hunter2 again hunter2\nend hunter2";
  for (std::size_t split = 0; split <= text.size(); ++split) {
    EXPECT_EQ(shown({"hunter2"}, {text.substr(0, split), text.substr(split)}), "token=*** again ***\nend ***") << split;
  }
}

TEST(Log, MasksASecretSplitWithinAVeryLongLine) {
  const std::string start(1'100'000, 'x');
  const std::string secret = "hunter2";
  for (std::size_t split = 0; split <= secret.size(); ++split) {
    EXPECT_EQ(shown({secret}, {start + secret.substr(0, split), secret.substr(split) + "!"}), start + "***!") << split;
  }
}

TEST(Log, MasksOverlappingAndMultiLineSecrets) {
  EXPECT_EQ(shown({"abcd", "cdef"}, {"<abcdef>\n"}), "<***>\n");
  EXPECT_EQ(shown({"first\r\nsecond\n"}, {"second, first\n"}), "***, ***\n");
}

TEST(Log, MasksTheLongestOfSecretsThatStartAlike) {
  const Strings secrets{"a", "abcd", "abcdef", "abcdeg", "abcdxyz", "\xff\xfe"};
  EXPECT_EQ(shown(secrets, {"abcdef abcdez abcdxy abc \xff\xfe\xff a"}), "*** ***ez ***xy ***bc ***\xff ***");
}

TEST(Log, AddMaskHidesItsOwnLineAndLaterUses) {
  EXPECT_EQ(shown({}, {"a pin\n::add-m", "ask::pin\nthe pin\n"}), "a pin\nthe ***\n");
  EXPECT_EQ(shown({}, {"echo ::add-mask::pin\npin\n"}), "echo ::add-mask::pin\npin\n");
}

TEST(Log, PassesOtherBytesOnUnchanged) {
  const std::string bytes{"\0\xff\r\x1b[1m\n\nno end", 15};
  EXPECT_EQ(shown({}, {bytes}), bytes);
}

}  // namespace
}  // namespace paddock::host
