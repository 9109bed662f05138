#include "app/commands.hpp"
#include "app/exit.hpp"

namespace paddock::app {

int list_devices(bool /*json*/) { return complain({"this command is not there yet"}); }

}  // namespace paddock::app
