#pragma once

#include <string>

#include "reconcile/explain/signatures.hpp"

namespace reconcile {

// The signature's texts with these facts filled in, and `evidence` quoted.
Finding word_finding(const Signature& signature, const Facts& facts, const std::string& evidence);

} // namespace reconcile
