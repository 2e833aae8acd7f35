#pragma once

#include <string>

#include <git2.h>

#include "chartcache/base/error.hpp"

// What every user of libgit2 needs.
namespace io {

// Throws libgit2's last error if `result` is one.
void check_git(int result, Fault fault = Fault::input);

// Call before any other function of libgit2. It is not done at start-up, since it reads the whole
// CA bundle.
void start_git();

} // namespace io
