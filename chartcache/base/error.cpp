#include "chartcache/base/error.hpp"

#include <system_error>

namespace io {

std::string_view name_of(Fault fault) {
  switch (fault) {
    case Fault::usage: return "usage";
    case Fault::input: return "input";
    case Fault::access: return "access";
    case Fault::connection: return "connection";
    case Fault::system: return "system";
    case Fault::not_found: return "not-found";
    case Fault::verification: return "verification";
    case Fault::refused: return "refused";
    case Fault::busy: return "busy";
    case Fault::failed: return "failed";
    case Fault::interrupted: return "interrupted";
  }
  return "unknown";
}

Error with_context(const Error& error, const std::string& context, const std::string& remedy) {
  const bool needs_remedy = error.remedy().empty() && error.fault() != Fault::interrupted;
  return {error.fault(), context + ": " + error.what(), needs_remedy ? remedy : error.remedy()};
}

std::string errno_text(int code) { return std::generic_category().message(code); }

} // namespace io
