#include "reconcile/model/mark.hpp"

#include <fmt/core.h>

namespace reconcile {
namespace {

constexpr int mark_format = 1;
constexpr std::string_view set_label = "helm-reconcile/set";
constexpr std::string_view position_label = "helm-reconcile/position";
constexpr std::string_view revision_label = "helm-reconcile/revision";
constexpr std::string_view previous_label = "helm-reconcile/previous";

} // namespace

std::string Mark::labels() const {
  return fmt::format("{}={},{}={},{}={},{}={},{}={}", format_label, mark_format, set_label,
                     target_set, position_label, position, revision_label, revision, previous_label,
                     previous);
}

std::optional<Mark> Mark::on(int revision, const io::Value& labels) {
  if (labels[format_label].integer() != mark_format) return std::nullopt;
  if (labels[revision_label].integer() != revision) return std::nullopt;
  return Mark{.target_set = labels[set_label].text(),
              .position = static_cast<int>(labels[position_label].integer()),
              .revision = revision,
              .previous = static_cast<int>(labels[previous_label].integer())};
}

} // namespace reconcile
