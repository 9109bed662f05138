#pragma once

#include <memory>
#include <vector>

#include "base/net/http.hpp"
#include "bot/context.hpp"
#include "bot/events/notice.hpp"

namespace paddock::bot {

// Takes webhooks: checks the signature, then parses, and commits before it answers.
class Intake {
 public:
  explicit Intake(Context& context) : context_(context) {}

  // Always on the same loop, which need not be the context's.
  Task<net::Response> receive(net::Request request);

 private:
  struct Arrival {
    std::string delivery;
    std::optional<Notice> notice;
    bool is_recoverable = false;
  };
  struct Batch {
    explicit Batch(const Executor& loop) : decided(loop) {}
    std::vector<Arrival> arrivals;
    Signal decided;
    bool stored = false;
  };

  Task<> commit_batches();
  Task<bool> commit(const std::vector<Arrival>& arrivals);
  void apply(const Arrival& arrival, std::optional<db::Repository>& known);

  Context& context_;
  // The rest belongs to the loop that calls receive().
  std::shared_ptr<Batch> gathering_;
  bool committing_ = false;
  Time warned_of_signature_;
  Time warned_of_owner_;
};

// The key of the inbox's request to have a delivery sent again.
std::string redelivery_key(std::string_view delivery);

}  // namespace paddock::bot
