#pragma once

#include <functional>
#include <memory>

#include "chartcache/source/source.hpp"
#include "reconcile/kube/api.hpp"

namespace reconcile {

// What --repo calls it.
constexpr const char* catalog_source_name = "cluster";

// The charts bundled in Rancher's image, read with `kubectl exec` from its pods, the ready ones
// first. In an air gap this is often the only copy. The cluster is asked for at the first use.
std::unique_ptr<chartcache::Source>
rancher_pod_charts(std::function<Api&()> api, io::Environment environment,
                   io::Duration stall_timeout, std::optional<io::Duration> first_byte_timeout);

// The tag of the Rancher container in a pod's spec; empty if the image has only a digest.
std::string rancher_image_tag(const io::Value& pod_spec);

} // namespace reconcile
