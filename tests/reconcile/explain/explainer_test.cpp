#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "chartcache/base/yaml.hpp"
#include "chartcache/base/yaml_writer.hpp"
#include "reconcile/explain/built_in.hpp"
#include "reconcile/explain/explainer.hpp"
#include "reconcile/explain/input.hpp"
#include "reconcile/explain/refusal.hpp"
#include "tests/reconcile/findings.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

constexpr std::string_view unknown_error = "an error that helm-reconcile does not know";

const Signatures& signatures() {
  static const Signatures parsed = parse_signatures(built_in::signatures);
  return parsed;
}

io::Value samples() {
  return io::parse_yaml(io::read_text(SOURCE_DIR "/tests/reconcile/explain/log_samples.yaml"));
}

io::Value source_errors() {
  return io::parse_yaml(io::read_text(SOURCE_DIR "/tests/reconcile/explain/source_errors.yaml"));
}

// One for all tests, since its automaton is slow to build.
Explainer& fresh_explainer() {
  static Explainer explainer(signatures());
  explainer.forget();
  return explainer;
}

Findings explain(const io::Strings& logs) {
  Explainer& explainer = fresh_explainer();
  for (const auto& log : logs) {
    read_log(io::in_one_chunk(log), [&](std::string_view text) { explainer.feed(text); });
    explainer.end_log();
  }
  return explainer.findings();
}

std::string ids_in(const io::Strings& logs) {
  io::Strings ids;
  for (const auto& finding : explain(logs)) ids.push_back(id_of(finding));
  return io::join(ids, " ");
}

std::string normalised(std::string_view text, std::size_t chunk_size = 4096) {
  Normaliser normaliser;
  std::string out;
  for (std::size_t at = 0; at < text.size(); at += chunk_size)
    normaliser.feed(text.substr(at, chunk_size), out);
  normaliser.finish(out);
  return out;
}

void expect_firing(const Signature& signature, const io::Value& sample) {
  const std::string log =
      io::join(io::Strings(sample["times"].integer(1), sample["log"].text()), "\n");
  SCOPED_TRACE(log);
  const Findings findings = explain({log});
  ASSERT_EQ(findings.size(), 1) << ids_in({log});
  const Finding& found = findings.front();
  EXPECT_EQ(found.id, signature.id);
  EXPECT_EQ(found.severity, signature.severity);
  EXPECT_FALSE(found.message.empty() || found.evidence.empty() || found.fix.empty());
  const std::string said =
      io::join({found.subject, found.message, found.evidence, fix_of(found)}, "\n");
  for (const auto& words : sample["says"].items())
    EXPECT_TRUE(io::contains(said, words.text())) << words.text() << " in " << said;
  for (const auto& words : sample["omits"].items())
    EXPECT_FALSE(io::contains(said, words.text())) << said;
}

TEST(Signatures, EachFiresOnItsSamplesAndNotOnTheirLookAlikes) {
  const io::Value all = samples();
  EXPECT_EQ(all.members().size(), signatures().all.size());
  for (const auto& signature : signatures().all) {
    const io::Value& own = all[signature.name];
    EXPECT_FALSE(own["fires"].items().empty() || own["quiet"].items().empty()) << signature.name;
    for (const auto& sample : own["fires"].items()) expect_firing(signature, sample);
    for (const auto& log : own["quiet"].items()) EXPECT_EQ(ids_in({log.text()}), "") << log.text();
  }
}

TEST(Signatures, EveryMatchPatternHasASample) {
  std::string text;
  const io::Value all = samples();
  for (const auto& [name, own] : all.members()) {
    for (const auto& sample : own["fires"].items()) text += normalised(sample["log"].text() + "\n");
  }
  const io::Value groups = source_errors();
  for (const auto& group : groups.items()) {
    for (const auto& error : group["errors"].items())
      text += normalised(group["after"].text() + error.text() + "\n");
  }
  text += '\n';
  std::set<std::size_t> seen;
  Matcher(signatures().patterns).consume(text, true, [&](const Hit& hit) {
    for (const auto& match : hit.matches) seen.insert(match.pattern);
  });
  for (std::size_t i = 0; i < signatures().patterns.size(); ++i) {
    const bool sights = std::ranges::count(signatures().uses[i], Use::Role::match, &Use::role) > 0;
    EXPECT_TRUE(!sights || seen.contains(i)) << signatures().patterns[i];
  }
}

// The error as its program prints it, and as people paste it.
io::Strings pastes_of(const io::Value& group, const std::string& error) {
  const std::string whole = group["after"].text() + error;
  io::Strings pastes{whole, "  > " + io::replace_all(whole, "\n", "\r\n  > ")};
  for (const std::string part : {"://", ".svc", ":443/", "?"}) {
    if (io::contains(whole, part)) pastes.push_back(io::replace_all(whole, part, part + " "));
  }
  if (group["needs_it"].is_null()) pastes.push_back(error);
  return pastes;
}

