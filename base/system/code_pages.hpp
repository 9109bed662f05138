#pragma once

namespace paddock {

// Starting up, or a job, touches most of the program and its libraries, and an idle daemon needs little of that. What
// it does need comes back from the kernel's cache.
void give_back_code_pages();

}  // namespace paddock
