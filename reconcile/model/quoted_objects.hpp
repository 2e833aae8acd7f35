#pragma once

#include <string>
#include <string_view>

namespace reconcile {

// A message from Helm or the API server, with *** for each object in it: JSON, JSON in a string, or
// a map as Go prints it. An object that does not end takes the rest of the message with it.
std::string without_quoted_objects(std::string_view message);

} // namespace reconcile
