#pragma once

#include <string_view>

// The files in manifests/diagnosis, as they were when the program was built.
namespace reconcile::built_in {

extern const std::string_view signatures;
extern const std::string_view kubesphere;

} // namespace reconcile::built_in
