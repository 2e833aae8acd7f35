#include "reconcile/targets/parse.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/unicode.hpp"
#include "chartcache/base/yaml.hpp"
#include "chartcache/chart/archive.hpp"
#include "reconcile/rancher/harvester.hpp"
#include "reconcile/rancher/settings.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;
using io::Value;

constexpr std::size_t max_releases = 5000;

std::string at_line(const Value& value) { return fmt::format("line {}", value.line()); }

Error error_at(const Value& where, const std::string& problem, const std::string& remedy = {}) {
  return {Fault::input, at_line(where) + ": " + problem, remedy};
}

// A misspelt `sha256` or `policy` would otherwise switch a check off without a warning.
void refuse_unknown_keys(const Value& map, const io::Strings& known) {
  for (const auto& [key, value] : map.members()) {
    if (std::ranges::find(known, key) != known.end()) continue;
    const auto likely = io::closest_word(key, known);
    throw error_at(value, fmt::format("unknown key \"{}\"", io::printable_line(key)),
                   likely ? fmt::format("Did you mean \"{}\"?", *likely)
                          : fmt::format("The keys here are {}.", io::join(known, ", ")));
  }
}

// Empty where the key is absent. A key without its value is a mistake, not a default.
std::string scalar(const Value& map, const std::string& key) {
  const std::string_view text = io::trim(map[key].text());
  if (map.has(key) && text.empty())
    throw error_at(map[key], fmt::format("\"{}\" needs one value", key));
  return io::printable_line(text);
}

std::string required(const Value& map, const std::string& key) {
  if (!map.has(key)) throw error_at(map, fmt::format("\"{}\" is missing", key));
  return scalar(map, key);
}

Target target_in(const Value& entry, const DefaultNamespace& default_ns) {
  if (!entry.is_map()) throw error_at(entry, "a release needs the keys name and version");
  refuse_unknown_keys(entry, {"name", "namespace", "version", "chart", "appVersion", "sha256",
                              "policy", "ifInstalled"});
  const std::string name = required(entry, "name");
  const std::string version = required(entry, "version");
  const std::string ns = entry.has("namespace") ? scalar(entry, "namespace") : default_ns.of(name);
  if (ns.empty()) throw error_at(entry, fmt::format("the release \"{}\" needs a namespace", name));

  Target target = io::during(at_line(entry), [&] { return make_target(ns, name, version); });
  target.app_version = scalar(entry, "appVersion");
  target.if_installed = entry["ifInstalled"].is_true();
  if (entry.has("chart")) target.chart = scalar(entry, "chart");
  if (!chartcache::is_chart_name(target.chart)) {
    throw error_at(entry["chart"], fmt::format("\"{}\" is not a chart's name", target.chart),
                   "Give only the chart's name, and the repository with --repo.");
  }
  target.pin = chartcache::Sha256::try_parse(scalar(entry, "sha256"));
  if (entry.has("sha256") && !target.pin) {
    throw error_at(entry["sha256"], "sha256 must be 64 hexadecimal digits");
  }
  const std::string policy = scalar(entry, "policy");
  if (policy == "minimum") {
    target.match = Target::Match::minimum;
  } else if (!policy.empty() && policy != "exact") {
    throw error_at(entry["policy"], fmt::format("policy is exact or minimum, not \"{}\"", policy));
  }
  return target;
}

TargetSet from_targets_file(const Value& file, const std::string& name,
                            const DefaultNamespace& default_ns) {
  if (file.has("format") && file["format"].integer() != targets_format) {
    throw error_at(
        file["format"],
        fmt::format("this version of helm-reconcile reads format {} only", targets_format),
        "Use the helm-reconcile that wrote the file, or a later one.");
  }
  refuse_unknown_keys(file, {"format", "rancher", "harvester", "minUpgradableVersion", "releases"});
  if (file["releases"].items().empty()) {
    throw error_at(file["releases"], "\"releases\" must be a list of at least one release");
  }
  if (file["releases"].items().size() > max_releases)
    throw error_at(file["releases"], fmt::format("more than {} releases", max_releases));
  TargetSet set{.origin = name, .rancher_version = scalar(file, "rancher")};
  if (file.has("harvester"))
    set.harvester = {scalar(file, "harvester"), scalar(file, "minUpgradableVersion")};
  std::set<ReleaseId> seen;
  for (const auto& entry : file["releases"].items()) {
    const ReleaseId& id = set.targets.emplace_back(target_in(entry, default_ns)).id;
    if (!seen.insert(id).second) throw error_at(entry, id.text() + " is listed twice");
  }
  return set;
}

