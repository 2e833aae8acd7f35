#include "reconcile/cli/all_contexts.hpp"

#include <fmt/core.h>

#include "chartcache/base/parallel.hpp"
#include "reconcile/report/layout.hpp"

namespace reconcile {

void refuse_flags_for_one_cluster(const Options& options) {
  if (!options.all_contexts) return;
  for (const auto& [flag, value] : {std::pair{"--kube-context", options.kube_context},
                                    {"--from-dump", options.from_dump},
                                    {"--from-list", options.from_list}}) {
    if (value.empty()) continue;
    throw io::Error(io::Fault::usage,
                    fmt::format("--all-contexts and {} cannot be used together", flag),
                    "Give one of them.");
  }
}

std::vector<std::optional<io::Error>>
read_contexts(const Context& context, const io::Strings& names,
              const std::function<void(std::size_t, Cluster&)>& read) {
  constexpr std::size_t at_once = 64; // Each spends most of its time waiting for its server.
  std::vector<std::optional<io::Error>> errors(names.size());
  io::in_parallel(names.size(), at_once, [&](std::size_t i) {
    try {
      read(i, *context.connect(names[i]));
    } catch (const io::Error& error) {
      if (error.fault() == io::Fault::interrupted) throw;
      errors[i] = error;
    }
  });
  return errors;
}

void add_failures(const io::Strings& names, const std::vector<std::optional<io::Error>>& errors,
                  Result& result) {
  std::vector<io::Fault> faults;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    const auto& error = errors[i];
    if (!error) continue;
    faults.push_back(error->fault());
    result.diagnostics += paragraph(
        "", fmt::format("Context {}: {}\n{}", names[i], error->what(), error->remedy()), "  ");
  }
  if (faults.empty()) return;
  result.error = io::Error(faults.front(),
                           fmt::format("{} of {} could not be read", faults.size(),
                                       io::counted(names.size(), "context")),
                           "Try one of them alone, with --kube-context NAME.");
}

} // namespace reconcile
