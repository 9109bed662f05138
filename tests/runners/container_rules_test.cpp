#include <gmock/gmock.h>

#include "runners/host/containers/rules.hpp"

namespace paddock::containers {
namespace {

Result<Strings> options_for(const std::string& volume) {
  TRY_SET(const Granted granted, grant({.image = "redis", .volumes = {volume}}, {.id = "1", .fork = true}, {}));
  return granted.options;
}

TEST(ContainerRules, AVolumeIsJudgedByWhereItEndsUp) {
  for (const char* volume : {"/proc", "/a/../sys/", "/ ../proc", "/a/.. /sys/fs", "/. ", "/a/ .."})
    EXPECT_FALSE(options_for(volume)) << volume;
  for (const char* volume : {"/data", "//data/", "/data/.", "/data/a/..", "/a/ ../data"})
    EXPECT_THAT(options_for(volume).value(), testing::ElementsAre("--mount=type=volume,target=/data")) << volume;
}

}  // namespace
}  // namespace paddock::containers
