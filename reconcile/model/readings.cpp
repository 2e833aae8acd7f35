#include "reconcile/model/readings.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "chartcache/base/base64.hpp"
#include "chartcache/base/number.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/unicode.hpp"

namespace reconcile {
namespace {

// What the start of a text stands for, and how many bytes it takes to say so.
struct Piece {
  std::string meaning;
  std::size_t size = 1;
};

void append(Reading& reading, const std::string& bytes, Reading::Span origin) {
  reading.text += bytes;
  reading.origins.insert(reading.origins.end(), bytes.size(), origin);
}

Reading decode(const Reading& from, Piece (*first_piece)(std::string_view)) {
  Reading decoded;
  for (std::size_t at = 0; at < from.text.size();) {
    const Piece piece = first_piece(std::string_view(from.text).substr(at));
    append(decoded, piece.meaning, {from.origins[at].begin, from.origins[at + piece.size - 1].end});
    at += piece.size;
  }
  return decoded;
}

// The number in a text that starts with `prefix` and so many hexadecimal digits.
std::optional<std::uint32_t> number_after(char prefix, std::size_t digits, std::string_view text) {
  if (text.size() <= digits || text.front() != prefix) return std::nullopt;
  return io::parse_number<std::uint32_t>(text.substr(1, digits), 16);
}

std::string utf8(std::uint32_t code_point) {
  std::string text;
  io::append_utf8(text, code_point);
  return text;
}

Piece unescape_first(std::string_view text) {
  const std::size_t slashes = std::min(text.find_first_not_of('\\'), text.size());
  if (slashes == 0) return {{text.front()}};
  const std::string_view rest = text.substr(slashes);
  if (const auto byte = number_after('x', 2, rest))
    return {{static_cast<char>(*byte)}, slashes + 3};
  if (const auto code = number_after('u', 4, rest)) return {utf8(*code), slashes + 5};
  if (const auto code = number_after('U', 8, rest)) return {utf8(*code), slashes + 9};
  const bool is_control = !rest.empty() && io::contains("abefnrtv0", rest.substr(0, 1));
  return is_control ? Piece{" ", slashes + 1} : Piece{"", slashes};
}

Piece url_decode_first(std::string_view text) {
  if (const auto byte = number_after('%', 2, text)) return {{static_cast<char>(*byte)}, 3};
  return {{text.front()}};
}

Piece fold_first(std::string_view text) {
  const bool goes =
      static_cast<unsigned char>(text.front()) <= ' ' || io::contains(R"("'\+)", text.substr(0, 1));
  return goes ? Piece{} : Piece{{text.front()}};
}

bool is_base64(char c) { return io::is_alnum(c) || c == '+' || c == '/'; }

std::string decode_unpadded(std::string_view word) {
  if (word.size() % 4 == 1) word.remove_suffix(1);
  return io::decode_base64(std::string(word) + std::string((4 - (word.size() % 4)) % 4, '='));
}

} // namespace

Reading Reading::of(std::string_view original) {
  Reading reading{.text = std::string(original)};
  for (std::size_t at = 0; at < original.size(); ++at) reading.origins.push_back({at, at + 1});
  return reading;
}

Reading unescaped(const Reading& reading) { return decode(reading, unescape_first); }

Reading url_decoded(const Reading& reading) { return decode(reading, url_decode_first); }

Reading folded(const Reading& reading) { return decode(reading, fold_first); }

Reading base64_decoded(const Reading& reading) {
  constexpr std::size_t shortest_word = 8;
  const std::string_view text = reading.text;
  Reading decoded;
  for (std::size_t begin = 0; begin < text.size(); ++begin) {
    std::size_t end = begin;
    while (end < text.size() && is_base64(text[end])) ++end;
    // The base64 may start in the middle of the word, as it does after a path.
    for (std::size_t start = begin; start < begin + 4 && start + shortest_word <= end; ++start) {
      append(decoded, decode_unpadded(text.substr(start, end - start)) + '\xFF',
             {reading.origins[begin].begin, reading.origins[end - 1].end});
    }
    begin = end;
  }
  return decoded;
}

} // namespace reconcile
