#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "workflows/model/workflow.hpp"

// What server and runner say to each other. A job is named by its lease, so a stale holder can change nothing.
namespace paddock::protocol {

inline constexpr int version = 2;
inline constexpr std::size_t max_message_bytes = 16 << 20;  // Well within what a channel carries.
inline constexpr std::string_view connect_path = "/api/v1/runners/connect";
// Beside these, `authorization` bears the runner's own credential.
inline constexpr const char* version_header = "paddock-protocol";
inline constexpr const char* release_header = "paddock-release";
inline constexpr const char* token_header = "paddock-enrolment-token";

inline constexpr std::string_view revoked_message =
    "this runner's credential was revoked. To enrol it again, delete `credential` in its work folder";
inline constexpr std::string_view lease_lost_message = "the job no longer holds its lease";

struct Card {
  std::string kind;
  int index = 0;

  auto operator<=>(const Card&) const = default;
  PADDOCK_JSON(Card, kind, index)
};

using Cards = std::vector<Card>;

// "gpu 0, gpu 1", or "no card".
std::string describe(const Cards& cards);

struct Withdrawal {
  Card card;
  std::string reason;
  PADDOCK_JSON(Withdrawal, card, reason)
};

// What a runner has to give.
struct Offer {
  std::string name;
  std::string group;
  Strings labels;
  int slots = 1;
  Cards cards;
  std::map<std::string, int> default_cards;
  bool takes_forks = false;
  bool sandboxed = false;
  Cards slices;  // These three are among `cards`.
  Cards checking;
  std::vector<Withdrawal> withdrawn;
  std::map<std::string, std::string> problems;  // Why it cannot tell what cards of a kind it has.
  std::string paused;                           // Why it takes no job at all.
  std::string engine;                           // Slurm or Kubernetes, for a runner that hands its jobs to one.
  std::map<std::string, int> kinds;             // That engine's, with the cards of a node, or 0 if that is unknown.
  Cards granted;                                // What the engine gave a one-job runner.

  // A fork's job could leave something behind there, so no job gets what is worth stealing.
  bool is_exposed() const { return takes_forks && !sandboxed; }

  PADDOCK_JSON(Offer, name, group, labels, slots, cards, default_cards, takes_forks, sandboxed, slices, checking,
               withdrawn, problems, paused, engine, kinds, granted)
};

// The runner's first message on each connection.
struct Hello {
  std::string instance;  // New with each start of the runner.
  Offer offer;
  std::map<std::string, Cards> held;  // By lease.

  static constexpr std::string_view type = "hello";
  PADDOCK_JSON(Hello, instance, offer, held)
};

// From a runner, whenever its offer changes. A job's cards are marked as checking or withdrawn before its Finish.
struct Update {
  Offer offer;

  static constexpr std::string_view type = "update";
  PADDOCK_JSON(Update, offer)
};

// The server's answer to a Hello. The runner then sends an empty one four times a lease, and gets one back.
struct Pulse {
  std::int64_t lease_milliseconds = 0;

  static constexpr std::string_view type = "pulse";
  PADDOCK_JSON(Pulse, lease_milliseconds)
};

// From the server, it will not have this runner. From a runner, it is stopping, and its jobs should go elsewhere.
struct Refuse {
  std::string reason;

  static constexpr std::string_view type = "refuse";
  PADDOCK_JSON(Refuse, reason)
};

// What the runner tells a job's worker of its host.
struct Seat {
  std::int64_t silence_milliseconds = 0;  // A step that prints nothing for this long is stopped.
  int cores = 1;                          // The host's over its slots, and at least one.
  std::string model;                      // Of the job's cards, or else of the processor.
  PADDOCK_JSON(Seat, silence_milliseconds, cores, model)
};

struct Assign {
  std::string lease;
  std::string name;
  Cards cards;
  Seat seat;
  bool fork = false;
  bool git_needs_token = false;  // The repository is private, or the job may push to it.
  double timeout_minutes = 0;
  Json contexts;  // github, needs, matrix, strategy, vars and inputs.
  Json workflow_env;
  Json job_env;
  Json outputs;
  std::vector<workflows::Step> steps;
  Json containers;

  static constexpr std::string_view type = "assign";
  PADDOCK_JSON(Assign, lease, name, cards, seat, fork, git_needs_token, timeout_minutes, contexts, workflow_env,
               job_env, outputs, steps, containers)
};

struct Cancel {
  std::string lease;

