#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "chartcache/base/text.hpp"

namespace reconcile {

// What a text has told, by name. An empty value only says that something is so.
using Facts = std::map<std::string, std::string>;

struct Match {
  std::size_t pattern = 0;
  std::string text;
  Facts facts; // The pattern's named groups.
};

struct Place {
  std::size_t offset = 0;
  std::size_t line = 0;

  // Whether `later` is in this line, or at most `reach` bytes on.
  bool reaches(const Place& later, std::size_t reach) const {
    return later.line == line || later.offset - offset <= reach;
  }
};

// All that starts at one place.
struct Hit {
  Place place;
  std::span<const Match> matches;
  std::string_view text; // From there on, as far as a match can go.
};

// Finds many regular expressions in one pass over a stream, in time that is linear in its length.
// A space in a pattern also matches a line feed.
class Matcher {
 public:
  // Places come in order.
  using Visitor = std::function<void(const Hit&)>;

  explicit Matcher(const io::Strings& patterns);
  ~Matcher();
  Matcher(const Matcher&) = delete;
  Matcher& operator=(const Matcher&) = delete;

  // Removes from the front of `text` what it is done with; at the end of the stream, all.
  void consume(std::string& text, bool at_end, const Visitor& visit);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

} // namespace reconcile
