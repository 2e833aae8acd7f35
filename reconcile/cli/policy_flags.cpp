#include "reconcile/cli/arguments.hpp"

#include <fmt/core.h>

#include "reconcile/model/data_kinds.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

io::Duration timeout_flag(const std::string& name, const std::string& text,
                          io::Duration otherwise) {
  const io::Duration timeout = duration_flag(name, text, otherwise);
  if (timeout > io::Duration::zero()) return timeout;
  throw Error(Fault::usage, name + " must be more than zero",
              "Give a time such as 5m. There is no way to wait forever.");
}

// As KIND or KIND.GROUP, in any case.
std::optional<ObjectKey> guarded_kind_named(const std::string& text) {
  std::vector<ObjectKey> kinds{
      {"PersistentVolumeClaim"}, {"PersistentVolume"}, {"Namespace"}, {"Service"}, {"Secret"}};
  kinds.insert(kinds.end(), custom_data_kinds().begin(), custom_data_kinds().end());
  const std::map<std::string, std::string> as_in_kubectl{{"pvc", "PersistentVolumeClaim"},
                                                         {"pv", "PersistentVolume"},
                                                         {"ns", "Namespace"},
                                                         {"svc", "Service"}};
  if (as_in_kubectl.contains(text)) return ObjectKey{as_in_kubectl.at(text)};
  for (const auto& each : kinds) {
    if (io::lowercase(text) == each.resource()) return each;
    if (io::lowercase(text) == io::lowercase(each.kind)) return ObjectKey{each.kind};
  }
  return std::nullopt;
}

// [NAMESPACE/]KIND/NAME
ObjectKey data_object_named(const std::string& text) {
  const io::Strings parts = io::split(text, '/');
  const bool has_namespace = parts.size() == 3 && is_namespace_name(parts.front());
  auto key = parts.size() == 2 || has_namespace ? guarded_kind_named(parts[parts.size() - 2])
                                                : std::nullopt;
  if (!key || parts.back().empty() ||
      (has_namespace && (key->kind == "PersistentVolume" || key->kind == "Namespace"))) {
    throw Error(Fault::usage,
                fmt::format("--allow-deletion {}: this names no object that is guarded", text),
                "Write [NAMESPACE/]KIND/NAME as the blocker prints it. KIND is "
                "persistentvolumeclaim, persistentvolume, namespace, service, secret, or a custom "
                "kind that holds data. For a CRD, use --allow-crd-deletion.");
  }
  key->name = parts.back();
  key->ns = has_namespace ? parts.front() : "";
  return *key;
}

// [NAMESPACE/]KIND/NAME
ObjectKey recreatable_named(const std::string& text) {
  const io::Strings parts = io::split(text, '/');
  const bool has_namespace = parts.size() == 3 && is_namespace_name(parts.front());
  if ((parts.size() != 2 && !has_namespace) || std::ranges::count(parts, "") > 0) {
    throw Error(Fault::usage, fmt::format("--recreate {}: this names no object", text),
                "Write [NAMESPACE/]KIND/NAME, as in statefulset/db.");
  }
  return {.kind = io::lowercase(parts[parts.size() - 2]),
          .name = parts.back(),
          .ns = has_namespace ? parts.front() : ""};
}

} // namespace

io::Duration duration_flag(const std::string& name, const std::string& text,
                           io::Duration otherwise) {
  return text.empty() ? otherwise : io::during(name, [&] { return io::parse_duration(text); });
}

Policy policy_of(const Options& options) {
  Policy policy{.wait = options.helm_line ? options.helm_line->waits() : !options.no_wait,
                .allow_downgrade = options.allow_downgrade,
                .deletable_crds = options.allow_crd_deletion,
                .ignore_rancher = options.ignore_rancher,
                .ignore_rejected_writes = options.ignore_rejected_writes,
                .reapply = options.reapply,
                .rollback_on_failure = options.helm_line
                                           ? options.helm_line->rolls_back_on_failure()
                                           : options.rollback_on_failure,
                .with_diff = options.diff || options.show_values || options.output == "markdown",
                .show_values = options.show_values,
                .skip_hooks = options.skip_hooks,
                .is_as_helm = options.helm_line.has_value(),
                .fail_fast = options.fail_fast,
                .with_logs = options.logs};
  for (const auto& name : options.allow_deletion)
    policy.deletable_data.insert(data_object_named(name));
  for (const auto& name : options.recreate) policy.recreatable.insert(recreatable_named(name));
  policy.timeout = timeout_flag("--timeout", options.timeout, policy.timeout);
  // One silent cluster must not hold up the others for long.
  if (options.all_contexts) policy.request_timeout = std::chrono::seconds(10);
  policy.request_timeout =
      timeout_flag("--request-timeout", options.request_timeout, policy.request_timeout);
  if (!options.stale_after.empty())
    policy.stale_after = duration_flag("--stale-after", options.stale_after, {});
  policy.queue_timeout =
      duration_flag("--queue-timeout", options.queue_timeout, policy.queue_timeout);
  policy.settle = duration_flag("--settle", options.settle, policy.settle);
  return policy;
}

} // namespace reconcile
