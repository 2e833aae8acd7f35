// Linked only into the static program.

#include <cstdint>

#include <nss.h>

namespace {

// A static glibc still loads the modules that nsswitch.conf names, and a node's were built for
// another glibc. These two ways of looking things up are built in.
[[gnu::constructor]] void use_built_in_name_services() {
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
}

} // namespace

// Debian's libgit2.a refers to GSSAPI, which has no static library. Only libgit2's own HTTP client
// would call it, and that is never used. The linker is told to send every such call here.
extern "C" std::uint32_t gssapi_is_unavailable() {
  constexpr std::uint32_t gss_s_unavailable = 16U << 16U;
  return gss_s_unavailable;
}
