#pragma once

#include <string>

namespace reconcile {

// With *** for what looks like a credential, such as the password and the query of a URL.
std::string mask_credentials(std::string text);

// Someone else's text, fit to quote: one short printable line, without what looks like a
// credential.
std::string excerpt(std::string text);

} // namespace reconcile
