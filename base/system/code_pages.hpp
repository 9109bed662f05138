#pragma once

namespace paddock {

// Starting up touches most of the program and its libraries, and a daemon needs little of that again. What it does need
// comes back from the kernel's cache.
void give_back_code_pages();

}  // namespace paddock
