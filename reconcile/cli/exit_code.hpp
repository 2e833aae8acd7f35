#pragma once

#include <array>

#include "reconcile/cli/subcommand.hpp"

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

inline constexpr std::array<std::pair<ExitCode, std::string_view>, 6> exit_code_meanings{{
    {ExitCode::done, "Done, or nothing to do"},
    {ExitCode::error, "An error before any change"},
    {ExitCode::work_to_do, "With --detailed-exitcode only: something to do"},
    {ExitCode::refused, "Refused; nothing was changed"},
    {ExitCode::busy, "Another program is changing the release; nothing was changed"},
    {ExitCode::unfinished, "Changed something, and did not finish"},
}};

inline ExitCode exit_code_of(const Result& result, bool detailed) {
  if (!result.error) return detailed && result.work_to_do ? ExitCode::work_to_do : ExitCode::done;
  if (result.changed) return ExitCode::unfinished;
  if (result.error->fault() == io::Fault::busy) return ExitCode::busy;
  return io::is_refusal(result.error->fault()) ? ExitCode::refused : ExitCode::error;
}

} // namespace reconcile
