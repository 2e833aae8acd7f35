#include "reconcile/model/excerpt.hpp"

#include <deque>

#include <re2/re2.h>

#include "chartcache/base/text.hpp"
#include "chartcache/base/unicode.hpp"

namespace reconcile {
namespace {

// A long error ends with its cause, so more is kept of the end than of the start.
constexpr std::size_t head_size = 150;
constexpr std::size_t tail_size = 250;

// In each, the two groups stay and what lies between them goes.
std::deque<RE2> credential_patterns() {
  const std::string key = R"((?:pass(?:word|wd)?|token|secret|[a-z_.-]key)(?:[_-]\w+)?)";
  const std::string value = R"((?:\\*"[^"]*"|'[^']*'|[^\s,]+))";
  const io::Strings sources{
      R"((-----BEGIN [A-Z ]+-----).*?(-----END|$))",
      // A whole object, which may be a Secret. A log may have cut its end off.
      R"((Invalid value: \\*"(?:\{|map\[))(?:.*([}\]]\\*"(?::|$))|.*))",
      R"((is missing in '\{)(?:.*(\}')|.*))",
      // A field's value of the wrong type, and the text around a byte that does not decode.
      R"((valueUnstructured\{)(?:.*(\})|.*))", R"((error found in #\d+ byte of ).*())",
      R"((://)[^\s/:]*(?::\S*)?(@[\w.\[\]-]+(?::\d+)?(?:[/?#"\s]|$)))",
      R"((^|[\s"'=,])[^\s"'=,/:]+:(?:[^\s/]\S*)?(@[\w.-]+(?::\d+)?:?/))",
      R"((://[^\s"?]*\?)[^\s"]+())", R"((?i)(\b(?:bearer|basic) )[\w.~+/=-]{12,}())",
      // A bare colon is left alone: it stands before an image's tag.
      R"((?i)()" + key + R"((?:\\*" ?: ?|: | ?= ?)))" + value + "()",
      R"((?i)(--[\w-]*(?:password|token) ))" + value + "()",
      // A JWT, and the tokens of RKE2 and Rancher.
      R"((\b)(?:eyJ[\w-]+\.[\w.-]+|K10[0-9a-f]{64}::\S+|token-\w{5}:\w{20,})())",
      R"((/v3/import/)\w+())"};
  std::deque<RE2> patterns;
  for (const auto& source : sources) patterns.emplace_back(source, RE2::Latin1);
  return patterns;
}

std::size_t start_of_character(std::string_view text, std::size_t at) {
  while (at > 0 && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80) --at;
  return at;
}

} // namespace

std::string mask_credentials(std::string text) {
  static const std::deque<RE2> credentials = credential_patterns();
  for (const RE2& pattern : credentials) RE2::GlobalReplace(&text, pattern, R"(\1***\2)");
  return text;
}

std::string excerpt(std::string text) {
  text = mask_credentials(io::join(io::words_of(text), " "));
  if (text.size() > head_size + tail_size) {
    text = text.substr(0, start_of_character(text, head_size)) + " ... " +
           text.substr(start_of_character(text, text.size() - tail_size));
  }
  return io::printable_line(text);
}

} // namespace reconcile
