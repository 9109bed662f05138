#include "app/operator/doctor/findings.hpp"

#include <unistd.h>

#include "app/settings/reader.hpp"
#include "base/system/process.hpp"
#include "base/system/terminal.hpp"
#include "base/text/shell.hpp"
#include "base/text/unicode.hpp"

namespace paddock::app {
namespace {

// Lines after the first stand under it, so that none can pass for a finding.
std::string indented(std::string_view text) {
  Strings lines = split(text, "\n");
  for (auto& line : lines) line = printable(line);
  return join(lines, fmt::format("\n{:23}", ""));
}

void find_secret_files(SettingsReader& reader, const yaml::Node& node, std::vector<fs::path>& files) {
  for (std::size_t i = 0; i < node.keys.size(); ++i) {
    const std::string& key = node.keys[i].text;
    if (key.ends_with("key-file") || key.ends_with("secret-file") || key == "token-file")
      files.push_back(reader.path(&node.items[i]));
    find_secret_files(reader, node.items[i], files);
  }
}

}  // namespace

void Findings::add(std::string_view check, std::string_view status, std::string_view message, std::string_view fix) {
  list_.push_back({{"check", check}, {"status", status}, {"message", message}, {"fix", fix}});
  if (as_json_) return;
  const Colour colour = status == "ok" ? Colour::green : status == "problem" ? Colour::red : Colour::yellow;
  fmt::print("{} {:12} {}\n", Terminal{stdout}.paint(colour, fmt::format("{:9}", status)), check, indented(message));
  if (!fix.empty()) fmt::print("{:23}Fix: {}\n", "", indented(fix));
  std::fflush(stdout);
}

bool Findings::finish() const {
  const auto count = [&](std::string_view status) {
    return std::ranges::count_if(list_, [&](const Json& one) { return text_at(one, {"status"}) == status; });
  };
  const bool is_well = count("ok") == std::ssize(list_);
  if (as_json_) {
    fmt::print("{}\n", dump_json({{"ok", is_well}, {"findings", list_}}));
  } else {
    fmt::print("\n{} passed, {} to fix, {} not checked.\n", count("ok"), count("problem"), count("unchecked"));
  }
  return is_well;
}

void check_modes(const fs::path& settings_file, Findings& findings) {
  SettingsReader reader{read_source(settings_file).value()};
  std::vector<fs::path> files{reader.folder() / "secrets.key"};
  find_secret_files(reader, *reader.root(), files);
  std::set<std::string> open;
  for (const fs::path& file : files) {
    const fs::perms shared = fs::perms::others_read | fs::perms::others_write | fs::perms::group_write;
    if (fs::exists(file) && (fs::status(file).permissions() & shared) != fs::perms::none) open.insert(file);
  }
  if (open.empty()) return findings.pass("modes", "No secret file is open to everyone.");
  const std::string names = shell_words({open.begin(), open.end()});
  findings.fault("modes", "Other users may read or change " + names, "chmod 600 " + names);
}

void check_folder(std::string_view check, const fs::path& folder, std::uintmax_t least_free, Findings& findings) {
  fs::path nearest = folder;
  for (std::error_code hidden; !fs::exists(nearest, hidden);) nearest = nearest.parent_path();
  if (!fs::is_directory(nearest) || ::access(nearest.c_str(), W_OK | X_OK) != 0) {
    return findings.fault(check, fmt::format("{} cannot write to {}.", user_name(), folder.string()),
                          "Make it a folder of the service's user, and run the doctor as that user.");
  }
  const auto space = fs::space(nearest);
  const std::string seen = fmt::format("{} has {} MiB free.", folder.string(), space.available >> 20);
  if (space.available >= least_free) return findings.pass(check, seen);
  findings.fault(check, seen, fmt::format("Free its disk, or move it to one with {} MiB to spare.", least_free >> 20));
}

}  // namespace paddock::app
