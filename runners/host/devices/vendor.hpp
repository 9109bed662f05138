#pragma once

#include <array>

#include "base/system/capture.hpp"
#include "runners/host/devices/devices.hpp"

namespace paddock::devices {

// A vendor's program, with one deadline for all its calls.
class Tool {
 public:
  Tool(std::string name, const Probe& probe);

  // Fails only if it hangs or cannot start.
  Result<Captured> run(const Strings& arguments) const;

  // For an answer that is not what was asked for.
  std::unexpected<Error> failure(const Captured& answer) const;

  const fs::path& root() const { return probe_.root; }
  bool wants_holders(std::span<const Device> devices) const;

 private:
  std::string name_;
  const Probe& probe_;
  std::chrono::steady_clock::time_point deadline_;
};

struct Findings {
  std::vector<Device> devices;
  std::string problem;      // One that leaves the cards without a fault usable.
  bool is_foreign = false;  // The program is another vendor's, of the same name.
};

struct Vendor {
  std::string kind;
  Strings tools;          // The first that is installed is used.
  const char* pci_ids;    // A pattern for "vendor:device:class", in hex.
  const char* card_node;  // A pattern for names in /dev, whose group is the number.
  Strings shared_nodes;   // Every job with a card needs these.
  Strings other_nodes;    // A job whose own nodes are unknown may need these too.
  Strings files;
  const char* variable;  // Lists a process's cards.

  // After a failure, no card that it found is used.
  Result<> (*find)(const Tool& tool, Findings& found);

  // Whatever a job needs besides `variable`. May be null.
  void (*prepare)(Environment& environment);
};

Vendor nvidia();
Vendor kunlunxin();
Vendor ascend();

inline std::array<Vendor, 3> vendors() { return {nvidia(), kunlunxin(), ascend()}; }

// The cards' own nodes that exist, in the order of their numbers.
std::vector<fs::path> card_nodes(const Vendor& vendor, const fs::path& root);

// The trimmed cells of a line, empty ones included.
Strings cells_of(std::string_view line, char separator);

// The whole number that a cell starts with, as in "46068 MiB".
std::optional<int> number_in(std::string_view cell);

// The first PCI address in the text as sysfs spells it, or empty text.
std::string pci_address(std::string_view text);

// Empty for none.
std::string ecc_fault(int uncorrected_errors);

}  // namespace paddock::devices
