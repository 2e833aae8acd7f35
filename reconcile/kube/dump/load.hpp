#pragma once

#include <functional>
#include <span>
#include <string>

#include "reconcile/kube/dump/dump.hpp"
#include "reconcile/kube/dump/objects_file.hpp"

namespace reconcile {

// The little of a dump that is kept in memory.
struct DumpInterest {
  std::span<const DumpKind> kinds;
  ObjectFilter keeps_object;
  std::function<bool(const std::string& ns, const std::string& pod)> keeps_logs;
};

struct LoadedDump {
  Dump dump;
  io::Strings unread; // Why each file could not be read, where no check will tell.
};

// Reads, in one pass, a support bundle, a `kubectl cluster-info dump` or `kubectl get` output:
// a file, a folder or an archive, or "-" for standard input.
LoadedDump load_dump(const std::string& input, const DumpInterest& interest);

} // namespace reconcile
