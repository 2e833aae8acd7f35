#include "chartcache/io/yaml_writer.hpp"

#include <yaml.h>

#include "chartcache/io/error.hpp"
#include "chartcache/io/text.hpp"
#include "chartcache/io/yaml.hpp"

namespace io {
namespace {

yaml_scalar_style_t style_of_string(const std::string& text) {
  if (contains(text, "\n")) return YAML_LITERAL_SCALAR_STYLE;
  const bool mistakable = kind_of_plain_scalar(text) != Value::Kind::string;
  return mistakable ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
}

class Emitter {
 public:
  Emitter() {
    if (yaml_emitter_initialize(&emitter_) == 0) throw std::bad_alloc();
    yaml_emitter_set_output(&emitter_, collect, &text_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
  }
  ~Emitter() { yaml_emitter_delete(&emitter_); }
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;

  std::string document(const Value& root) {
    emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
    node(root);
    emit(yaml_document_end_event_initialize, 1);
    emit(yaml_stream_end_event_initialize);
    return text_;
  }

 private:
  static int collect(void* text, unsigned char* bytes, std::size_t size) noexcept {
    try {
      static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
      return 1;
    } catch (const std::exception&) {
      return 0;
    }
  }

  // The emitter owns the event from the moment it is handed over.
  void emit(auto initialize, auto... arguments) {
    yaml_event_t event{};
    if (initialize(&event, arguments...) == 0 || yaml_emitter_emit(&emitter_, &event) == 0) {
      throw Error(Fault::input, "cannot be written as YAML");
    }
  }

  void scalar(const std::string& text, yaml_scalar_style_t style) {
    emit(yaml_scalar_event_initialize, nullptr, nullptr,
         reinterpret_cast<const yaml_char_t*>(text.c_str()), static_cast<int>(text.size()), 1, 1,
         style);
  }

  void node(const Value& value) {
    switch (value.kind()) {
      case Value::Kind::null: scalar("null", YAML_PLAIN_SCALAR_STYLE); break;
      case Value::Kind::boolean:
      case Value::Kind::number: scalar(value.text(), YAML_PLAIN_SCALAR_STYLE); break;
      case Value::Kind::string: scalar(value.text(), style_of_string(value.text())); break;
      case Value::Kind::list:
        emit(yaml_sequence_start_event_initialize, nullptr, nullptr, 1, YAML_ANY_SEQUENCE_STYLE);
        for (const auto& item : value.items()) node(item);
        emit(yaml_sequence_end_event_initialize);
        break;
      case Value::Kind::map:
        emit(yaml_mapping_start_event_initialize, nullptr, nullptr, 1, YAML_ANY_MAPPING_STYLE);
        for (const auto& [key, member] : value.members()) {
          node(key);
          node(member);
        }
        emit(yaml_mapping_end_event_initialize);
        break;
    }
  }

  yaml_emitter_t emitter_{};
  std::string text_;
};

} // namespace

std::string to_yaml(const Value& value) { return Emitter().document(value); }

} // namespace io
