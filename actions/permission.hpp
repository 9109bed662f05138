#pragma once

#include "actions/people.hpp"

namespace paddock::actions {

// Each allows all that the one before it does.
enum class Permission { none, read, write, admin };

// For a login that has passed to another account, none.
Task<Result<Permission>> permission_of(Api& api, db::Repository repository, Account account,
                                       Priority priority = Priority::command);

}  // namespace paddock::actions
