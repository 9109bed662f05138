#include "actions/deliveries.hpp"

#include <algorithm>
#include <set>

namespace paddock::actions {
namespace {

constexpr int tries_for_later_page = 5;

// After an outage the log has thousands of pages. A scan that began anew at each failure might never reach its end.
Task<Result<Page>> read_page(Api& api, Call call, int tries) {
  for (int failures = 0;; ++failures) {
    auto page = co_await api.send(Api::as_app, call);
    if (page || !page.error().transient || failures + 1 == tries) co_return page;
    co_await sleep_for(std::max(page.error().retry_after, backoff(failures, 5s)));
  }
}

}  // namespace

Task<Result<DeliveryScan>> scan_deliveries(Api& api, Time since) {
  DeliveryScan scan;
  std::set<std::string> received;
  int tries = 1;
  for (Call call{.path = "/app/hook/deliveries?per_page=100"}; !call.path.empty();) {
    CO_TRY_SET(const Page page, co_await read_page(api, call, std::exchange(tries, tries_for_later_page)));
    call.path = page.next;
    for (const Json& attempt : page.body) {
      const Time time = parse_iso_time(text_at(attempt, {"delivered_at"}));
      scan.newest = std::max(scan.newest, time);
      if (time < since) {
        call.path.clear();
      } else if (number_at(attempt, {"status_code"}) / 100 == 2) {
        received.insert(text_at(attempt, {"guid"}));
      } else {
        scan.failed.push_back({number_at(attempt, {"id"}), text_at(attempt, {"guid"}), text_at(attempt, {"event"}),
                               text_at(attempt, {"action"})});
      }
    }
  }
  std::erase_if(scan.failed, [&](const Delivery& delivery) { return received.contains(delivery.guid); });
  std::ranges::reverse(scan.failed);
  co_return scan;
}

Task<Result<>> redeliver(Api& api, db::Id delivery) {
  const Call call{.method = "POST", .path = fmt::format("/app/hook/deliveries/{}/attempts", delivery)};
  CO_TRY(co_await api.send(Api::as_app, call));
  co_return Result<>{};
}

}  // namespace paddock::actions
