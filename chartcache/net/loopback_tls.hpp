#pragma once

#include <string>

#include <openssl/ssl.h>

#include "chartcache/base/owned.hpp"

namespace io {

// A key and a certificate for 127.0.0.1, made for one server and never stored. It speaks HTTP/2.
struct LoopbackTls {
  LoopbackTls();

  Owned<SSL_CTX, SSL_CTX_free> context;
  std::string certificate; // PEM.
};

// In hexadecimal digits.
std::string random_secret();

} // namespace io
