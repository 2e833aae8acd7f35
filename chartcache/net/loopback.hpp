#pragma once

#include <string>
#include <string_view>

#include "chartcache/base/file.hpp"

// What our servers for a child process have in common.
namespace io {

// On a free port of 127.0.0.1.
Descriptor listen_on_loopback();
int port_of(const Descriptor& listener);

// In hexadecimal digits.
std::string random_secret();
bool is_same_secret(std::string_view a, std::string_view b);

} // namespace io
