#pragma once

#include <optional>
#include <string_view>

#include "chartcache/base/text.hpp"
#include "chartcache/base/time.hpp"
#include "reconcile/helm/mark.hpp"
#include "reconcile/model/release.hpp"
#include "reconcile/model/step.hpp"

namespace reconcile {

// Helm's command lines, for a rehearsal, a run and a script alike.

struct HelmVersion {
  int major = 0; // 0 where no Helm was asked: only what both take is used.
  int minor = 0;

  // From the output of `helm version`.
  static std::optional<HelmVersion> parse(std::string_view text);
  bool is_supported() const { return (major == 3 && minor >= 14) || major == 4; }
};

enum class ValuesFrom { standard_input, helm_itself };

// One upgrade, rollback or uninstall.
struct HelmCall {
  ReleaseId id;
  Action action = Action::upgrade;
  int rollback_to = 0;
  ApplyMethod method = ApplyMethod::client_side;
  bool runs_hooks = true;
  io::Duration timeout;
  ShownHistory shown;

  std::optional<HelmLine> line; // In place of our own flags and chart.

  // These are for an upgrade alone.
  std::optional<Mark> mark;
  bool wait = false;
  ValuesFrom values = ValuesFrom::standard_input;

  static HelmCall of(const Step& step, const ReleaseId& id, io::Duration timeout);
};

// Without a line, these lack the chart's path, which goes last in an upgrade.
io::Strings arguments_of(const HelmCall& call);
io::Strings dry_run_arguments(const HelmCall& call);

} // namespace reconcile
