#pragma once

#include <string>
#include <string_view>

#include "chartcache/base/text.hpp"
#include "chartcache/base/value.hpp"
#include "reconcile/model/finding.hpp"

// What the checks ask of any live object.
namespace reconcile {

// NAMESPACE/NAME, or the name alone.
std::string path_of(const io::Value& object);

// Null if its status has none of that type.
const io::Value& condition_of(const io::Value& object, std::string_view type);

// Of a condition, an event or a container's state, fit to quote.
std::string reason_and_message(const io::Value& state);

// Whether `labels` has all of `selector`, which must not be empty.
bool selects(const io::Value& selector, const io::Value& labels);

// kubectl, in the object's namespace, with these words and then the object's name.
Command kubectl_on(const io::Value& object, io::Strings words, const io::Strings& after = {});

// Trouble holds up the cluster's upgrade in the cluster's own namespaces, and not in a tenant's.
Severity severity_in(std::string_view ns);

} // namespace reconcile