TEST(Signatures, EachErrorOfTheSourcesGetsItsFindingHoweverItIsPasted) {
  const io::Value groups = source_errors();
  for (const auto& group : groups.items()) {
    if (group["gives"].is_null()) continue;
    ASSERT_FALSE(group["errors"].items().empty());
    for (const auto& error : group["errors"].items()) {
      for (const auto& paste : pastes_of(group, error.text())) {
        const Findings findings = explain({paste});
        io::Strings ids;
        for (const auto& finding : findings) {
          if (std::ranges::count(ids, id_of(finding)) == 0) ids.push_back(id_of(finding));
          EXPECT_FALSE(io::contains(finding.message, unknown_error)) << paste;
        }
        EXPECT_EQ(io::join(ids, " "), group["gives"].text()) << paste;
      }
    }
  }
}

TEST(Signatures, TheOtherErrorsOfTheSourcesHaveAReasonAndGetNoCause) {
  const io::Value groups = source_errors();
  for (const auto& group : groups.items()) {
    if (!group["gives"].is_null()) continue;
    EXPECT_NE(group["none"].text(), "");
    const bool is_helms = io::contains(group["after"].text(), "FAILED");
    for (const auto& error : group["errors"].items()) {
      const Findings findings = explain({group["after"].text() + error.text()});
      EXPECT_EQ(findings.size(), is_helms ? 1 : 0) << error.text();
      for (const auto& finding : findings)
        EXPECT_TRUE(io::contains(finding.message, unknown_error)) << error.text();
    }
  }
}

// yaml-cpp passes over a repeated key or an unclosed quote, and misreads some anchored blocks.
TEST(Signatures, MeanTheSameToAStrictParser) {
  const Signatures strict = parse_signatures(io::to_yaml(io::parse_yaml(built_in::signatures)));
  EXPECT_EQ(strict.patterns, signatures().patterns);
  ASSERT_EQ(strict.all.size(), signatures().all.size());
  const auto wording = [](const Signature& each) {
    return std::tie(each.subject, each.message, each.fix);
  };
  for (std::size_t i = 0; i < strict.all.size(); ++i) {
    EXPECT_EQ(wording(strict.all[i]), wording(signatures().all[i]));
  }
}

TEST(Signatures, AMistakeInThemIsNamed) {
  const auto with = [](const std::string& more) {
    return [more] {
      Explainer(
          parse_signatures("signatures: [{id: helm-error, message: b, fix: c, " + more + "}]"));
    };
  };
  EXPECT_TRUE(fails_with("match is missing", with("subject: a")));
  EXPECT_TRUE(fails_with("unknown key clue", with("match: a, clue: b")));
  EXPECT_TRUE(fails_with("no field NAME", with("match: '%{NAME}'")));
  EXPECT_TRUE(fails_with("is invalid", with("match: '('")));
  EXPECT_TRUE(fails_with("hidden_by", with("match: a, hidden_by: b")));
  EXPECT_TRUE(fails_with("no context b", with("match: a, context: b")));
}

TEST(Normaliser, UndoesWhatPastingDoes) {
  // clang-format off
  const std::vector<std::pair<std::string, std::string>> rows{
    {"say “a” ‘b’ –flag x−y", R"(say "a" 'b' -flag x-y)"},
    {"sudo：抱歉，x\u00A0:\u3000y\u200B", "sudo:抱歉,x : y"},
    {R"(b'\xe6\x8a\xb1\r\nx' \u6b49 \346\212\261 \\\"q\\\")", "b'抱\nx' 歉 抱 \"q\""},
    {"\033[1;31mred\033[0m ^[[32mgreen[0m \\x1b[Kblue [master1]", "red green blue [master1]"},
    {"│ one    │\n│ two │\r\n| three |\n> > four", "one\ntwo\nthree\nfour"},
    {"2030-01-02T03:04:05.678Z a\n[2030/01/02 03:04:05] b\n03:04:05 c 03:04:05 d", "a\nb\nc 03:04:05 d"},
    {"x\n192.0.2.17:/:/ y\n106.0.0 z", "x\n192.0.2.17:/:/ y\n106.0.0 z"},
    {"msg: \"you must ha\\\n    ve a\\\r\n    \\ tty\"", R"(msg: "you must have a tty")"},
    {"m\xFCssen \xE6\x8A", "m\uFFFDssen \uFFFD\uFFFD"},
    {std::string("a\0b\x07z", 5), "ab z"},
  };
  // clang-format on
  std::string all;
  for (const auto& [pasted, plain] : rows) {
    EXPECT_EQ(normalised(pasted), '\n' + plain);
    all += pasted + "\n";
  }
  for (std::size_t size = 1; size < 70; ++size)
    EXPECT_EQ(normalised(all, size), normalised(all)) << size;
}

