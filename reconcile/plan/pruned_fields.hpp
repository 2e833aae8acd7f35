#pragma once

#include <set>
#include <string>
#include <vector>

#include "reconcile/plan/facts.hpp"

// The API server drops the fields of a custom object that its CRD's schema does not have.
namespace reconcile {

// The version in which a CRD's objects are stored.
const io::Value& stored_version_of(const io::Value& crd);

// The schemas of `wanted` that the objects of `live` must pass, and that allow less than now.
std::vector<const io::Value*> narrower_schemas(const io::Value& live, const io::Value& wanted);

// As in `spec.disks[].size`. A key of a map, which is the user's own text, is `*`.
std::set<std::string> fields_pruned_by(const io::Value& schema, const io::Value& object);

Findings guard_crd_fields(const LiveState& live);

} // namespace reconcile
