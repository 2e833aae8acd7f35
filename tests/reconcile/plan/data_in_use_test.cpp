#include <gtest/gtest.h>

#include "chartcache/base/yaml.hpp"
#include "reconcile/plan/data_guards.hpp"
#include "reconcile/plan/pruned_fields.hpp"
#include "reconcile/plan/unused_claims.hpp"
#include "reconcile/plan/value_names.hpp"
#include "tests/reconcile/situations.hpp"

namespace reconcile {
namespace {

Objects all_of_these(const io::Strings& documents) {
  return objects_in(io::join(documents, "\n---\n"));
}

std::string severities_of(const Findings& findings) {
  io::Strings names;
  for (const auto& finding : findings) names.emplace_back(name_of(finding.severity));
  return io::join(names, " ");
}

Effect going_from(const io::Strings& before, const io::Strings& after) {
  Effect effect{.id = {"ns", "app"}, .before = all_of_these(before), .after = all_of_these(after)};
  for (const auto& [key, object] : without(effect.before, effect.after)) effect.deleted.insert(key);
  return effect;
}

Effect after_attempts_on(const io::Strings& deployed, Effect effect) {
  effect.has_attempts = true;
  effect.deployed = all_of_these(deployed);
  return effect;
}

struct SamplePart {
  std::string kind = "StatefulSet";
  std::string name = "db";
  std::string container = "postgres";
  std::string image = "postgres:16";
  std::string claim = "data"; // Or "template", or empty for an emptyDir.
  std::string mount = "name: data, mountPath: /db";
  int port = 5432;
  std::string list = "containers";
  std::string status = "replicas: 1, readyReplicas: 1, updatedReplicas: 1";

