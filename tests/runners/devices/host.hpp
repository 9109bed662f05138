#pragma once

#include <gmock/gmock.h>

#include "runners/host/devices/devices.hpp"
#include "tests/temporary_folder.hpp"

namespace paddock::devices {

// A made-up host: its /dev, /proc and /sys, and tools that give set answers.
class Host {
 public:
  const fs::path& root() const { return folder_.path; }

  void write(const fs::path& name, std::string_view text = "") const {
    fs::create_directories((root() / name).parent_path());
    EXPECT_TRUE(write_file(root() / name, text));
  }

  void add_nodes(const Strings& names) const {
    for (const auto& name : names) write("dev/" + name);
  }

  std::vector<fs::path> nodes(const Strings& names) const {
    std::vector<fs::path> paths;
    paths.reserve(names.size());
    for (const auto& name : names) paths.push_back(root() / "dev" / name);
    return paths;
  }

  void plug(const std::string& address, const char* vendor, const char* device, const char* pci_class) const {
    const fs::path folder = "sys/bus/pci/devices/" + address;
    write(folder / "vendor", fmt::format("0x{}\n", vendor));
    write(folder / "device", fmt::format("0x{}\n", device));
    write(folder / "class", fmt::format("0x{}\n", pci_class));
  }

  // `arguments` is a shell pattern. The first that matches counts, and with none the tool fails.
  void on(const std::string& tool, const std::string& arguments, const std::string& command) {
    cases_[tool] += fmt::format("{}) {};;\n", arguments, command);
    write("bin/" + tool,
          fmt::format(
              "#!/bin/sh\nPATH=/usr/bin:/bin\necho \"$*\" >> '{}'\ncase \"$*\" in\n{}*) echo what; exit 2\nesac\n",
              (root() / "calls").string(), cases_[tool]));
    fs::permissions(root() / "bin" / tool, fs::perms::owner_all);
  }

  void answer(const std::string& tool, const std::string& arguments, std::string_view text, int code = 0) {
    const fs::path file = root() / random_token();
    write(file, text);
    on(tool, arguments, fmt::format("cat '{}'; exit {}", file.string(), code));
  }

  std::size_t calls() const { return std::ranges::count(read_file(root() / "calls").value_or(""), '\n'); }

  Inventory discover(Duration limit = 30s, const std::string& kind = "") const {
    return devices::discover({.limit = limit, .kind = kind, .environment = {{"PATH", root() / "bin"}}, .root = root()});
  }

 private:
  TemporaryFolder folder_;
  std::map<std::string, std::string> cases_;
};

}  // namespace paddock::devices
