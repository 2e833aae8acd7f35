#include "chartcache/net/loopback_tls.hpp"

#include <array>

#include <fmt/format.h>
#include <nghttp2/nghttp2.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include "chartcache/base/error.hpp"

namespace io {
namespace {

void require_of_openssl(bool has_worked) {
  if (has_worked) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw Error(Fault::system, fmt::format("OpenSSL cannot make a key: {}",
                                         reason == nullptr ? "no reason" : reason));
}

Owned<X509, X509_free> certificate_for(EVP_PKEY* key) {
  constexpr long a_year = 365L * 24 * 60 * 60; // Either way, since the clock may be set meanwhile.
  Owned<X509, X509_free> made(X509_new());
  const Owned<X509_EXTENSION, X509_EXTENSION_free> address(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, "IP:127.0.0.1"));
  require_of_openssl(made && address && X509_set_version(made.get(), X509_VERSION_3) == 1 &&
                     X509_gmtime_adj(X509_getm_notBefore(made.get()), -a_year) != nullptr &&
                     X509_gmtime_adj(X509_getm_notAfter(made.get()), a_year) != nullptr &&
                     X509_set_pubkey(made.get(), key) == 1 &&
                     X509_add_ext(made.get(), address.get(), -1) == 1 &&
                     X509_sign(made.get(), key, EVP_sha256()) > 0);
  return made;
}

int choose_http2(SSL* /*connection*/, const unsigned char** chosen, unsigned char* size,
                 const unsigned char* offered, unsigned offered_size, void* /*unused*/) {
  return nghttp2_select_next_protocol(const_cast<unsigned char**>(chosen), size, offered,
                                      offered_size) == 1
             ? SSL_TLSEXT_ERR_OK
             : SSL_TLSEXT_ERR_ALERT_FATAL;
}

} // namespace

LoopbackTls::LoopbackTls() : context(SSL_CTX_new(TLS_server_method())) {
  const Owned<EVP_PKEY, EVP_PKEY_free> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  require_of_openssl(context && key);
  const auto made = certificate_for(key.get());
  const Owned<BIO, BIO_free> text(BIO_new(BIO_s_mem()));
  require_of_openssl(SSL_CTX_use_certificate(context.get(), made.get()) == 1 &&
                     SSL_CTX_use_PrivateKey(context.get(), key.get()) == 1 && text &&
                     PEM_write_bio_X509(text.get(), made.get()) == 1);
  SSL_CTX_set_alpn_select_cb(context.get(), choose_http2, nullptr);
  char* start = nullptr;
  const long size = BIO_get_mem_data(text.get(), &start);
  certificate.assign(start, static_cast<std::size_t>(size));
}

std::string random_secret() {
  std::array<unsigned char, 32> bytes{};
  require_of_openssl(RAND_bytes(bytes.data(), bytes.size()) == 1);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

} // namespace io
