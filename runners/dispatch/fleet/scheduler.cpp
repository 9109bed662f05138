#include "runners/dispatch/fleet/scheduler.hpp"

#include <algorithm>
#include <ranges>

namespace paddock::dispatch {
namespace {

using protocol::Cards;

// Past this, a large rerun shares with the others.
constexpr int max_reruns_in_a_row = 8;

std::ptrdiff_t weight(const Cards& cards) { return std::max<std::ptrdiff_t>(std::ssize(cards), 1); }

}  // namespace

void Scheduler::set_host(HostId id, protocol::Offer offer, bool connected) {
  auto& host = hosts_[id];
  if (!host) host = std::make_unique<Host>();
  while (!connected && !host->held.empty()) release(id, std::string{host->held.begin()->first});
  std::ranges::sort(offer.cards);
  host->offer = std::move(offer);
  host->connected = connected;
  recount(*host);
  for (Line& line : lines_ | std::views::values) {
    const auto need = need_on(line.wanted, line.demand.fork, host->offer);
    const auto known = std::ranges::lower_bound(line.candidates, id, {}, &Candidate::id);
    if (known == line.candidates.end() || known->id != id) {
      if (need) line.candidates.insert(known, {id, host.get(), *need});
    } else if (need) {
      known->need = *need;
    } else {
      line.candidates.erase(known);
    }
    if (line.reserved.host == host.get() &&
        (!connected || need != line.reserved.need || !outage(*need, host->offer).empty()))
      unreserve(line);
  }
}

void Scheduler::forget_host(HostId id) {
  set_host(id, {}, false);
  for (Line& line : lines_ | std::views::values)
    std::erase_if(line.candidates, [&](const Candidate& one) { return one.id == id; });
  hosts_.erase(id);
}

void Scheduler::recount(Host& host) {
  const protocol::Offer& offer = host.offer;
  host.free_slots = host.connected && offer.paused.empty() ? offer.slots - std::ssize(host.held) : 0;
  host.free = offer.cards;
  host.has_cpu_job = false;
  for (const auto& card : offer.checking) std::erase(host.free, card);
  for (const auto& withdrawal : offer.withdrawn) std::erase(host.free, withdrawal.card);
  for (const Holding& holding : host.held | std::views::values) {
    host.has_cpu_job = host.has_cpu_job || holding.cards.empty();
    for (const auto& card : holding.cards) std::erase(host.free, card);
  }
}

std::vector<Scheduler::Candidate> Scheduler::candidates_for(const workflows::Requirement& wanted, bool fork) const {
  std::vector<Candidate> candidates;
  for (const auto& [id, host] : hosts_) {
    if (auto need = need_on(wanted, fork, host->offer)) candidates.push_back({id, host.get(), std::move(*need)});
  }
  return candidates;
}

Scheduler::Share& Scheduler::share_of(const Ticket& ticket, const workflows::Requirement& wanted) {
  const std::string pool = !wanted.device.empty() ? wanted.device : wanted.group.empty() ? "cpu" : wanted.group;
  const std::string key = ticket.owner + " " + pool;
  return shares_.try_emplace(key, Share{.key = key, .turn = ++turns_}).first->second;
}

// Keeps each line's heads true to the share. One that holds nothing and waits for nothing is forgotten.
template <class Change>
void Scheduler::change_share(Share& share, Change change) {
  const auto rank_of = [&](const Place& first) {
    return Rank{first.is_first_attempt || share.reruns_in_a_row >= max_reruns_in_a_row, share.held, share.turn, first};
  };
  for (const auto& [line, places] : share.waiting) line->heads.erase(rank_of(*places.begin()));
  change();
  std::erase_if(share.waiting, [](const auto& waiting) { return waiting.second.empty(); });
  for (const auto& [line, places] : share.waiting) line->heads.insert(rank_of(*places.begin()));
  if (share.held == 0 && share.waiting.empty()) shares_.erase(std::string{share.key});
}

void Scheduler::add(const Ticket& ticket) {
  if (entries_.contains(ticket.job)) return;
  if (!lines_.contains(ticket.demand)) {
    const auto wanted = ticket.demand.requirement();
    lines_[ticket.demand] = {ticket.demand, wanted, candidates_for(wanted, ticket.demand.fork)};
  }
  Line& line = lines_[ticket.demand];
  Share& share = share_of(ticket, line.wanted);
  const Place place{!ticket.is_rerun, -ticket.path, ticket.job};
  entries_[ticket.job] = {&line, &share, place};
  change_share(share, [&] { share.waiting[&line].insert(place); });
}

void Scheduler::remove(std::int64_t job) {
  const auto found = entries_.extract(job);
  if (!found) return;
  const Entry& entry = found.mapped();
  change_share(*entry.share, [&] { entry.share->waiting[entry.line].erase(entry.place); });
  if (entry.line->reserving_job == job) unreserve(*entry.line);
  if (entry.line->heads.empty()) lines_.erase(Demand{entry.line->demand});
}

void Scheduler::hold(HostId id, const std::string& lease, Cards cards, const Ticket* ticket) {
  Host& host = *hosts_.at(id);
  Share* share = ticket == nullptr ? nullptr : &share_of(*ticket, ticket->demand.requirement());
  if (share != nullptr) {
    change_share(*share, [&] {
      share->held += weight(cards);
      share->turn = ++turns_;
      share->reruns_in_a_row = ticket->is_rerun ? share->reruns_in_a_row + 1 : 0;
    });
  }
  host.held[lease] = {std::move(cards), share};
  recount(host);
}

void Scheduler::release(HostId id, const std::string& lease) {
  Host& host = *hosts_.at(id);
  const auto found = host.held.extract(lease);
  if (!found) return;
  if (Share* share = found.mapped().share) {
    change_share(*share, [&] {
      share->held -= weight(found.mapped().cards);
      share->turn = ++turns_;
    });
  }
  recount(host);
}

std::optional<Scheduler::Grant> Scheduler::next() {
  std::vector<Line*> lines;
  lines.reserve(lines_.size());
  for (Line& line : lines_ | std::views::values) lines.push_back(&line);
  std::ranges::sort(lines, {},
                    [](const Line* line) { return std::pair{line->reserving_job == 0, *line->heads.begin()}; });
  for (Line* line : lines) {
    if (auto grant = place(*line)) return grant;
    reserve(*line);
  }
  return std::nullopt;
}

std::optional<Scheduler::Grant> Scheduler::place(const Line& line) {
  const Candidate* best = nullptr;
  const Candidate* cluster = nullptr;
  Cards best_free;
  std::pair<std::size_t, std::size_t> least_cost;
  for (const Candidate& candidate : line.candidates) {
    const Host& host = *candidate.host;
    const Need& need = candidate.need;
    if (!host.offer.engine.empty()) {
      const bool is_emptier = cluster == nullptr || host.held.size() < cluster->host->held.size();
      if (host.free_slots > 0 && is_emptier && outage(need, host.offer).empty()) cluster = &candidate;
      continue;
    }
    if (host.free_slots <= 0 || std::ssize(host.free) < need.count) continue;
    // A slot is kept for each card that is free, or soon may be, but CPU jobs may always have one.
    if (need.count == 0 && host.has_cpu_job &&
        host.free_slots <= std::ssize(host.free) + std::ssize(host.offer.checking))
      continue;
    const auto kept = host.kept_for.find(need.kind);
    const bool is_kept = kept != host.kept_for.end() && kept->second != &line;
    if (is_kept && host.offer.slices.empty()) continue;
    Cards free = need.count == 0 ? Cards{} : usable(need, host.offer, host.free);
    // A job that cards are kept for has no use for slices.
    if (is_kept)
      std::erase_if(free, [&](const auto& card) { return std::ranges::count(host.offer.slices, card) == 0; });
    if (std::ssize(free) < need.count) continue;
    // A CPU job leaves hosts with cards for last. Others fill the fullest host, which keeps room for large jobs.
    const std::pair cost{need.count == 0 ? std::size_t{!host.offer.cards.empty()} : free.size(), host.held.size()};
    if (best != nullptr && cost >= least_cost) continue;
    best = &candidate;
    best_free = std::move(free);
    least_cost = cost;
  }
  // A host with room starts the job now, which an engine may not.
  if (best == nullptr && cluster != nullptr) {
    best = cluster;
    best_free.assign(cluster->need.count, {cluster->need.kind});
  }
  if (best == nullptr) return std::nullopt;
  return Grant{line.reserving_job != 0 ? line.reserving_job : line.heads.begin()->place.job, best->id,
               pick(best->need.count, best_free)};
}

// Only where a card is free, and so would go to a job further back. It moves on to any host that is nearer to fitting.
void Scheduler::reserve(Line& line) {
  const auto lacking = [](const Candidate& one) {
    return one.need.count - std::ssize(usable(one.need, one.host->offer, one.host->free));
  };
  const Candidate* best = line.reserving_job != 0 ? &line.reserved : nullptr;
  for (const Candidate& candidate : line.candidates) {
    const Host& host = *candidate.host;
    if (candidate.need.count < 2 || host.free.empty() || !host.connected || host.kept_for.contains(candidate.need.kind))
      continue;
    const auto count = lacking(candidate);
    if (count <= 0 || count >= (best != nullptr ? lacking(*best) : candidate.need.count)) continue;
    if (outage(candidate.need, host.offer).empty()) best = &candidate;
  }
  if (best == nullptr || best == &line.reserved) return;
  const auto job = line.reserving_job != 0 ? line.reserving_job : line.heads.begin()->place.job;
  unreserve(line);
  line.reserving_job = job;
  line.reserved = *best;
  best->host->kept_for[best->need.kind] = &line;
}

void Scheduler::unreserve(Line& line) {
  if (line.reserved.host != nullptr) line.reserved.host->kept_for.erase(line.reserved.need.kind);
  line.reserving_job = 0;
  line.reserved = {};
}

Outlook Scheduler::outlook(const Demand& demand) const {
  const auto line = lines_.find(demand);
  const auto found =
      line == lines_.end() ? candidates_for(demand.requirement(), demand.fork) : std::vector<Candidate>{};
  Outlook best{Outlook::Kind::impossible};
  for (const Candidate& candidate : line == lines_.end() ? found : line->second.candidates) {
    const Host& host = *candidate.host;
    const std::string why = host.connected ? outage(candidate.need, host.offer) : "it is not connected";
    if (why.empty()) return {};
    const auto kind = host.connected ? Outlook::Kind::out_of_service : Outlook::Kind::offline;
    if (kind < best.kind) best = {kind, fmt::format("{}: {}", host.offer.name, why)};
  }
  return best;
}

std::vector<Demand> Scheduler::demands() const {
  std::vector<Demand> demands;
  std::ranges::copy(lines_ | std::views::keys, std::back_inserter(demands));
  return demands;
}

std::vector<std::int64_t> Scheduler::jobs_with(const Demand& demand) const {
  std::vector<std::int64_t> jobs;
  const auto line = lines_.find(demand);
  if (line == lines_.end()) return jobs;
  for (const Rank& head : line->second.heads) {
    const Entry& first = entries_.at(head.place.job);
    for (const Place& place : first.share->waiting.at(first.line)) jobs.push_back(place.job);
  }
  return jobs;
}

}  // namespace paddock::dispatch
