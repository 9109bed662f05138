#pragma once

#include "runners/host/devices/devices.hpp"
#include "runners/host/settings.hpp"

namespace paddock::host {

// This host's cards: which are leased, and which are fit to be.
class CardPool {
 public:
  // Blocks for the first probe. `on_change` is called whenever describe() would give something new.
  CardPool(const Services& services, std::function<void()> on_change);

  void describe(protocol::Offer& offer) const;

  // Fails for a card that is not free and well, whatever the server thinks.
  Result<std::vector<devices::Device>> lease(const protocol::Cards& cards);
  // Marks a job's cards as being checked, at once. The task frees or withdraws them, and says what ails any.
  Task<std::string> give_back(const protocol::Cards& cards);

  // Probes on a timer: withdraws idle cards, brings back those that are well, and takes up new ones.
  void watch();

 private:
  struct Slot {
    enum class State { free, leased, checking };
    devices::Device device;
    State state = State::checking;
    bool was_listed = false;  // By its vendor's tool.
    std::string trouble;      // Why it is withdrawn.
    int changes = 0;          // Of its state, so that a probe which overlapped one is not believed.

    void become(State next) {
      state = next;
      ++changes;
    }
  };
  using Slots = std::vector<Slot*>;

  struct Finding {
    std::string trouble;
    bool may_pass = false;
  };

  devices::Probe probe_for(std::string kind) const;
  void take_stock(const devices::Inventory& inventory);
  Finding judge(Slot& slot, const devices::Inventory& inventory) const;
  Task<std::string> check(std::string kind, Slots subjects, Duration patience);
  Task<std::string> prove(Slots subjects, std::vector<Finding> findings);
  Task<std::string> self_test(devices::Device device) const;
  static void note(Slot& slot, std::string trouble);
  Task<> patrol();

  const Services& services_;
  const HealthSettings& health_;
  std::function<void()> on_change_;
  std::map<protocol::Card, Slot> slots_;
  std::map<std::string, std::string> problems_;
  bool has_vendor_tool_ = false;
};

}  // namespace paddock::host
