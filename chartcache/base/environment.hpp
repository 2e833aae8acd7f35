#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace io {

// Environment variables as a value, so that the code which reads them can be tested.
struct Environment {
  std::map<std::string, std::string, std::less<>> variables;

  static Environment of_this_process();

  // Empty where the variable is not set.
  std::string get(std::string_view name) const;
};

} // namespace io
