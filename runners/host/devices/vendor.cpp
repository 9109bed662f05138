#include "runners/host/devices/vendor.hpp"

#include <re2/re2.h>

#include <charconv>

namespace paddock::devices {

Tool::Tool(std::string name, const Probe& probe)
    : name_(std::move(name)), probe_(probe), deadline_(std::chrono::steady_clock::now() + probe.limit) {}

Result<Captured> Tool::run(const Strings& arguments) const {
  Launch launch{.arguments = {name_}, .environment = probe_.environment};
  launch.arguments.insert(launch.arguments.end(), arguments.begin(), arguments.end());
  auto answer = capture(std::move(launch), std::chrono::ceil<Duration>(deadline_ - std::chrono::steady_clock::now()));
  // What was cut off could be a card, or its fault.
  if (answer && answer->output.size() == Captured::max_bytes)
    return fail("{} printed {} MiB or more", name_, Captured::max_bytes >> 20);
  if (answer || std::chrono::steady_clock::now() < deadline_) return answer;
  return fail("{} did not answer within {}", name_, format_duration(probe_.limit));
}

std::unexpected<Error> Tool::failure(const Captured& answer) const {
  std::string said = join(split(utf8_head(answer.output, 300), "\n"), "; ");
  RE2::GlobalReplace(&said, R"([\x00-\x20\x7f]+)", " ");
  if (said.empty()) said = "it printed nothing";
  if (answer.code == 0) return fail("cannot read the answer of {}: {}", name_, said);
  return fail("{} failed with exit code {}: {}", name_, answer.code, said);
}

bool Tool::wants_holders(std::span<const Device> devices) const {
  return probe_.wants_holders && std::ranges::any_of(devices, probe_.wants_holders);
}

std::vector<fs::path> card_nodes(const Vendor& vendor, const fs::path& root) {
  const RE2 pattern{vendor.card_node};
  std::map<int, fs::path> numbered;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator{root / "dev", ignored}) {
    if (int number = 0; RE2::FullMatch(entry.path().filename().string(), pattern, &number)) numbered[number] = entry;
  }
  std::vector<fs::path> nodes;
  nodes.reserve(numbered.size());
  for (const auto& [number, node] : numbered) nodes.push_back(node);
  return nodes;
}

Strings cells_of(std::string_view line, char separator) {
  Strings cells;
  for (std::size_t start = 0; start <= line.size();) {
    const auto end = std::min(line.find(separator, start), line.size());
    cells.emplace_back(trim(line.substr(start, end - start)));
    start = end + 1;
  }
  return cells;
}

std::optional<int> number_in(std::string_view cell) {
  int number = 0;
  const bool read = std::from_chars(cell.data(), cell.data() + cell.size(), number).ec == std::errc{};
  return read && number >= 0 ? std::optional{number} : std::nullopt;
}

std::string pci_address(std::string_view text) {
  unsigned domain = 0;
  std::string rest;
  const bool found = RE2::PartialMatch(ascii_lower(text), R"(([0-9a-f]{4,8})(:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]))",
                                       RE2::Hex(&domain), &rest);
  return found ? fmt::format("{:04x}{}", domain, rest) : "";
}

std::string ecc_fault(int uncorrected_errors) {
  if (uncorrected_errors == 0) return "";
  return fmt::format("{} uncorrected ECC error{}", uncorrected_errors, uncorrected_errors == 1 ? "" : "s");
}

}  // namespace paddock::devices
