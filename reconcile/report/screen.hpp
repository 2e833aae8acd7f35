#pragma once

#include <string>

#include "reconcile/doctor/verdict.hpp"

namespace reconcile {

// The text of `status` and `doctor`: `top`, the findings with the verdict's cause last, the verdict
// and its command. Unless `in_full`, a note is one line, and so is each other finding that would
// not fit a terminal of 24 rows. None is left out.
std::string screen_text(const std::string& top, Findings findings, const Verdict& verdict,
                        const CommandWriter& write, bool in_full);

io::Value verdict_json(const Verdict& verdict, const CommandWriter& write);

} // namespace reconcile