  operator std::string() const {
    const std::string volume =
        claim.empty() ? "emptyDir: {}" : "persistentVolumeClaim: {claimName: " + claim + "}";
    std::string spec = fmt::format(
        "template: {{spec: {{volumes: [{{name: data, {}}}], {}: [{{name: {}, image: '{}', "
        "ports: [{{containerPort: {}}}], volumeMounts: [{{{}}}]}}]}}}}",
        volume, list, container, image, port, mount);
    if (claim == "template") spec += ", volumeClaimTemplates: [{metadata: {name: data}}]";
    if (kind == "CronJob") spec = "jobTemplate: {spec: {" + spec + "}}";
    return fmt::format(
        "{{apiVersion: apps/v1, kind: {}, metadata: {{name: {}}}, spec: {{{}}}, status: {{{}}}}}",
        kind, name, spec, status);
  }
};

Objects existing_claims() {
  Objects claims;
  for (const char* name : {"data", "second", "data-db-0", "data-db-1", "data-new-0"})
    claims[{"PersistentVolumeClaim", name}] = io::parse_yaml("status: {phase: Bound}");
  claims[{"PersistentVolumeClaim", "pending"}] = io::parse_yaml("status: {phase: Pending}");
  return claims;
}

TEST(DataInUse, AWorkloadThatGoesOnWithoutItsClaim) {
  using P = SamplePart;
  const P db;
  const P set{.claim = "template"};
  const P renamed{.name = "new", .claim = "template"};
  const P empty{.claim = ""};
  const P unrelated{
      .name = "s3", .container = "minio", .image = "minio", .claim = "template", .port = 9000};
  const P worker{.name = "worker", .container = "worker"};
  const P reader{.name = "backup", .mount = "name: data, mountPath: /db, readOnly: true"};
  const P nightly{.kind = "CronJob", .name = "backup"};
  const std::string no_mount = "name: other, mountPath: /other";
  // clang-format off
  const std::vector<std::pair<Effect, const char*>> rows{
    {going_from({db}, {db}), ""},
    {going_from({db}, {empty}), "blocker"},
    {going_from({db}, {P{.mount = no_mount}}), "blocker"},
    {going_from({db}, {P{.claim = "second"}}), "blocker"},
    {going_from({db}, {P{.list = "initContainers"}}), "blocker"},
    {going_from({db}, {P{.mount = "name: data, mountPath: /moved"}}), ""},
    {going_from({db}, {P{.container = "renamed"}}), ""},
    {going_from({empty}, {db}), ""},
    {going_from({P{.mount = no_mount}}, {empty}), ""},
    {going_from({P{.claim = "misspelt"}}, {db}), ""},
    {going_from({P{.claim = "pending", .status = "replicas: 1"}}, {db}), ""},

    {going_from({db, worker}, {db}), ""},
    {going_from({db, worker}, {db, P{.name = "worker", .container = "worker", .mount = no_mount}}), ""},
    {going_from({db, worker}, {empty, worker}), "blocker"},
    {going_from({db, reader}, {P{.mount = no_mount}, reader}), "blocker"},
    {going_from({db, nightly}, {P{.mount = no_mount}, nightly}), "blocker"},
    {going_from({db}, {object_x("kubevirt.io/v1", "VirtualMachine", "spec: {volumes: [{claimName: data}]}")}), ""},

    {going_from({set}, {renamed}), "blocker"},
    {going_from({set}, {P{.name = "new", .claim = ""}}), "blocker"},
    {going_from({set}, {P{.name = "new", .container = "valkey", .image = "other", .claim = "template"}}), "blocker"},
    {going_from({P{.kind = "Deployment"}}, {set}), "blocker"},
    {going_from({db}, {P{.name = "new"}}), ""},
    {going_from({set}, {}), "note"},
    {going_from({set}, {unrelated}), "note"},
    {going_from({set, renamed}, {renamed}), "note"},
    {going_from({set}, {P{.kind = "CronJob", .name = "dump", .claim = "second"}}), "note"},
    {going_from({set}, {P{.name = "web", .container = "web", .claim = "", .mount = no_mount}}), "note"},

    {after_attempts_on({db}, going_from({empty}, {empty})), "blocker"},
    {after_attempts_on({db}, going_from({empty}, {db})), ""},
    {after_attempts_on({set}, going_from({renamed}, {set})), "warning"},
    {after_attempts_on({empty}, going_from({P{.status = "replicas: 1"}}, {empty})), "warning"},
    {after_attempts_on({empty}, going_from({db}, {empty})), "blocker"},
  };
  // clang-format on
  for (const auto& row : rows) {
    Effect effect = row.first;
    effect.claims = existing_claims();
    EXPECT_EQ(severities_of(guard_claims_in_use(effect, {})), row.second) << &row - rows.data();
    const Policy all{.deletable_data = {{"PersistentVolumeClaim", "*"}}};
    EXPECT_TRUE(blockers_in(guard_claims_in_use(effect, all)).empty());
  }
}

std::string secret_of(const std::string& data, const std::string& name = "login") {
  return fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: {}}}, stringData: {{{}}}}}",
                     name, data);
}

// The value of `key` now, in the new manifest, and in a second rendering of it.
Effect rendering(const std::string& key, const std::string& before, const std::string& first,
                 const std::string& second) {
  const auto with = [&](const std::string& text) { return secret_of(key + ": '" + text + "'"); };
  const std::string claim = object_x("v1", "PersistentVolumeClaim");
  Effect effect = going_from({claim, with(before)}, {claim, with(first)});
  effect.rendered = objects_in(with(first));
  effect.rendered_again = objects_in(with(second));
  return effect;
}

