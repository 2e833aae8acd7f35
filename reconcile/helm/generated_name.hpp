#pragma once

#include "reconcile/helm/held_inputs.hpp"

namespace reconcile {

// The name that `helm install` gives a release by --generate-name or --name-template. Throws with
// Helm's own words if the line has neither.
std::string generated_name(const HelmLine& line, const AskHelm& ask_helm);

// Helm's own complaint about these words, which are known to be wrong.
io::Error usage_error_of_helm(const std::string& verb, io::Strings words, const AskHelm& ask_helm);

} // namespace reconcile
