#include "runners/dispatch/fleet/roster.hpp"

#include "base/crypto.hpp"
#include "base/text/unicode.hpp"

namespace paddock::dispatch {
namespace {

constexpr std::size_t shortest_credential = 32;

std::unexpected<Error> refuse(int status, std::string why) {
  return std::unexpected(Error{.message = std::move(why), .status = status});
}

}  // namespace

Result<> admit(db::Database& database, const Knock& knock, const std::string& enrolment_token) {
  const auto runner = db::find_runner(database, hex(sha256(knock.credential)));
  if (runner && runner->revoked) return refuse(401, std::string{protocol::revoked_message});
  if (!runner && enrolment_token.empty()) return refuse(401, "this server's file has no runners.token-file");
  if (!runner &&
      (knock.credential.size() < shortest_credential || !equals_in_constant_time(knock.token, enrolment_token)))
    return refuse(401,
                  "this runner is not enrolled, and its token differs from the one in the server's runners.token-file");
  if (knock.protocol == std::to_string(protocol::version)) return {};
  return refuse(426,
                fmt::format("the server is paddock " PADDOCK_VERSION
                            " with protocol {}, and this runner is {} with protocol {}; run the same release on both",
                            protocol::version, printable(abbreviate(knock.release, 20)),
                            printable(abbreviate(knock.protocol, 20))));
}

Result<db::Runner> sign_in(db::Database& database, const std::string& credential, const protocol::Offer& offer) {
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
