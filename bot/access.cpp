#include "bot/access.hpp"

#include "bot/policy.hpp"

namespace paddock::bot {
namespace {

using actions::Role;

// Readers of pages must not spend the quota that is kept for reruns.
constexpr auto priority = actions::Priority::check;
constexpr Duration memory_of_outages = 5s;

// A role is asked for by the repository's name, so this first makes sure that the name has not passed to another.
Task<Result<Role>> role_on_github(actions::Api& api, db::Repository repository, actions::Account account) {
  CO_TRY_SET(const Json found, co_await actions::get_repository(api, repository, priority));
  if (!account.login.empty()) co_return co_await actions::role_of(api, repository, account, priority);
  co_return json_at(found, {"private"}) == false ? Role::reader : Role::none;
}

}  // namespace

bool Person::is_among(const Strings& logins) const {
  return is_known() &&
         std::ranges::any_of(logins, [&](const auto& login) { return equals_ignoring_case(login, account.login); });
}

Task<Rights> Access::rights(Person person, db::Repository repository) {
  if (!is_served(owners_, repository.full_name)) co_return Rights{};
  const bool is_public = co_await role_of(repository, {}) != Role::none;
  Role role = person.is_host ? Role::writer : Role::none;
  if (!person.is_host && person.is_known()) role = co_await role_of(repository, person.account);
  co_return Rights{!is_public, is_public || role != Role::none, role == Role::writer};
}

Task<Role> Access::role_of(db::Repository repository, actions::Account account) {
  const std::tuple key{repository.id, account.login, account.id};
  if (!answers_.contains(key)) {
    std::erase_if(answers_, [](const auto& entry) {
      return entry.second.use_count() == 1 && entry.second->expires < Clock::now();
    });
    answers_[key] = std::make_shared<Answer>(api_.loop());
  }
  const auto answer = answers_[key];
  if (Clock::now() >= answer->expires) {
    co_await ask(repository, account, answer);
  } else if (Clock::now() >= answer->due) {
    spawn(api_.loop(), ask(repository, account, answer));
  }
  co_return answer->role;
}

Task<> Access::ask(db::Repository repository, actions::Account account, std::shared_ptr<Answer> answer) {
  const auto turn = co_await answer->asking.enter();
  if (Clock::now() < answer->due) co_return;
  const auto role = co_await role_on_github(api_, repository, account);
  if (!role) spdlog::debug("cannot tell who may read {}: {}", repository.full_name, role.error().message);
  const bool is_outage = !role && role.error().transient;
  if (is_outage && Clock::now() < answer->expires) {
    answer->due = std::min(Clock::now() + memory_of_outages, answer->expires);
    co_return;
  }
  const Duration lifetime = is_outage ? std::min(memory_of_outages, memory_) : memory_;
  answer->role = role.value_or(Role::none);
  answer->due = Clock::now() + lifetime / 2;
  answer->expires = Clock::now() + lifetime;
}

}  // namespace paddock::bot