std::string pending() {
  return "Error: another operation (install/upgrade/rollback) is in progress";
}

TEST(Explain, FindsAMatchWhereverTheWindowEnds) {
  Explainer explainer(signatures());
  io::Strings hosts;
  for (std::size_t before = 32700; before < 33850; before += 37) {
    hosts.push_back(fmt::format("h{}", before));
    explainer.feed(std::string(before, '.') + "fatal: [" + hosts.back() +
                   "]: you must have a tty to run sudo");
    explainer.feed(std::string(2000, '.'));
    explainer.end_log();
  }
  EXPECT_EQ(explainer.findings().at(0).subject, io::join(hosts, ", "));
}

TEST(Explain, ReadsUtf16) {
  std::string utf16 = "\xFF\xFE";
  for (const char c : pending() + "\r\n") utf16 += {c, '\0'};
  EXPECT_EQ(ids_in({utf16}), "helm-pending");
}

TEST(Explain, ANulDoesNotMakeItUtf16) { EXPECT_EQ(ids_in({'\0' + pending()}), "helm-pending"); }

TEST(Explain, ReadsLatin1) {
  for (const char* log : {"Sie m\xFCssen ein TTY haben, um sudo zu verwenden",
                          "du skal bruge en tty for at k\xF8re sudo",
                          "vous devez avoir un terminal tty pour ex\351cuter sudo",
                          "si scugne v\xEA un tty par esegu\xEE sudo",
                          "\xE8 necessario disporre di un tty per eseguire sudo",
                          "du m\xE5 ha en tty for \xE5 kunne kj\xF8re sudo",
                          "voc\xEA deve ter um tty para executar sudo",
                          "du m\xE5ste ha en tty f\xF6r att k\xF6ra sudo"}) {
    EXPECT_EQ(ids_in({log}), "sudo-requiretty") << log;
  }
}

TEST(Explain, TheDeepestCauseComesFirstAndEachOnce) {
  const std::string crash = "web-1 0/1 CrashLoopBackOff 3 1m";
  EXPECT_EQ(ids_in({pending() + " pre-upgrade hooks failed " + crash, pending(), crash}),
            "crash-loop hook-failed helm-pending");
}

TEST(Explain, OneLogDoesNotEndTheTroubleOfAnother) {
  EXPECT_EQ(ids_in({pending() + " Rollback was a success!"}), "");
  EXPECT_EQ(ids_in({pending(), "Rollback was a success!"}), "helm-pending");
}

TEST(Explain, EachErrorOfALogGetsItsOwnCause) {
  const std::string unknown = "Error: UPGRADE FAILED: the moon is full\n";
  const std::string invalid = R"(cannot patch "a" with kind Job: Job.batch "a" is invalid: spec: )";
  EXPECT_EQ(ids_in({unknown + "Error: UPGRADE FAILED: " + invalid + "field is immutable"}),
            "field-immutable helm-error");
  EXPECT_EQ(ids_in({"Error: UPGRADE FAILED: " + invalid + "Required value && " + invalid +
                    std::string(9000, 'x') + ": field is immutable"}),
            "field-immutable write-rejected");
}

TEST(Explain, ARefusalHasTheIdThatAPlanGivesIt) {
  for (
      const std::string error :
      {"unable to build kubernetes objects from current release manifest: no",
       R"(resource mapping not found: no matches for kind "A" in version "a/v1")",
       "invalid ownership metadata",
       R"(CustomResourceDefinition "a" is invalid: status.storedVersions[1]: Invalid value: "v1")",
       R"(Secret "a" is invalid: type: Invalid value: "b": field is immutable)",
       R"(ConfigMap "a" is invalid: data: Forbidden: field is immutable when `immutable` is set)",
       R"(StatefulSet.apps "a" is invalid: spec: Forbidden: updates to statefulset spec for fields other than)",
       R"(RoleBinding "a" is invalid: roleRef: Invalid value: {}: cannot change roleRef)",
       R"(StorageClass "a" is invalid: parameters: Forbidden: updates to parameters are forbidden.)",
       R"(Pod "a" is invalid: spec: Forbidden: pod updates may not change fields other than)",
       "Apply failed with 2 conflicts: conflicts with \"kubectl\" using v1:\n- .data.a\n- .data.b",
       R"(ConfigMap "a" is invalid: metadata.annotations: Too long: must have at most 262144 bytes)",
       R"(pods "a" is forbidden: violates PodSecurity "restricted:latest")",
       R"(admission webhook "a.test" denied the request: no)",
       R"(.spec.env: duplicate entries for key [name="A"])",
       "The order in patch list:\n[map[name:A value:a]]\n doesn't match $setElementOrder list:",
       R"(secrets "a" is forbidden: unable to create new content in namespace b because it is being terminated)",
       "create: failed to create: etcdserver: request is too large"}) {
    EXPECT_EQ(ids_in({"Error: UPGRADE FAILED: " + error}),
              refusal_id(error).value_or(FindingId("check-not-run")).name())
        << error;
  }
}

