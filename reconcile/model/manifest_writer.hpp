#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "reconcile/model/manifest.hpp"

namespace reconcile {

std::string write_manifest(const Objects& objects);

// The manifest of exactly these objects. Each document of `manifest` that fits keeps its bytes.
std::string with_objects(std::string_view manifest, Objects objects,
                         const std::string& release_namespace);

// The apiVersion that an object should have; empty if it should go.
using ApiVersionFor =
    std::function<std::string(const std::string& api_version, const std::string& kind)>;

// Only the documents that change are written again. The others keep their bytes.
std::string with_api_versions(std::string_view manifest, const ApiVersionFor& api_version_for);

// The same for the manifest of one hook.
std::string hook_with_api_versions(std::string_view hook, const ApiVersionFor& api_version_for);

} // namespace reconcile
