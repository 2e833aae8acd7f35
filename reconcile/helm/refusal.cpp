#include "reconcile/helm/refusal.hpp"

#include <array>

#include "chartcache/base/text.hpp"

namespace reconcile {
namespace {

struct Refusal {
  std::string_view words;
  FindingId id;
};

// The first row that matches decides.
constexpr auto refusals = std::to_array<Refusal>({
    {"objects from current release manifest", "api-removed"},
    {"current release manifest contains removed", "api-removed"},
    {"no matches for kind", "kind-unknown"},
    {"invalid ownership metadata", "ownership-conflict"},
    {"status.storedVersions", "crd-stored-version"},
    {"is immutable", "field-immutable"},
    {"updates to statefulset spec for fields other than", "field-immutable"},
    {"may not change once set", "field-immutable"},
    {"cannot change roleRef", "field-immutable"},
    {"updates to parameters are forbidden", "field-immutable"},
    {"pod updates may not change fields", "field-immutable"},
    {"Apply failed with", "field-conflict"},
    {"$setElementOrder", "duplicate-list-key"},
    {"duplicate entries for key", "duplicate-list-key"},
    {" is invalid: ", "write-rejected"},
    {" is forbidden: ", "write-rejected"},
    {"denied the request", "write-rejected"},
    {"failed to create typed patch object", "write-rejected"},
});

} // namespace

std::optional<FindingId> refusal_id(std::string_view error) {
  const bool too_large = io::contains(error, "Too long") || io::contains(error, "too large");
  const bool of_record =
      io::contains(error, "sh.helm.release.v1.") || io::contains(error, "create: failed to create");
  if (too_large && of_record) return FindingId("record-too-large");
  for (const auto& [words, id] : refusals) {
    if (io::contains(error, words)) return id;
  }
  return std::nullopt;
}

} // namespace reconcile
