#pragma once

#include <string>
#include <vector>

#include "chartcache/base/environment.hpp"
#include "chartcache/base/file.hpp"
#include "chartcache/base/value.hpp"

// What Helm and Docker keep in the user's home.
namespace chartcache {

// The files of `helm registry login` and of `docker login`, in the order that Helm reads them.
std::vector<io::Path> login_files(const io::Environment& environment);

// The entry that `helm repo add` made under this name.
io::Value saved_repository(const std::string& name, const io::Environment& environment);

} // namespace chartcache
