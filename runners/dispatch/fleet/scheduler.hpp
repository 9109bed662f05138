#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "base/time.hpp"
#include "runners/dispatch/fleet/placement.hpp"

namespace paddock::dispatch {

// A queued job, as much as it takes to order and place it.
struct Ticket {
  std::int64_t job = 0;
  Demand demand;
  std::string owner;  // Its pull request or branch. Owners get fair shares.
  bool is_rerun = false;
  Duration path{0};  // From its start to the end of all that waits for it.
};

// What queued jobs of one demand are waiting for.
struct Outlook {
  enum class Kind { busy, out_of_service, offline, impossible };
  Kind kind = Kind::busy;
  std::string detail;  // One such runner, and what ails it.

  bool operator==(const Outlook&) const = default;
};

// Decides which queued job goes where next. It does no I/O and reads no clock.
//
// Reruns go first, up to a few in a row for each owner. Then the owner that holds least of that kind of device, then
// the one that has waited longest for a turn; within an owner, the longest path. When the first in line needs more
// cards than are free, one host keeps its cards for it as they come free.
class Scheduler {
 public:
  using HostId = std::int64_t;

  struct Grant {
    std::int64_t job = 0;
    HostId host = 0;
    protocol::Cards cards;
  };

  // A host that is not connected holds nothing and takes nothing, but is known.
  void set_host(HostId id, protocol::Offer offer, bool connected);
  void forget_host(HostId id);

  void add(const Ticket& ticket);
  void remove(std::int64_t job);

  // Follow a grant with remove() and, if the job starts, hold().
  std::optional<Grant> next();
  // The ticket is null for a lease that belongs to no job.
  void hold(HostId id, const std::string& lease, protocol::Cards cards, const Ticket* ticket);
  void release(HostId id, const std::string& lease);

  Outlook outlook(const Demand& demand) const;
  std::vector<Demand> demands() const;
  std::vector<std::int64_t> jobs_with(const Demand& demand) const;

 private:
  struct Line;
  struct Share;

  // Lower goes first, in both.
  struct Place {
    bool is_first_attempt = true;
    Duration shortness{0};
    std::int64_t job = 0;
    auto operator<=>(const Place&) const = default;
  };
  struct Rank {
    bool waits_its_turn = true;
    std::ptrdiff_t held = 0;
    std::int64_t turn = 0;
    Place place;
    auto operator<=>(const Rank&) const = default;
  };

  // One owner's use of one kind of device.
  struct Share {
    std::string key;
    std::ptrdiff_t held = 0;
    std::int64_t turn = 0;
    int reruns_in_a_row = 0;
    std::map<Line*, std::set<Place>> waiting;
  };

  struct Holding {
    protocol::Cards cards;
    Share* share = nullptr;
  };

  struct Host {
    protocol::Offer offer;
    bool connected = false;
    std::map<std::string, Holding> held;    // By lease.
    std::map<std::string, Line*> kept_for;  // By kind.
    std::ptrdiff_t free_slots = 0;          // These three follow from the others.
    protocol::Cards free;
    bool has_cpu_job = false;
  };

  struct Candidate {
    HostId id = 0;
    Host* host = nullptr;
    Need need;
  };

  // The jobs of one demand.
  struct Line {
    Demand demand;
    workflows::Requirement wanted;
    std::vector<Candidate> candidates;
    std::set<Rank> heads;  // One for each share that waits here.
    std::int64_t reserving_job = 0;
    Candidate reserved;
  };

  struct Entry {
    Line* line = nullptr;
    Share* share = nullptr;
    Place place;
  };

  std::vector<Candidate> candidates_for(const workflows::Requirement& wanted, bool fork) const;
  Share& share_of(const Ticket& ticket, const workflows::Requirement& wanted);
  template <class Change>
  void change_share(Share& share, Change change);
  static void recount(Host& host);
  static std::optional<Grant> place(const Line& line);
  static void reserve(Line& line);
  static void unreserve(Line& line);

  std::map<HostId, std::unique_ptr<Host>> hosts_;
  std::map<Demand, Line> lines_;
  std::unordered_map<std::string, Share> shares_;
  std::unordered_map<std::int64_t, Entry> entries_;  // By job.
  std::int64_t turns_ = 0;
};

}  // namespace paddock::dispatch
