#pragma once

#include <string>

#include "chartcache/base/error.hpp"

namespace reconcile {

// A dump does not have what was asked for. Like what is forbidden, it may still exist.
class NotCollected : public io::Error {
 public:
  explicit NotCollected(const std::string& message, const std::string& remedy = {})
      : Error(io::Fault::access, message, remedy) {}
};

// The words after "Not checked, ", for an error with Fault::access.
inline std::string why_not_checked(const io::Error& error) {
  return dynamic_cast<const NotCollected*>(&error) == nullptr
             ? "for lack of permission"
             : std::string("since ") + error.what();
}

} // namespace reconcile
