#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>

#include "chartcache/base/time.hpp"

namespace io {

// Calls work(0) to work(count - 1) on up to `width` threads, and waits for them all. Then throws
// the exception of the lowest call that had one.
void in_parallel(std::size_t count, std::size_t width,
                 const std::function<void(std::size_t)>& work);

// False if the thread was asked to stop.
bool sleep_unless_stopped(Duration duration, const std::stop_token& stop);

} // namespace io
