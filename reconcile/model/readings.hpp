#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Ways to read a text that templates and error messages have quoted, folded or encoded.
namespace reconcile {

// A decoded text that knows where in the original each of its bytes came from.
struct Reading {
  struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  std::string text;
  std::vector<Span> origins;

  static Reading of(std::string_view original);
};

// With the backslash escapes of JSON, YAML and Go decoded, however often it was quoted.
Reading unescaped(const Reading& reading);

// With %26 as &.
Reading url_decoded(const Reading& reading);

// Without what quoting and line folding add or change: white space, quotes, backslashes, and the
// plus that a URL has for a space.
Reading folded(const Reading& reading);

// Each word that may be base64, decoded. Every byte comes from the whole of its word.
Reading base64_decoded(const Reading& reading);

} // namespace reconcile
