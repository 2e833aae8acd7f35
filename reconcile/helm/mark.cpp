#include "reconcile/helm/mark.hpp"

#include <fmt/core.h>

#include "chartcache/base/text.hpp"

namespace reconcile {
namespace {

constexpr int mark_format = 1;
constexpr std::string_view set_label = "helm-reconcile/set";
constexpr std::string_view position_label = "helm-reconcile/position";
constexpr std::string_view revision_label = "helm-reconcile/revision";
constexpr std::string_view previous_label = "helm-reconcile/previous";
constexpr std::string_view run_label = "helm-reconcile/run";
constexpr std::string_view last_label = "helm-reconcile/last";
constexpr std::string_view repair_label = "helm-reconcile/repair";

} // namespace

Mark Mark::of_new_run(const std::string& target_set, bool reaches_all) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {.target_set = target_set,
          .run = std::chrono::duration_cast<io::Duration>(now).count(),
          .is_last = reaches_all};
}

std::string Mark::labels() const {
  return fmt::format("{}={},{}={},{}={},{}={},{}={},{}={},{}={}", format_label, mark_format,
                     set_label, target_set, position_label, position, revision_label, revision,
                     previous_label, previous, run_label, run, last_label, is_last);
}

std::optional<Mark> Mark::on(int revision, const io::Value& labels) {
  if (labels[format_label].integer() != mark_format) return std::nullopt;
  if (labels[revision_label].integer() != revision) return std::nullopt;
  return Mark{.target_set = labels[set_label].text(),
              .position = static_cast<int>(labels[position_label].integer()),
              .revision = revision,
              .previous = static_cast<int>(labels[previous_label].integer()),
              .run = labels[run_label].integer(),
              .is_last = labels[last_label].text() == "true"};
}

io::Value RepairMark::labels() const {
  return io::Value::map(
      {{std::string(Mark::format_label), std::to_string(mark_format)},
       {std::string(repair_label),
        fmt::format("{}.{}.{}", target_set, run, when.time_since_epoch().count())}});
}

std::optional<RepairMark> RepairMark::in(const io::Value& labels) {
  const io::Strings parts = io::split(labels[repair_label].text(), '.');
  if (labels[Mark::format_label].integer() != mark_format || parts.size() != 3) return std::nullopt;
  const auto number = [&](std::size_t i) { return io::parse_integer(parts[i]).value_or(0); };
  return RepairMark{parts[0], number(1), io::Time(std::chrono::seconds(number(2)))};
}

} // namespace reconcile