  static constexpr std::string_view type = "cancel";
  PADDOCK_JSON(Cancel, lease)
};

struct Log {
  std::string lease;
  std::int64_t offset = 0;
  std::string bytes;  // In any message, these are sent raw after the JSON.

  static constexpr std::string_view type = "log";
  PADDOCK_JSON(Log, lease, offset)
};

// How much of a log the server has. It paces the runner, and after a reconnection says where to go on from.
struct Stored {
  std::string lease;
  std::int64_t size = 0;

  static constexpr std::string_view type = "stored";
  PADDOCK_JSON(Stored, lease, size)
};

// Something that a job needs of the server; calls.hpp lists them. It is sent again on each connection until it is
// answered, so each may be carried out twice.
struct Call {
  std::string lease;
  std::int64_t number = 0;
  std::string operation;
  Json arguments;
  std::string bytes;

  static constexpr std::string_view type = "call";
  PADDOCK_JSON(Call, lease, number, operation, arguments)
};

struct Answer {
  std::string lease;
  std::int64_t number = 0;
  std::string error;
  Json result;
  std::string bytes;

  static constexpr std::string_view type = "answer";
  PADDOCK_JSON(Answer, lease, number, error, result)
};

struct Annotation {
  std::string level;  // error, warning or notice.
  std::string message;
  std::string title;
  std::string file;
  int line = 0;
  int end_line = 0;
  int column = 0;
  int end_column = 0;

  PADDOCK_JSON(Annotation, level, message, title, file, line, end_line, column, end_column)
};

inline constexpr std::size_t max_annotations = 50;  // What GitHub takes in one call.

// What a job's steps had to say, for its check.
struct Report {
  std::vector<Annotation> annotations;
  std::string summary;  // Markdown.

  PADDOCK_JSON(Report, annotations, summary)
};

// Follows the last of the log, on every connection until Release comes.
struct Finish {
  std::string lease;
  bool succeeded = false;
  bool timed_out = false;  // As on GitHub, that counts as cancelled.
  std::string detail;
  std::map<std::string, std::string> outputs;
  Report report;
  std::string fault;  // Set by the runner where its card or disk may have failed the job, which then runs elsewhere.
  bool declined = false;  // The runner never started it, for that fault.

  static constexpr std::string_view type = "finish";
  PADDOCK_JSON(Finish, lease, succeeded, timed_out, detail, outputs, report, fault, declined)
};

// The runner may forget the job.
struct Release {
  std::string lease;

  static constexpr std::string_view type = "release";
  PADDOCK_JSON(Release, lease)
};

// Asks a cluster runner to have its engine start a one-job runner. Cancel and Release take the name as their lease.
struct Submit {
  std::string name;   // No secret: the engine shows it.
  std::string token;  // Enrols one process, for this job alone.
  std::string job;
  std::string kind = "cpu";
  int cards = 0;
  double timeout_minutes = 0;

  static constexpr std::string_view type = "submit";
  PADDOCK_JSON(Submit, name, token, job, kind, cards, timeout_minutes)
};

// Follows a cluster runner's Hello. These, less their tokens, are still wanted, and its engine should hold no others.
struct Keep {
  std::vector<Submit> submissions;

  static constexpr std::string_view type = "keep";
  PADDOCK_JSON(Keep, submissions)
};

// From a cluster runner: what its engine says of a submission.
struct Standing {
  std::string name;
  std::string words;
  bool ended = false;  // Or was refused.

  static constexpr std::string_view type = "standing";
  PADDOCK_JSON(Standing, name, words, ended)
};

// Under which a cluster runner's `problems` say why it cannot take such a request now.
inline std::string shape_of(std::string_view kind, std::ptrdiff_t cards) {
  return cards == 0 ? "cpu" : fmt::format("{}:{}", kind, cards);
}

// How the server dismisses a one-job runner.
inline constexpr std::string_view job_over_message = "its job is over";

using Message = std::variant<Hello, Update, Pulse, Refuse, Assign, Cancel, Log, Stored, Call, Answer, Finish, Release,
                             Submit, Keep, Standing>;

std::string encode(const Message& message);
Result<Message> decode(std::string_view bytes);

}  // namespace paddock::protocol