// At the version under `key`.
Target ranchers_target(const rancher::SystemChart& chart, const Value& map,
                       const std::string& key) {
  const std::string version = required(map, key);
  return io::during(at_line(map[key]),
                    [&] { return make_target(chart.id().ns, chart.id().name, version); });
}

// The file is Harvester's and grows with each release, so unknown keys are no error here.
TargetSet from_harvester_release(const Value& file, const std::string& name) {
  const HarvesterRelease harvester = harvester_release_in(file);
  TargetSet set{.origin = fmt::format("Harvester {}'s release file, {}", harvester.version, name),
                .rancher_version = io::printable_line(io::trim(file["rancher"].text())),
                .harvester = harvester};
  for (const auto& chart : rancher::system_charts) {
    if (!chart.is_awaited) continue;
    const Value& entry = file["rancherDependencies"][chart.name];
    if (!entry.is_map()) {
      throw Error(Fault::input, fmt::format("rancherDependencies does not list {}", chart.name),
                  "Use the whole harvester-release.yaml of Harvester v1.0.1 or later.");
    }
    set.targets.emplace_back(ranchers_target(chart, entry, "chart")).app_version =
        scalar(entry, "app");
  }
  return set;
}

TargetSet from_ranchers_build_file(const Value& file, const std::string& name) {
  TargetSet set{.origin = "Rancher's build file, " + name};
  auto& others = set.other_system_charts.emplace();
  for (const auto& chart : rancher::system_charts) {
    if (!chart.is_awaited && file[chart.build_key].text().empty()) continue;
    const rancher::Pin pin{.version =
                               ranchers_target(chart, file, std::string(chart.build_key)).version,
                           .is_minimum = chart.is_minimum,
                           .chart = &chart};
    (chart.is_awaited ? set.targets : others).push_back(rancher::target_for(chart.id(), pin));
  }
  return set;
}

[[noreturn]] void refuse_other_file(const Value& file) {
  if (file.is_null()) throw Error(Fault::input, "it is empty");
  for (const auto& [key, value] : file.members()) {
    if (io::closest_word(key, {"releases"}))
      refuse_unknown_keys(Value::map({{key, value}}), {"releases"});
  }
  if (!file.is_map()) throw Error(Fault::input, "it is neither a targets file nor a release file");
  throw Error(Fault::input, "it has no \"releases\", and looks like a Helm values file",
              "Here -f names the wanted versions. Each release keeps the values that it has.");
}

} // namespace

TargetSet parse_targets(std::string_view text, const std::string& name,
                        const DefaultNamespace& default_ns) {
  const auto parse = [&] {
    const Value file = io::parse_yaml(io::clean_pasted_text(text));
    if (file.has("releases")) return from_targets_file(file, name, default_ns);
    if (file.has("rancherDependencies") || file.has("harvesterChart")) {
      return from_harvester_release(file, name);
    }
    const auto has_key = [&](const rancher::SystemChart& chart) {
      return file.has(chart.build_key);
    };
    if (std::ranges::any_of(rancher::system_charts, has_key))
      return from_ranchers_build_file(file, name);
    refuse_other_file(file);
  };
  return io::during(name, parse, "Fix the file. The help of the `status` command shows its form.");
}

Target parse_target_flag(const std::string& text) {
  const auto parse = [&] {
    const io::Strings sides = io::split(text, '=');
    const io::Strings path = io::split(sides.front(), '/');
    if (sides.size() != 2 || path.size() > 2 || path.front().empty()) {
      throw Error(Fault::usage, "the form is [NAMESPACE/]RELEASE=VERSION");
    }
    Target target = make_target(path.size() == 2 ? path.front() : "", path.back(), sides.back());
    target.is_chart_guessed = rancher::chart_named(target.id.name) == nullptr;
    return target;
  };
  return io::during("--target " + io::printable_line(text), parse,
                    "For example: --target fleet=106.0.0+up0.12.0");
}

Target make_target(const std::string& ns, const std::string& name, const std::string& version) {
  if (!is_release_name(name)) {
    throw Error(Fault::input, fmt::format("\"{}\" is not a release's name: up to 53 lower-case "
                                          "letters, digits, '-' and '.'",
                                          io::printable_line(name)));
  }
  if (!ns.empty() && !is_namespace_name(ns)) {
    throw Error(Fault::input,
                fmt::format("\"{}\" is not a namespace's name", io::printable_line(ns)));
  }
  const auto* known = rancher::chart_named(name);
  return {.id = {ns, name},
          .chart = known == nullptr ? name : std::string(known->chart),
          .version = chartcache::Version::parse(version)};
}

} // namespace reconcile