TEST(DataInUse, ASecretThatIsMadeAnew) {
  const auto each_time = [](const std::string& key, const std::string& form) {
    const auto with = [&](const char* part) { return io::replace_all(form, "%", part); };
    return rendering(key, with("Aaaaaaaa"), with("Bbbbbbbb"), with("Cccccccc"));
  };
  const auto given = [](const std::string& values, Effect effect) {
    effect.values = io::parse_yaml(values);
    return effect;
  };
  const std::string certificate = "-----BEGIN CERTIFICATE----- % -----END CERTIFICATE-----";
  const std::string key = "-----BEGIN RSA PRIVATE KEY----- % -----END RSA PRIVATE KEY-----";
  const std::string hash = "$2a$10$%aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
  Effect copied = rendering("password", "the-old-one", "the-new-one", "the-new-one");
  copied.secrets_read = objects_in(secret_of("password: the-new-one", "outside"));
  // clang-format off
  const std::vector<std::pair<Effect, const char*>> rows{
    {each_time("anything", "%"), "blocker"},
    {given("{host: db.example, tag: v2}", each_time("url", "db://me:%@db.example")), "blocker"},
    {each_time("signing", key), "blocker"},
    {each_time("config", certificate + " password: %"), "blocker"},
    {each_time("tls.crt", certificate), ""},
    {each_time("tls.key", key), ""},
    {each_time("bundle", certificate + key), ""},
    {each_time("web.yaml", "users: {me: " + hash + "}"), ""},
    {rendering("at", "2026-01-01T10:00:00Z", "2026-02-01T10:00:00Z", "2026-02-01T10:00:01Z"), ""},
    {rendering("password", "", "Bbbbbbbb", "Cccccccc"), ""},
    {rendering("config.yaml", "retries: 1", "retries: 2", "retries: 2"), ""},
    {rendering("host", "old.example", "new.example", "new.example"), ""},
    {rendering("password", "the-old-one", "the-new-one", "the-new-one"), "blocker"},
    {given("p: the-new-one", rendering("password", "the-old-one", "the-new-one", "the-new-one")), ""},
    {given("seed: 2", rendering("password", "derived-from-1", "derived-from-2", "derived-from-2")), ""},
    {copied, ""},
    {after_attempts_on({secret_of("password: the-new-one")}, rendering("password", "the-old-one", "the-new-one", "the-new-one")), ""},
  };
  // clang-format on
  for (const auto& row : rows)
    EXPECT_EQ(severities_of(guard_secrets(row.first, {})), row.second) << &row - rows.data();
  EXPECT_FALSE(may_regenerate_secrets(each_time("tls.crt", certificate)));
}

TEST(DataInUse, ASecretThatIsRenamedOrAHook) {
  const auto using_secret = [](const std::string& name) {
    return object_x("apps/v1", "StatefulSet",
                    "spec: {volumeClaimTemplates: [{}], template: {spec: {volumes: [{secret: "
                    "{secretName: " +
                        name + "}}]}}}");
  };
  const std::string old_secret = secret_of("password: the-old-one", "old");
  const auto renamed_with_user = [&](const std::string& before, const std::string& after) {
    const Effect effect =
        going_from({old_secret, using_secret(before)},
                   {secret_of("password: the-new-one", "new"), using_secret(after)});
    return severities_of(guard_secrets(effect, {}));
  };
  EXPECT_EQ(renamed_with_user("old", "new"), "blocker");
  EXPECT_EQ(renamed_with_user("other", "other"), "");

  const auto hook_with_user = [&](const std::string& name) {
    Effect effect = going_from({using_secret(name)}, {using_secret(name)});
    effect.hooks_before = objects_in(old_secret);
    effect.hooks_after = objects_in(secret_of("password: the-new-one", "old"));
    return severities_of(guard_secrets(effect, {}));
  };
  EXPECT_EQ(hook_with_user("old"), "blocker");
  EXPECT_EQ(hook_with_user("other"), "");
}

