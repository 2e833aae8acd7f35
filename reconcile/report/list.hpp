#pragma once

#include <functional>
#include <string>
#include <vector>

#include "chartcache/base/value.hpp"
#include "reconcile/gather/release_list.hpp"

namespace reconcile {

// The three forms of `list`. Each has the stuck releases first.

// Writes a command so that it acts on that context.
using ContextCommandPrinter =
    std::function<std::string(const std::string& context, const Command&)>;

// One word for a context that could not be read.
std::string failure_of(const io::Error& error);

// Empty if there is no row. A context that could not be read has a row too.
std::string list_text(const std::vector<ReleaseList>& lists, bool with_contexts,
                      const ContextCommandPrinter& write);

io::Value list_json(const std::vector<ReleaseList>& lists, const ContextCommandPrinter& write);

// Prometheus' text format.
std::string list_metrics(const std::vector<ReleaseList>& lists);

} // namespace reconcile
