#pragma once

#include <utility>

#include "chartcache/base/value.hpp"

namespace reconcile {

// One object, in the cluster and in the manifests. Each is null where it is absent.
struct ObjectForms {
  const io::Value& before;
  const io::Value& after;
  const io::Value& stored; // In the manifest that Helm compares with.
  const io::Value& wanted;
};

// `before` and `after`, without what the API server only fills in.
std::pair<io::Value, io::Value> without_server_fields(const ObjectForms& forms);

} // namespace reconcile
