#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "chartcache/base/text.hpp"

namespace reconcile {

// What a text has told, by name. Nothing in it is empty.
using Facts = std::map<std::string, std::string>;

struct Match {
  std::size_t pattern = 0;
  std::string text;
  Facts facts; // The pattern's named groups.
};

// Finds many regular expressions in one pass over a stream, in time that is linear in its length.
class Matcher {
 public:
  // Gets all the matches that start at one place. Places come in order.
  using Visitor = std::function<void(const std::vector<Match>&)>;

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
