#pragma once

#include <string>

namespace reconcile {

// Someone else's text, fit to quote: one short printable line, without what looks like a
// credential.
std::string excerpt(std::string text);

} // namespace reconcile
