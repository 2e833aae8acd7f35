#pragma once

#include <string>
#include <string_view>

#include "reconcile/model/target.hpp"
#include "reconcile/targets/namespaces.hpp"

namespace reconcile {

constexpr int targets_format = 1;

// A targets file, a harvester-release.yaml or Rancher's build.yaml, told apart by content. `name`
// is the file's.
TargetSet parse_targets(std::string_view text, const std::string& name,
                        const DefaultNamespace& default_ns = {});

// The value of --target: [NAMESPACE/]RELEASE=VERSION. The namespace stays empty if none is given.
Target parse_target_flag(const std::string& text);

// A release at exactly this version of the chart of its own name. Checks each part.
Target make_target(const std::string& ns, const std::string& name, const std::string& version);

// A targets file that parse_targets() reads back as `set`.
std::string write_targets(const TargetSet& set);

} // namespace reconcile
