#include "reconcile/diagnose/redact.hpp"

#include <array>

#include <re2/re2.h>

#include "chartcache/io/text.hpp"
#include "chartcache/io/unicode.hpp"

namespace reconcile {
namespace {

constexpr std::size_t longest_excerpt = 400;

// In each, the two groups stay and what lies between them goes.
const std::array<RE2, 6>& credentials() {
  static const std::array<RE2, 6> patterns{{
      {R"((://)[^/\s]+(@))", RE2::Latin1},
      {R"re((^|[\s"'=,])[\w.-]+:[^\s/@]+(@[\w.-]+(?::\d+)?:?/))re", RE2::Latin1},
      {R"re((https?://[^\s"?]*\?)[^\s"]+())re", RE2::Latin1},
      {R"re((?i)(\b(?:bearer|basic) )[\w.~+/=-]{12,}())re", RE2::Latin1},
      {R"re((?i)((?:pass(?:word|wd)?|token|secret|(?:api|access|private)[_-]?key)"? ?[=:] ?)(?:"[^"]*"|'[^']*'|[^\s,]+)())re",
       RE2::Latin1},
      // A JWT, or the join token of kubeadm or RKE2.
      {R"(()\b(?:eyJ[\w-]+\.[\w.-]+|[a-z0-9]{6}\.[a-z0-9]{16}\b|K10[0-9a-f]{64}::\S+)())",
       RE2::Latin1},
  }};
  return patterns;
}

} // namespace

std::string excerpt(std::string text) {
  text = io::join(io::words_of(text), " ");
  for (const RE2& pattern : credentials()) RE2::GlobalReplace(&text, pattern, R"(\1***\2)");
  std::string_view rest = text;
  while (!rest.empty() && text.size() - rest.size() < longest_excerpt) io::take_code_point(rest);
  return io::printable_line(text.substr(0, text.size() - rest.size())) +
         (rest.empty() ? "" : "...");
}

} // namespace reconcile
