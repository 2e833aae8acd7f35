#pragma once

#include "reconcile/cli/command.hpp"

namespace reconcile {

// Scripts depend on these numbers.
enum class ExitCode {
  done = 0,
  error = 1,
  work_to_do = 2,
  refused = 3,
  busy = 4,
  unfinished = 5,
};

inline ExitCode exit_code_of(const Result& result, bool detailed) {
  if (!result.error) return detailed && result.work_to_do ? ExitCode::work_to_do : ExitCode::done;
  if (result.changed) return ExitCode::unfinished;
  if (result.error->fault() == io::Fault::busy) return ExitCode::busy;
  return io::is_refusal(result.error->fault()) ? ExitCode::refused : ExitCode::error;
}

} // namespace reconcile
