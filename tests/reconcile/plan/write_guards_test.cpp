#include "reconcile/plan/write_guards.hpp"

#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

TEST(WriteGuards, EachRefusalHasItsFinding) {
  struct Row {
    long status;
    const char* message;
    const char* blockers;
    const char* warnings;
  };
  // clang-format off
  const std::vector<Row> rows{
    {422, "spec.selector: Invalid value: field is immutable", "field-immutable", ""},
    {422, "status.storedVersions[0]: Invalid value", "crd-stored-version", ""},
    {422, "The order in patch list doesn't match $setElementOrder list", "duplicate-list-key", ""},
    {500, "failed to create typed patch object: .env: duplicate entries for key [name=A]", "duplicate-list-key", ""},
    {422, R"(Service "x" is invalid: spec.ports)", "write-rejected", ""},
    {403, "exceeded quota", "write-rejected", ""},
    {404, R"(namespaces "nowhere" not found)", "write-rejected", ""},
    {404, R"(namespaces "only3" not found)", "", "check-not-run"}, // The chart makes one of that name.
    {400, "admission webhook does not support dry run", "", "check-not-run"},
  };
  // clang-format on
  for (const auto& row : rows) {
    Situation situation("1:deployed:1");
    situation.wanted(object_x("v1", "Service"));
    situation.answers = {.stored = objects_of_version("3"),
                         .rejected = {{{"Service", "x"}, row.status, row.message}}};
    EXPECT_EQ(ids_of(situation.plan().findings), std::string(row.blockers) + row.warnings)
        << row.message;
    EXPECT_EQ(ids_of(blockers_in(situation.plan().findings)), row.blockers) << row.message;
    situation.policy.ignore_rejected_writes = true;
    EXPECT_EQ(ids_of(blockers_in(situation.plan().findings)), "") << row.message;
  }
}

TEST(WriteGuards, WhyHelmHasStopped) {
  for (const auto& [error, answer] : std::vector<std::pair<std::string, std::string>>{
           {"failed to create patch: does not match $setElementOrder list",
            "refused:duplicate-list-key"},
           {"another operation (install/upgrade/rollback) is in progress", "busy:helm-pending"},
           {"etcdserver: leader changed", "connection:helm-error"}}) {
    Situation situation("1:deployed:1");
    situation.answers.error = error;
    EXPECT_EQ(situation.answer(), answer);
  }
}

TEST(WriteGuards, AnObjectMustBeTheReleasesToWrite) {
  struct Row {
    bool is_deployed; // The deployed revision has it.
    const char* owner;
    const char* metadata;
    const char* blockers;
  };
  for (const auto& row :
       std::vector<Row>{{true, "app", "", ""},
                        {true, "", "", ""},
                        {true, "other", "", "ownership-conflict"},
                        {false, "app", "", ""},
                        {false, "", "", "ownership-conflict"},
                        {true, "app", "deletionTimestamp: now", "object-terminating"}}) {
    for (const Operation& operation :
         {Operation(Upgrade{make_target("ns", "app", "3")}), Operation(Repair{Strategy::finish})}) {
      const std::string service = object_x("v1", "Service");
      Situation situation("1:deployed:1 2:pending-upgrade:2", operation);
      if (row.is_deployed) situation.in(1, service);
      situation.in(2, service)
          .wanted(service)
          .live(object_x("v1", "Service", "", row.metadata), row.owner);
      EXPECT_EQ(ids_of(blockers_in(situation.plan().findings)), row.blockers) << row.owner;
    }
  }
}

} // namespace
} // namespace reconcile
