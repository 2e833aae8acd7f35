#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "chartcache/base/text.hpp"
#include "chartcache/base/time.hpp"
#include "reconcile/helm/mark.hpp"
#include "reconcile/model/release.hpp"

// Helm's command lines, for `apply` and for the script alike, and how Helm 3 and 4 differ.
namespace reconcile {

struct HelmVersion {
  int major = 0; // 0 where no Helm was asked: only what both take is used.
  int minor = 0;

  // From the output of `helm version`.
  static std::optional<HelmVersion> parse(std::string_view text);
  bool is_supported() const { return (major == 3 && minor >= 14) || major == 4; }
};

enum class ValuesFrom { standard_input, helm_itself };

struct UpgradeOptions {
  ReleaseId id;
  Mark mark;
  io::Duration timeout;
  bool server_side_apply = false;
  ValuesFrom values = ValuesFrom::standard_input;
  bool wait = true;
};

// These two lack the chart's path, which goes last.
io::Strings dry_run_arguments(const ReleaseId& id);
io::Strings upgrade_arguments(HelmVersion helm, const UpgradeOptions& upgrade);

io::Strings rollback_arguments(HelmVersion helm, const ReleaseId& id, const Revision& to,
                               io::Duration timeout);

} // namespace reconcile
