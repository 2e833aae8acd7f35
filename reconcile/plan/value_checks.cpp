#include "reconcile/plan/value_checks.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "chartcache/base/yaml.hpp"
#include "reconcile/plan/migration.hpp"

namespace reconcile {
namespace {

using io::Value;

// Each may be a bare tag or a whole image reference.
bool has_older_tag(const std::string& image, const std::string& other) {
  return is_newer_image(other, image) == true;
}

Value defaults_of(const ChartFacts& chart) {
  try {
    auto documents = io::parse_yaml_documents(io::decode_text(chart.metadata.default_values),
                                              io::YamlRules::helm);
    return documents.empty() ? Value() : std::move(documents.front());
  } catch (const io::Error&) {
    return {}; // Rendering reports it.
  }
}

io::Strings old_pins(const Value& values, const Value& defaults, const std::string& app_version) {
  std::map<std::string, std::string> usual;
  for (const auto& [path, value] : io::leaves_of(defaults)) usual[path] = value->text();
  if (usual["image.tag"].empty()) usual["image.tag"] = app_version;
  io::Strings paths;
  for (const auto& [path, value] : io::leaves_of(values)) {
    const std::string key = io::lowercase(path);
    const bool names_image = key.ends_with("tag") || key.ends_with("image");
    if (names_image && has_older_tag(value->text(), usual[path])) paths.push_back(path);
  }
  return paths;
}

Findings check_pins(const io::Strings& pins) {
  if (pins.empty()) return {};
  return {{.id = "stale-image",
           .severity = Severity::warning,
           .message = "The release's own values pin an image older than the chart's, so the old "
                      "image runs under the new chart.",
           .evidence = "set in the values: " + io::printable_line(io::join(pins, ", ")),
           .fix = "If that is not intended, remove it from the release's values, and from the "
                  "ConfigMap cattle-system/rancher-config if it comes from there."}};
}

// --reuse-values stores the old chart's defaults as if they were the new one's.
Findings check_inherited_image(const Revision& base) {
  if (base.values["image"].has("tag") ||
      !has_older_tag(base.chart_defaults["image"]["tag"].text(), base.app_version))
    return {};
  return {{.id = "stale-image",
           .severity = Severity::warning,
           .message = fmt::format("The default image is older than the chart's app version, {}. An "
                                  "upgrade with --reuse-values causes this.",
                                  base.app_version),
           .fix = {"Upgrade it again:", next_command({"apply", "--reapply"})}}};
}

} // namespace

Findings check_values(const ReleaseFacts& facts, const ChartFacts& chart) {
  if (!facts.upgrades()) return {};
  const Revision& base = *facts.release.last_good();
  Findings findings =
      check_pins(old_pins(base.values, defaults_of(chart), chart.metadata.app_version));
  if (const auto& seen = facts.inspection)
    append(findings, guard_numbers(base.values, seen->objects_of(base), seen->wanted.objects,
                                   facts.exact_numbers));
  return findings;
}

Fix way_to_change_values(const ReleaseFacts& facts, const Finding& finding) {
  constexpr auto ids = std::to_array<FindingId>(
      {"render-failed", "write-rejected", "duplicate-list-key", "field-immutable", "data-deletion",
       "record-too-large", "stale-image", "data-left-unused", "secret-regenerated",
       "address-lost"});
  // The command for a Secret only reads the value to set.
  const bool has_cure = finding.fix.has_command() && finding.id != "secret-regenerated";
  if (!facts.chart || finding.fix.empty() || has_cure) return {};
  const auto upgrade_with = [&](const char* flag) {
    return own_command({"upgrade", facts.id().name, facts.chart->path, "--namespace", facts.id().ns,
                        flag, "--dry-run"});
  };
  if (finding.id == "release-missing")
    return {"To install it, add your values to this, and then leave out --dry-run:",
            upgrade_with("--install")};
  if (std::ranges::count(ids, finding.id) == 0) return {};
  return {"To try other values, add --set or -f to this:",
          upgrade_with("--reset-then-reuse-values")};
}

Findings check_stored_values(const AssessedRelease& assessed) {
  if (assessed.assessment.state != ReleaseState::current || !assessed.stays()) return {};
  const Revision& base = *assessed.release.newest();
  const Findings pinned = check_pins(old_pins(base.values, base.chart_defaults, base.app_version));
  return with_subject(assessed.id().text(), pinned.empty() ? check_inherited_image(base) : pinned);
}

} // namespace reconcile
