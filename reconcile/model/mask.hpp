#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "chartcache/base/text.hpp"
#include "reconcile/model/manifest.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

// Hides the user's string values and Secrets' data in text that was made from them. The text is
// decoded before it is searched, so quoting, line folding and base64 do not disguise a value.
class Mask {
 public:
  static constexpr std::string_view replacement = "***";

  // Of the values of every revision in `release`.
  explicit Mask(const Release& release);

  // Also hides these values.
  void add(const io::Value& values);
  // Also hides the data of the Secrets among these objects, and shows their names and images.
  void add_objects(const Objects& objects);

  // For a message from Helm or the API server. An object that it quotes goes whatever it
  // holds, since a chart can generate values that we never see. A very long message is cut.
  std::string operator()(std::string_view message) const;

  // For a text whose objects are worth reading: a log's line, a container's last message.
  std::string hide_values(std::string_view text) const;

  // Gives what is to stand for a hidden part.
  using Replace = std::function<std::string(std::string_view hidden)>;
  // Hides only Secrets' data.
  std::string hide_secrets(std::string_view text, const Replace& replace) const;

 private:
  struct Hidden {
    std::set<std::string, std::less<>> spellings;
    std::set<std::string, std::less<>> folded; // Of values that are long enough to hide anywhere.

    void add(const std::string& value);
  };

  std::string hide(std::string_view text, const Hidden& hidden, const Replace& replace) const;

  std::set<std::string, std::less<>> shown_; // The user needs these, and any viewer can see them.
  Hidden all_;
  Hidden secrets_;
};

} // namespace reconcile
