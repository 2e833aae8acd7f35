#pragma once

#include <functional>
#include <string_view>

#include "chartcache/base/file.hpp"
#include "reconcile/kube/dump/dump.hpp"

namespace reconcile {

// Says whether an object is worth keeping, and may take out what no check reads.
using ObjectFilter = std::function<bool(const DumpKind&, io::Value&)>;

// Adds the objects of any number of YAML documents. A list that is damaged or cut short adds none,
// since half an object would mislead.
void read_objects(const io::ChunkReader& text, const ObjectFilter& keep, Dump& dump);
// The same for the output of one or more runs of `kubectl get -o yaml` or `-o json`.
void read_saved_objects(std::string_view text, const ObjectFilter& keep, Dump& dump);

} // namespace reconcile