TEST(DataInUse, ALoadBalancersAddress) {
  const auto service = [](const std::string& name, const std::string& type = "LoadBalancer",
                          const std::string& annotations = "") {
    return fmt::format(
        "{{apiVersion: v1, kind: Service, metadata: {{name: {}, annotations: {{{}}}}}, spec: "
        "{{type: {}}}, status: {{loadBalancer: {{ingress: [{{ip: 192.0.2.7}}]}}}}}}",
        name, annotations, type);
  };
  // clang-format off
  const std::vector<std::pair<Effect, const char*>> rows{
    {going_from({service("a")}, {service("a"), service("b")}), ""},
    {going_from({service("a")}, {service("b")}), "blocker"},
    {going_from({service("a")}, {service("b", "ClusterIP")}), "warning"},
    {going_from({service("a")}, {service("a", "NodePort")}), "warning"},
    {going_from({service("a"), service("b")}, {service("b")}), "warning"},
    {going_from({service("a")}, {service("b", "LoadBalancer", "metallb.io/loadBalancerIPs: 192.0.2.7")}), ""},
    {going_from({service("a")}, {service("b", "LoadBalancer", "metallb.io/loadBalancerIPs: 192.0.2.70")}), "blocker"},
    {going_from({service("a", "ClusterIP")}, {service("b")}), ""},
    {after_attempts_on({service("a")}, going_from({service("b")}, {service("a")})), "warning"},
    {after_attempts_on({service("a")}, going_from({service("a"), service("b")}, {service("b")})), "blocker"},
  };
  // clang-format on
  for (const auto& row : rows)
    EXPECT_EQ(severities_of(guard_addresses(row.first, {})), row.second) << &row - rows.data();
}

TEST(DataInUse, ValuesThatAreLeftOut) {
  const auto dropped = [](const char* before, const char* after, const char* defaults = "") {
    const Findings findings = guard_values({.old_values = io::parse_yaml(before),
                                            .values = io::parse_yaml(after),
                                            .chart_defaults = io::parse_yaml(defaults),
                                            .may_drop_values = true});
    return findings.empty() ? "" : findings.front().evidence;
  };
  EXPECT_EQ(dropped("{a: {b: 1, c: 2}, d: [1]}", "{a: {b: 3}}"), "a.c, d");
  EXPECT_EQ(dropped("{a: [1, 2]}", "{a: [1]}"), "");
  EXPECT_EQ(dropped("{a: {b: 1}}", "{a: null}"), "");
  EXPECT_EQ(dropped("{a: 1, b: 1, c: {}}", "{}", "{a: 1, b: 2}"), "b");
}

TEST(DataInUse, FieldsThatASchemaPrunes) {
  const auto pruned = [](const std::string& before, const std::string& after, const char* spec) {
    const auto crd = [](const std::string& schema) {
      return io::parse_yaml("spec: {versions: [{name: v1, storage: true, schema: {openAPIV3Schema: "
                            "{properties: {spec: " +
                            schema + "}}}}]}");
    };
    const io::Value wanted = crd(after);
    const io::Value object =
        io::parse_yaml(fmt::format("{{kind: A, metadata: {{a: b}}, spec: {}}}", spec));
    io::Strings fields;
    for (const io::Value* schema : narrower_schemas(crd(before), wanted))
      std::ranges::copy(fields_pruned_by(*schema, object), std::back_inserter(fields));
    return io::join(fields, " ");
  };
  const std::string open = "{x-kubernetes-preserve-unknown-fields: true}";
  const std::string both = "{properties: {a: {}, b: {}}}";
  const std::string one = "{properties: {a: {}}}";
  EXPECT_EQ(pruned(both, one, "{a: 1, b: 2}"), "spec.b");
  EXPECT_EQ(pruned(both, one, "{a: 1}"), "");
  EXPECT_EQ(pruned(both, open, "{a: 1, b: 2}"), "");
  EXPECT_EQ(pruned(open, one, "{a: 1, z: 2}"), "spec.z");
  EXPECT_EQ(pruned("{items: " + both + "}", "{items: " + one + "}", "[{b: 1}]"), "spec[].b");
  EXPECT_EQ(pruned("{additionalProperties: " + both + "}", "{additionalProperties: " + one + "}",
                   "{mine: {b: 1}}"),
            "spec.*.b");
}

} // namespace
} // namespace reconcile
