#include "runners/dispatch/fleet/roster.hpp"

#include "base/crypto.hpp"
#include "base/text/unicode.hpp"
#include "db/submissions.hpp"

namespace paddock::dispatch {
namespace {

constexpr std::size_t shortest_credential = 32;
constexpr std::size_t max_offer_bytes = 256 << 10;  // It is stored, and read again with each view of the fleet.

std::unexpected<Error> refuse(int status, std::string why) {
  return std::unexpected(Error{.message = std::move(why), .status = status});
}

Result<> check_protocol(const Knock& knock) {
  if (knock.protocol == std::to_string(protocol::version)) return {};
  return refuse(426,
                fmt::format("the server is paddock " PADDOCK_VERSION
                            " with protocol {}, and this runner is {} with protocol {}; run the same release on both",
                            protocol::version, printable(abbreviate(knock.release, 20)),
                            printable(abbreviate(knock.protocol, 20))));
}

}  // namespace

Result<> admit(db::Database& database, const Knock& knock, const std::string& enrolment_token) {
  const std::string digest = hex(sha256(knock.credential));
  if (knock.is_for_one_job()) {
    if (db::find_submission(database, digest) || (knock.credential.size() >= shortest_credential &&
                                                  db::claim_submission(database, hex(sha256(knock.token)), digest)))
      return check_protocol(knock);
    return refuse(401, "this token has been used, or its job is over");
  }
  const auto runner = db::find_runner(database, digest);
  if (runner && runner->revoked) return refuse(401, std::string{protocol::revoked_message});
  if (!runner && enrolment_token.empty()) return refuse(401, "this server's file has no runners.token-file");
  if (!runner &&
      (knock.credential.size() < shortest_credential || !equals_in_constant_time(knock.token, enrolment_token)))
    return refuse(401,
                  "this runner is not enrolled, and its token differs from the one in the server's runners.token-file");
  return check_protocol(knock);
}

Result<db::Runner> sign_in(db::Database& database, const std::string& credential, const protocol::Offer& offer) {
  if (dump_json(offer).size() > max_offer_bytes)
    return fail("this runner's name, labels and cards come to over {} KiB", max_offer_bytes >> 10);
  const std::string digest = hex(sha256(credential));
  auto runner =
      db::find_runner(database, digest)
          .value_or(db::Runner{.name = offer.name, .group_name = offer.group, .credential = digest, .offer = "{}"});
  if (runner.id == 0) database.save(runner);
  if (runner.revoked) return fail("{}", protocol::revoked_message);
  if (equals_ignoring_case(runner.group_name, offer.group)) return runner;
  return fail(
      "this runner enrolled in the group {}, and cannot join {}. To move it, delete `credential` in its work folder, "
      "so that it enrols again",
      quote(runner.group_name), quote(offer.group));
}

}  // namespace paddock::dispatch
