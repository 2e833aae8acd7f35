#include "reconcile/kube/selector.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <string>

#include <re2/re2.h>

namespace reconcile {
namespace {

using io::Value;
using Lookup = std::function<const Value&(const std::string& key)>;

// Of "a=b,c!=d,e in (f,g),h".
bool meets_all(const std::string& selector, const Lookup& look_up) {
  static const RE2 term(R"(([\w./-]+)(?:(=|!=)([^,]*)| (in) \(([^)]*)\))?(?:,|$))");
  re2::StringPiece rest(selector);
  for (std::string key, sign, text, in, choices; !rest.empty();) {
    if (!RE2::Consume(&rest, term, &key, &sign, &text, &in, &choices))
      throw std::logic_error("a selector of an unknown form: " + selector);
    const Value& value = look_up(key);
    const bool is_met =
        sign.empty()
            ? !value.is_null() &&
                  (in.empty() || std::ranges::count(io::split(choices, ','), value.text()) > 0)
            : (value.text() == text) == (sign == "=");
    if (!is_met) return false;
  }
  return true;
}

const Value& field_of(const Value& object, const std::string& path) {
  const Value* field = &object;
  for (const auto& key : io::split(path, '.')) field = &(*field)[key];
  return *field;
}

} // namespace

bool is_selected(const Value& object, const Selection& selection) {
  const Value& labels = object["metadata"]["labels"];
  return meets_all(selection.labels,
                   [&](const std::string& key) -> const Value& { return labels[key]; }) &&
         meets_all(selection.fields,
                   [&](const std::string& path) -> const Value& { return field_of(object, path); });
}

} // namespace reconcile
