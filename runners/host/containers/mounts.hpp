#pragma once

#include <set>

#include "runners/host/containers/orders.hpp"

// What a container is shown of the host, as options of the engine's `create`.
namespace paddock::containers {

inline constexpr std::string_view own_folder = "/__paddock";

std::string bind_option(const fs::path& source, const fs::path& target, bool writable = false);

// The host's mount points within a folder, less the folder itself and those that are read-only.
Result<std::set<fs::path>> writable_mounts_below(const fs::path& folder);

// A program of the host with its loader and libraries, so that it runs in any image.
struct Loan {
  Strings options;
  Strings command;
};

Result<Loan> lend(const fs::path& program, const std::string& name);

// The job's folder at its own path, so that a path means the same in every step, and GitHub's fixed paths as links to
// it. Nothing within the job's folder is ever a mount's source: the job could have put a link there.
Strings job_folder_options(const Orders& orders, const KeeperFolder& folder);

// Fills in the orders' options and variables for these cards, or the problem.
void pass_cards(std::span<const devices::Device> cards, Orders& orders, const fs::path& root = "/");

// Copies the folder of a Dockerfile, given relative to the job's folder, without following any link.
Result<> copy_context(const fs::path& job_folder, const fs::path& dockerfile, const fs::path& to);

}  // namespace paddock::containers
