#pragma once

#include <functional>
#include <map>
#include <span>

#include "base/system/process.hpp"
#include "base/time.hpp"

// The accelerator cards of this host, as their vendors' tools tell of them.
namespace paddock::devices {

// A process that has memory on a card.
struct Holder {
  int pid = 0;
  std::string name;
  std::int64_t memory_mib = 0;
};

// What can be leased: a card, one chip of a board, or a MIG slice.
struct Device {
  std::string kind;  // gpu, xpu or npu.
  int index = 0;     // As runner files and PADDOCK_CARDS give it; no two of a kind share one.
  std::string id;    // Names it to its vendor's runtime where the index does not, as a UUID does. May be empty.
  std::string model;
  std::int64_t memory_mib = 0;  // Both are 0 where unknown.
  std::int64_t used_mib = 0;
  bool is_slice = false;
  std::string fault;            // Empty if it is well. Else a phrase, such as "2 uncorrected ECC errors".
  std::vector<fs::path> nodes;  // Its own device nodes. Empty where they are unknown.
  std::string unleasable;       // Why no job could use it, even when well.
  std::vector<Holder> holders;  // Where they were asked for, and the tool tells.
  std::string address;          // On the PCI bus. A board's chips and a card's slices share one. May be empty.
  std::int64_t system_mib = 0;  // The part of `used_mib` that is put down to the chip's own system.
};

struct Inventory {
  std::vector<Device> devices;
  // Why a kind's cards are unknown, or may be incomplete: its tool hung or failed, or the bus shows more cards.
  std::map<std::string, std::string> problems;
  Strings probed;  // The kinds whose vendor's tool is installed, whether or not it worked.
};

struct Probe {
  Duration limit = 30s;  // For all of one vendor's commands together.
  std::string kind;      // Empty for every kind.
  Environment environment = current_environment();
  fs::path root = "/";  // Of /dev, /proc and /sys.
  // Listing processes can cost another call, which is made only if this holds for some card. May be null.
  std::function<bool(const Device&)> wants_holders;
};

// Blocks, and any thread may call it. A host with no vendor's tool and no card costs no process.
Inventory discover(const Probe& probe);

// Gives a job these cards, all of one kind, and hides all others: the vendors' variables, PADDOCK_DEVICE and
// PADDOCK_CARDS. `confined` says that it will see only the device nodes of access_to().
void select(std::span<const Device> leased, bool confined, Environment& environment);

// Keeps only the job's cards at these positions, from 0, in an environment that select() made.
void narrow(std::span<const int> positions, Environment& environment);

// What a sandbox must show for these cards, of what exists.
struct Access {
  std::vector<fs::path> nodes;
  std::vector<fs::path> files;  // Read-only.
};

Access access_to(std::span<const Device> leased, const fs::path& root = "/");

}  // namespace paddock::devices
