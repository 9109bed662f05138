#pragma once

#include <functional>

namespace CLI {
class App;
}

namespace paddock::app {

// Adds the commands that install and look after a server. The one that is typed sets `chosen` from its callback.
void add_operator_commands(CLI::App& line, std::function<int()>& chosen);

}  // namespace paddock::app
