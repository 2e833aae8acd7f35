#pragma once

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

  // For a text whose objects are worth reading: a field of a manifest, a container's last message.
  std::string hide_values(std::string_view text) const;

 private:
  void hide(const std::string& value);

  std::set<std::string, std::less<>> shown_; // The user needs these, and any viewer can see them.
  std::set<std::string, std::less<>> spellings_;
  std::set<std::string, std::less<>> folded_; // Of values that are long enough to hide anywhere.
};

} // namespace reconcile
