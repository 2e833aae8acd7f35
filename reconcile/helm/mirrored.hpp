#pragma once

namespace reconcile {

// On a record that was made up from a mirror of the newest revision. Such a release is known as
// little as one from `helm list`.
constexpr const char* mirrored_label = "helm-reconcile/mirrored";

} // namespace reconcile
