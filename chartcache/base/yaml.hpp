#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "chartcache/base/file.hpp"
#include "chartcache/base/value.hpp"

namespace io {

enum class YamlRules {
  strict, // For files that people write: a key that is given twice is an error.
  helm,   // The last of two keys wins, also if `<<` brings it. The key `on` is "true".
};

// Walks a YAML stream, building only the parts that are asked for. Aliases and `<<` are expanded,
// within limits. Errors name the line.
class YamlReader {
 public:
  YamlReader(ChunkReader text, YamlRules rules);
  ~YamlReader();
  YamlReader(const YamlReader&) = delete;
  YamlReader& operator=(const YamlReader&) = delete;

  // Moves to the next document's root; false at the end of the stream.
  bool next_document();
  // Steps into the coming node if it is a map.
  bool enter_map();
  // The next key of the entered map, whose value then comes; nothing at the map's end.
  std::optional<std::string> next_key();
  // The same for a list: whether a further item comes.
  bool enter_list();
  bool next_item();
  Value read();
  void skip();

 private:
  class Parser;
  friend std::vector<Value> parse_yaml_documents(std::string_view text, YamlRules rules);

  std::unique_ptr<Parser> parser_;
};

// The text of each document, with the `---` that starts it.
std::vector<std::string_view> cut_yaml_documents(std::string_view text);

// Every document that is not empty. Takes the spellings that Helm's parser takes.
std::vector<Value> parse_yaml_documents(std::string_view text, YamlRules rules);

// The one document of `text`, or null if it has none.
Value parse_yaml(std::string_view text);

// What an unquoted scalar means to Helm and kubectl.
Value::Kind kind_of_plain_scalar(std::string_view text);

} // namespace io