TEST(Explain, OnlyWhatARetryWouldMeetAgainIsARefusal) {
  struct Row {
    std::string error;
    std::string cause;
    std::string refusal;
  };
  // clang-format off
  const std::vector<Row> rows{
    {R"(warning: Hook pre-upgrade a/b.yaml failed: jobs.batch "a" already exists)", "hook-left-over", "hook-left-over"},
    {R"(secrets is forbidden: User "ci" cannot list resource "secrets")", "permission-denied", "permission-denied"},
    {R"(failed calling webhook "a.test": Post "https://a.b.svc/": EOF)", "webhook-unreachable", ""},
    {"another operation (install/upgrade/rollback) is in progress", "helm-pending", ""},
    {"release: already exists", "helm-corrupt", ""},
    {"pre-upgrade hooks failed: timed out waiting for the condition", "", ""},
    {"resource Pod/a/b not ready. message: 0/3 nodes are available: 3 Insufficient cpu", "", ""},
    {R"(Service "a" is invalid: spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated)", "address-taken", "address-taken"},
    {R"(Service "a" is invalid: spec.clusterIPs: Invalid value: ["192.0.2.1"]: failed to allocate IP 192.0.2.1: provided IP is already allocated)", "address-taken", "address-taken"},
    {R"(PersistentVolumeClaim "a" is invalid: spec.resources.requests.storage: Forbidden: field can not be less than status.capacity)", "claim-resize", "claim-resize"},
    {R"(persistentvolumeclaims "a" is forbidden: only dynamically provisioned pvc can be resized)", "claim-resize", "claim-resize"},
    {"failed to fetch https://charts.example.test/a.tgz : 503", "chart-unavailable", ""},
    {"an error occurred while rolling back the release. original upgrade error: context deadline exceeded", "", ""},
    {"container has runAsNonRoot and image will run as root", "", ""},
    {"the moon is full", "", ""},
  };
  // clang-format on
  const auto name = [](const std::optional<FindingId>& id) {
    return id ? std::string(id->name()) : "";
  };
  for (const auto& [error, cause, refusal] : rows) {
    EXPECT_EQ(name(cause_id(error)), cause) << error;
    EXPECT_EQ(name(refusal_id(error)), refusal) << error;
  }
}

TEST(Explain, NamesTheRepeatedKeyAfterALongPatch) {
  std::string patch;
  for (int i = 0; i < 200; ++i) patch += fmt::format("map[name:V{} value:hunter2] ", i);
  const Findings findings =
      explain({"Error: UPGRADE FAILED: cannot patch \"web\" with kind Deployment: The order in "
               "patch list:\n[" +
               patch +
               "]\n doesn't match $setElementOrder list:\n"
               "[map[name:A] map[name:B] map[name:B]]"});
  ASSERT_EQ(ids_of(findings), "duplicate-list-key");
  EXPECT_EQ(findings[0].subject, "Deployment web");
  EXPECT_TRUE(io::contains(findings[0].message, "name=B")) << findings[0].message;
}

TEST(Explain, AShortWaitIsAWarning) {
  const std::string wait =
      "Current version: 1.5.0, Current state: Modified, Current generation: 6\n";
  EXPECT_EQ(explain({wait + wait}).at(0).severity, Severity::warning);
  EXPECT_EQ(explain({wait + wait + wait}).at(0).severity, Severity::blocker);
}

TEST(Explain, AWaitCountsOnlyInTheLastPartOfALog) {
  const auto files_after = [](const io::Strings& files) {
    Explainer& explainer = fresh_explainer();
    for (const auto& file : files) {
      explainer.feed("wait rollout -n apps deployment web");
      explainer.end_log(file);
    }
    return explainer.explanations().at(0).files;
  };
  EXPECT_EQ(files_after({"a.20300102.log.gz", "b.20300101.log.gz", "a.20300101.log.gz"}),
            (io::Strings{"a.20300102.log.gz", "b.20300101.log.gz"}));
  EXPECT_EQ(files_after({"apply.log.1", "apply.log"}), io::Strings{"apply.log"});
}

TEST(Explain, WhatALogSaysStaysTextInACommand) {
  const Findings findings = explain({"while mounting a$(id);b:/:/srv"});
  EXPECT_TRUE(io::contains(fix_of(findings.at(0)), "showmount -e -- 'a$(id);b'"))
      << fix_of(findings.at(0));
}

} // namespace
} // namespace reconcile
