#pragma once

#include <map>
#include <string>

#include "chartcache/base/value.hpp"

namespace reconcile {

// The decoded values of a Secret, by key. As on the server, `stringData` wins over `data`.
std::map<std::string, std::string> secret_data(const io::Value& secret);

} // namespace reconcile
