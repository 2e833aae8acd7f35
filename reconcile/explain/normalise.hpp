#pragma once

#include <string>
#include <string_view>

namespace reconcile {

// Undoes what logging and pasting do to a message. The result is valid UTF-8 with ASCII
// punctuation, without escapes, colours, borders or leading timestamps. Before each word is one
// space, or one line feed if it starts a line.
// How the input is cut into chunks makes no difference.
class Normaliser {
 public:
  // Each appends what is settled so far to `out`.
  void feed(std::string_view bytes, std::string& out);
  void finish(std::string& out);

 private:
  // Each stage leaves the last `reserve` bytes of its input for when more is known.
  void unescape(std::size_t reserve);
  void fold(std::size_t reserve, std::string& out);
  void put(char32_t c, std::string& out);
  void start_word(std::string& out);

  std::string escaped_;
  std::string unfolded_;
  bool continues_line_ = false;
  bool at_line_start_ = true;
  bool after_space_ = true;
};

} // namespace reconcile
