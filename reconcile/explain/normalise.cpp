#include "reconcile/explain/normalise.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "chartcache/base/number.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/unicode.hpp"

namespace reconcile {
namespace {

using namespace std::string_view_literals;

// No escape, colour code or timestamp is longer.
constexpr std::size_t lookahead = 48;

std::optional<char32_t> number_in(std::string_view text, std::size_t digits, int base) {
  if (text.size() < digits) return std::nullopt;
  return io::parse_number<std::uint32_t>(text.substr(0, digits), base);
}

// `rest` follows a backslash. Appends what the two stand for, and returns how much of `rest` that
// took.
std::size_t decode_escape(std::string_view rest, std::string& out) {
  if (rest.empty()) return 0;
  const char letter = rest.front();
  if (const auto byte = letter == 'x' ? number_in(rest.substr(1), 2, 16) : number_in(rest, 3, 8)) {
    out += static_cast<char>(*byte);
    return 3;
  }
  if (const auto c = letter == 'u' ? number_in(rest.substr(1), 4, 16) : std::nullopt) {
    io::append_utf8(out, *c);
    return 5;
  }
  const auto known = std::string_view("nrte").find(letter);
  if (known == std::string_view::npos) return 0; // \" or \\, however often it was quoted again.
  out += std::string_view("\n\n\t\033")[known];
  return 1;
}

// The length of the colour code that starts `text`, or 0. Pasting often loses its ESC.
std::size_t colour_length(std::string_view text) {
  std::size_t start = 0;
  for (const std::string_view escape : {"\033"sv, "^["sv, "\u241B"sv}) {
    if (text.starts_with(escape)) start = escape.size();
  }
  if (!text.substr(start).starts_with('[')) return 0;
  const auto end = text.find_first_not_of("0123456789;?", start + 1);
  if (end == std::string_view::npos) return 0;
  const bool is_code = start > 0 ? io::is_alnum(text[end]) : text[end] == 'm' && end > 1;
  return is_code ? end + 1 : 0;
}

// The length of the date or time of day that starts `text`, or 0.
std::size_t timestamp_length(std::string_view text) {
  if (text.front() == ' ') return 0;
  const auto end = text.find_first_not_of("0123456789-:/.,+TZ[]");
  if (end == std::string_view::npos || end < 8 || text[end] != ' ') return 0;
  std::string shape(text.substr(text.starts_with('[') ? 1 : 0, 10));
  std::ranges::replace_if(shape, io::is_digit, '0');
  return shape == "0000-00-00" || shape == "0000/00/00" || shape.starts_with("00:00:00") ? end : 0;
}

// The plain character that `c` stands for; 0 for none at all.
constexpr char32_t plain_form(char32_t c) {
  const auto within = [c](char32_t first, char32_t last) { return c >= first && c <= last; };
  if (within(0xFF01, 0xFF5E)) return c == 0xFF5C ? ' ' : c - 0xFF01 + '!'; // Full width.
  if (within(0x2010, 0x2015) || c == 0x2212) return '-';
  if (within(0x2018, 0x201B)) return '\'';
  if (within(0x201C, 0x201F)) return '"';
  const bool invisible = c == 0 || c == 0xAD || within(0x200B, 0x200F) || within(0x202A, 0x202E) ||
                         within(0x2060, 0x2069) || c == 0xFEFF;
  if (invisible) return 0;
  const bool blank = c < ' ' || within(0x7F, 0xA0) || within(0x2000, 0x200A) ||
                     within(0x2028, 0x202F) || c == 0x3000;
  const bool border = c == '|' || within(0x2500, 0x259F);
  return blank || border ? ' ' : c;
}

// How much of the start of `text` needs no change: most of any log.
std::size_t plain_length(std::string_view text) {
  static constexpr auto is_special = [] {
    std::array<bool, 256> table{};
    for (std::size_t c = 0; c < table.size(); ++c)
      table.at(c) = c <= ' ' || c > '~' || c == '|' || c == '[' || c == '^';
    return table;
  }();
  const auto is_plain = [&](std::size_t at) {
    return at < text.size() && !is_special.at(static_cast<unsigned char>(text[at]));
  };
  std::size_t length = 0;
  // A space counts only between two plain words.
  while (is_plain(length) ||
         (length > 0 && text.substr(length).starts_with(' ') && is_plain(length + 1)))
    ++length;
  return length;
}

} // namespace

void Normaliser::feed(std::string_view bytes, std::string& out) {
  escaped_ += bytes;
  unescape(lookahead);
  fold(lookahead, out);
}

void Normaliser::finish(std::string& out) {
  unescape(0);
  fold(0, out);
}

void Normaliser::unescape(std::size_t reserve) {
  std::string_view text = escaped_;
  while (text.size() > reserve) {
    std::size_t taken = 1;
    if (continues_line_ && io::trim(text.substr(0, 1)).empty()) {
      // YAML has folded a quoted line here, and the indentation is not part of it.
    } else if (text.front() == '\\') {
      const std::string_view rest = text.substr(1);
      continues_line_ = rest.starts_with('\n') || rest.starts_with('\r');
      taken += decode_escape(rest, unfolded_);
    } else {
      continues_line_ = false;
      taken = std::min(text.find('\\'), text.size() - reserve);
      unfolded_ += text.substr(0, taken);
    }
    text.remove_prefix(taken);
  }
  escaped_.erase(0, escaped_.size() - text.size());
}

void Normaliser::fold(std::size_t reserve, std::string& out) {
  std::string_view text = unfolded_;
  while (text.size() > reserve) {
    const std::string_view settled = text.substr(0, text.size() - reserve);
    if (const std::size_t plain = at_line_start_ ? 0 : plain_length(settled); plain > 0) {
      start_word(out);
      out += text.substr(0, plain);
      text.remove_prefix(plain);
      continue;
    }
    const std::string_view near = text.substr(0, lookahead);
    std::size_t noise = colour_length(near);
    if (noise == 0 && at_line_start_) noise = near.front() == '>' ? 1 : timestamp_length(near);
    if (noise > 0) {
      text.remove_prefix(noise);
    } else {
      put(io::take_code_point(text).value_or(U'\uFFFD'), out);
    }
  }
  unfolded_.erase(0, unfolded_.size() - text.size());
}

void Normaliser::put(char32_t c, std::string& out) {
  const char32_t plain = plain_form(c);
  if (plain == ' ') {
    at_line_start_ = at_line_start_ || c == '\n' || c == '\r';
    after_space_ = true;
  } else if (plain != 0) {
    start_word(out);
    io::append_utf8(out, plain);
  }
}

// A gap is written only now, when it is known whether it holds a line's end.
void Normaliser::start_word(std::string& out) {
  if (after_space_) out += at_line_start_ ? '\n' : ' ';
  after_space_ = false;
  at_line_start_ = false;
}

} // namespace reconcile
