#include "reconcile/rancher/catalog.hpp"

#include <climits>
#include <cstdint>
#include <string>

#include "reconcile/helm/record.hpp"

namespace reconcile {

std::optional<io::Value> record_of_app(const io::Value& app) {
  using io::Value;
  const Value& spec = app["spec"];
  const std::string& name = app["metadata"]["name"].text();
  const std::int64_t number = spec["version"].integer();
  if (number < 1 || number > INT_MAX / 2 || spec["chart"]["metadata"]["version"].text().empty())
    return std::nullopt;
  const Value labels = Value::map({{"owner", "helm"},
                                   {"name", name},
                                   {"version", spec["version"].text()},
                                   {"status", spec["info"]["status"]},
                                   {mirrored_label, "true"}});
  const Value payload =
      Value::map({{"chart", spec["chart"]}, {"info", spec["info"]}, {"config", spec["values"]}});
  return Value::map(
      {{"metadata", Value::map({{"name", record_name(name, static_cast<int>(number))},
                                {"namespace", app["metadata"]["namespace"]},
                                {"creationTimestamp", spec["info"]["lastDeployed"]},
                                {"labels", labels}})},
       {"data", Value::map({{"release", encode_payload(payload, Storage::secret)}})}});
}

} // namespace reconcile
