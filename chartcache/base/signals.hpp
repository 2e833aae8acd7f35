#pragma once

#include "chartcache/base/time.hpp"

namespace io {

// Turns SIGINT and SIGTERM into a request to stop, which the work honours at a safe point. A
// hang-up, a closed pipe and a file-size limit then show only as failed writes.
void install_signal_handlers();

// From now on, the end of our parent is such a request too.
void stop_when_parent_ends();

bool stop_requested();
void throw_if_stop_requested();
// For work that must follow a stop. Only another signal stops that.
bool take_stop_request();

// Sleeps; a request to stop ends it with Fault::interrupted.
void pause_for(Duration duration);

} // namespace io
