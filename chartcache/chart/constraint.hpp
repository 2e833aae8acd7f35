#pragma once

#include <optional>
#include <string_view>

namespace chartcache {

// Whether `version` meets a constraint in Helm's syntax, such as ">= 1.23.0-0 < 1.31.0-0",
// "~1.2 || 2.x" or "1.2 - 1.4". Nothing if either cannot be read. Only the version's three numbers
// count: a distribution's suffix (v1.31.4+rke2r1, v1.30.2-eks-1) makes it no prerelease.
std::optional<bool> satisfies(std::string_view version, std::string_view constraint);

} // namespace chartcache
