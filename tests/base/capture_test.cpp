#include "base/system/capture.hpp"

#include <gmock/gmock.h>

#include "tests/temporary_folder.hpp"

namespace paddock {
namespace {

Result<Captured> shell(const std::string& script, Duration limit = 30s, const fs::path& folder = {}) {
  return capture({.arguments = {"sh", "-c", script}, .environment = current_environment(), .folder = folder}, limit);
}

TEST(Capture, GivesBothStreamsAndTheCode) {
  const Captured captured = shell("echo a; echo b >&2; exit 3").value();
  EXPECT_EQ(captured.output, "a\nb\n");
  EXPECT_EQ(captured.code, 3);
}

TEST(Capture, KeepsTheFirstFourMegabytes) {
  const Captured captured = shell("head -c 6000000 /dev/zero").value();
  EXPECT_EQ(captured.output.size(), 4 << 20);
  EXPECT_EQ(captured.code, 0);
}

TEST(Capture, DoesNotWaitForAChildThatHoldsTheStreams) { EXPECT_EQ(shell("sleep 600 & echo a").value().output, "a\n"); }

TEST(Capture, KillsTheGroupPastTheLimit) {
  const TemporaryFolder folder;
  const auto captured = shell("exec >&- 2>&-; flock lock sleep 600", 1s, folder.path);
  ASSERT_FALSE(captured);
  EXPECT_EQ(captured.error().message, "sh did not end within 1 second");
  EXPECT_EQ(shell("flock lock true", 30s, folder.path).value().code, 0);
}

TEST(Capture, AMissingProgramIsAFailure) { EXPECT_FALSE(capture({.arguments = {"no-such-program"}}, 1s)); }

}  // namespace
}  // namespace paddock
