#include "app/operator/command_line.hpp"

namespace paddock::app {

void add_operator_commands(CLI::App& /*line*/, std::function<int()>& /*chosen*/) {}

}  // namespace paddock::app
