#include "app/settings/runner_file.hpp"

#include <gmock/gmock.h>

#include "tests/temporary_folder.hpp"

namespace paddock::app {
namespace {

using testing::HasSubstr;

struct RunnerFile : testing::Test {
  Result<RunnerSettings> parse(const std::string& lines) const {
    EXPECT_TRUE(write_file(folder.path / "token", "\xEF\xBB\xBFsecret\r\n"));
    return parse_runner_file({(folder.path / "runner.yml").string(), lines + "\ntoken-file: token\n"},
                             RunnerUse::daemon);
  }

  TemporaryFolder folder;
};

TEST_F(RunnerFile, ItsFolderIsHiddenWhereItReallyIs) {
  fs::create_directory(folder.path / "real");
  fs::create_directory_symlink("real", folder.path / "link");
  const auto settings =
      parse_runner_file({(folder.path / "link/runner.yml").string(), "name: a"}, RunnerUse::local_run);
  EXPECT_THAT(settings.value().host.private_folders, testing::ElementsAre(fs::canonical(folder.path / "real")));
}

TEST_F(RunnerFile, PlainHttpGoesOnlyToLoopback) {
  for (const std::string server :
       {"http://127.0.0.2:80", "http://localhost", "http://[::1]:8080", "https://ci.invalid"}) {
    EXPECT_TRUE(parse(fmt::format("server: '{}'", server))) << server;
  }
  EXPECT_FALSE(parse("server: http://127.0.0.1.invalid"));
  EXPECT_THAT(parse("server: http://ci.invalid").error().message, HasSubstr("runner.yml:1:9: error: plain http"));
}

TEST_F(RunnerFile, DefaultsAreSafe) {
  const auto settings = parse("server: https://ci.invalid/").value();
  EXPECT_EQ(settings.server, "https://ci.invalid");
  EXPECT_EQ(settings.token, "secret");
  EXPECT_TRUE(settings.host.offer.sandboxed);
  EXPECT_FALSE(parse("server: https://ci.invalid\nsandbox: None").value().host.offer.takes_forks);
}

TEST_F(RunnerFile, AFolderThatWouldShowTheRunnersFilesIsRefused) {
  fs::create_directories(folder.path / "work/mirrors");
  const auto problem = [&](std::string_view lines) {
    const auto settings = parse(fmt::format("server: https://ci.invalid\n{}", lines));
    return settings ? "" : settings.error().message;
  };
  for (const char* path : {"/", ".", "work", "work/mirrors"})
    EXPECT_THAT(problem(fmt::format("folders: [{}]", path)), HasSubstr("the runner's own files")) << path;
  EXPECT_THAT(problem("folders: [/proc]"), HasSubstr("its own /dev and /proc"));
  EXPECT_THAT(problem("folders: [ccache]"), HasSubstr("no such folder"));
  fs::create_directory(folder.path / "ccache");
  EXPECT_EQ(problem("folders: [ccache]"), "");
  EXPECT_THAT(problem("folders: [ccache]\nsandbox: none\nforks: true"), HasSubstr("a fork's job"));
}

TEST_F(RunnerFile, ACardListedTwiceIsRefused) {
  EXPECT_THAT(
      parse("server: https://ci.invalid\ndevices: [{kind: gpu, index: 0}, {kind: GPU, index: 0}]").error().message,
      HasSubstr("listed twice"));
}

}  // namespace
}  // namespace paddock::app
