"""What a reviewer sees: every change, and no secret."""

import base64
import json
import os
import random
import re
import string

import pytest

from harness.charts import config_map, crd, deployment, pack, thing

APPS = "/api/v1/namespaces/apps"
WEB = "/apis/apps/v1/namespaces/apps/deployments/web"
SEEDS = [int(each) for each in os.environ.get("HELM_RECONCILE_TEST_SEEDS", "1 2").split()]
FORMATS = (["--diff", "--verbose"], ["--diff", "-o", "json"], ["-o", "markdown"])


def web(**container):
    made = deployment("web", "example.test/web:1")
    made["spec"]["template"]["spec"]["containers"][0] |= container
    return made


def preview(stage, chart, *flags, code=0):
    return stage.run("upgrade", "app", stage.file_of(chart), "-n", "apps", "--dry-run", *flags, code=code)


def changed_lines(text):
    return [" ".join(each.split()) for each in re.findall(r"(?m)^[-+] .*", text)]


def test_the_comment_shows_what_changes(stage):
    chart = pack("app", "1.0.0", [
        web(env=[{"name": "ANONYMOUS_ROLE", "value": "{{ .Values.role }}"}],
            resources={"limits": {"memory": "{{ .Values.memory }}"}}),
        deployment("idle"),
        thing("v1", "Service", "web", spec={"type": "{{ .Values.type }}", "ports": [{"port": 80}]}),
        config_map("of-{{ .Release.Revision }}")])
    stage.install(chart, "--set", "memory=512Mi,role=Viewer,type=ClusterIP")
    flags = ("--set", "memory=64Mi,role=Admin,type=LoadBalancer", "-o", "markdown")

    text = preview(stage, chart, *flags).out

    assert text.splitlines()[2] == "Objects: 1 added, 2 changed, 1 deleted. The pods of 1 workload restart."
    assert "**Pods that restart**\n\n```text\napp: Deployment web\n```" in text
    assert changed_lines(text[text.index("--- app: Deployment web"):]) == [
        '- value: "***"', '+ value: "*** (changed)"', '- memory: "512Mi"', '+ memory: "64Mi"',
        "- type: ClusterIP", "+ type: LoadBalancer"]
    assert "ANONYMOUS_ROLE" in text and not re.search("allocate|nodePort|terminationMessage|Admin", text)
    assert "+ value: Admin" in changed_lines(preview(stage, chart, *flags, "--show-values").out)


class Planting:
    """A chart with a secret by each route, each in a place that chance picks. Every field has a name of its own."""

    PLACES = ("env", "args", "annotation", "config", "custom")
    SPELLINGS = ("%s", "(b64enc %s)", '(printf "db://me:%%s@host" %s)', '(toJson (dict "login" %s))',
                 '(printf "first line\\nlogin = %%s\\n" %s)')

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.planted = []
        routes = {"given": ".Values.password", "generated": "$made",
                  "read": '((lookup "v1" "Secret" "apps" "outside").data.password | b64dec)',
                  "listed": '((first (lookup "v1" "Secret" "cattle-system" "").items).data.password | b64dec)'}
        self.fields = [(f"{route}-{place}", place, self.chance.choice(self.SPELLINGS) % template)
                       for route, template in routes.items() for place in self.chance.sample(self.PLACES, 3)]

    def secret(self):
        """It has signs that templates escape, around a part that no encoding but base64 changes."""
        core = "".join(self.chance.choices(string.ascii_letters, k=18))
        self.planted.append(core)
        return "".join(self.chance.choices("&<'/ %", k=2)).strip() + core

    def chart(self, prefix, *more):
        self.planted.append(prefix)

        def at(wanted):
            return {name: f"<<{name}>>" for name, place, _ in self.fields if place == wanted}

        workload = web(env=[{"name": name, "value": value} for name, value in at("env").items()]
                       + [{"name": "BY_HAND", "value": "plain"}],
                       args=[word for name, value in at("args").items() for word in ("--" + name, value)])
        workload["metadata"]["annotations"] = at("annotation")
        login = thing("v1", "Secret", "login", stringData={"given-key": "<<given>>", "made-key": "<<made>>"})
        text = "\n---\n".join(map(json.dumps, [
            workload, login, config_map("settings", **at("config")),
            thing("example.test/v1", "Widget", "widget", spec=at("custom"))]))
        for name, _, template in [*self.fields, ("given", "", ".Values.password"), ("made", "", "$made")]:
            text = text.replace(f'"<<{name}>>"', "{{ toJson %s }}" % template)
        return pack("app", "1.0.0", ['{{ $made := print "%s" (randAlphaNum 9) }}\n' % prefix + text, *more])

    def found_in(self, run):
        text = run.out + run.err
        decoded = [base64.b64decode(word[start:][:len(word[start:]) // 4 * 4]).decode("latin-1")
                   for word in re.findall(r"[A-Za-z0-9+/]{16,}", text) for start in range(4)]
        return [each for each in self.planted if any(each in where for where in (text, *decoded))]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_secret_is_shown_and_no_change_is_hidden(stage, seed):
    planting = Planting(seed)
    stage.define(crd("Widget"))

    def plant_outside():
        for namespace in ("apps", "cattle-system"):
            path = f"/api/v1/namespaces/{namespace}/secrets"
            exists = stage.api.find(f"{path}/outside")
            stage.api.send("PATCH" if exists else "POST", path + "/outside" * bool(exists),
                           {"metadata": {"name": "outside"}, "stringData": {"password": planting.secret()}})

    plant_outside()
    stage.install(planting.chart("oldGenerated"), "-f", stage.user.write("old.json", {"password": planting.secret()}))
    # The old values of the other Secrets are now only free text, like what is set by hand.
    no_secrets_data = planting.planted[:2]
    plant_outside()
    stage.user.call("kubectl", "-n", "apps", "set", "env", "deployment/web", f"BY_HAND={planting.secret()}")
    no_secrets_data.append(planting.planted[-1])
    chart = planting.chart("newGenerated")
    values = ("-f", stage.user.write("new.json", {"password": planting.secret()}), "--force-conflicts")

    runs = [preview(stage, chart, *values, *flags) for flags in FORMATS]
    shown = preview(stage, chart, *values, *planting.chance.choice(FORMATS), "--show-values")

    assert [planting.found_in(run) for run in runs] == [[], [], []]
    assert set(planting.found_in(shown)) == set(no_secrets_data)
    for diff in (runs[0].out, runs[1].json["releases"][0]["diff"], runs[2].out):
        lines = changed_lines(diff)
        for sign in "-+":
            assert sum(each.startswith(sign) and "***" in each for each in lines) == len(planting.fields) + 3, diff
            for name in ["given-key", "made-key", *(
                    name for name, place, _ in planting.fields if place not in ("env", "args"))]:
                assert any(each.startswith(f"{sign} {name}: ") for each in lines), (name, diff)

    failing = pack("app", "2.0.0", ['{{ fail (print "bad: " %s) }}' % " ".join(each[2] for each in planting.fields
                                                                               if "$made" not in each[2])])
    for flags in FORMATS:
        core = planting.secret()[-18:]
        broken = planting.chance.choice(["password: *%s", "password: *%s@x", "password: {{%s}}", "a: [b, *%s]",
                                         "password: !!int %s"]) % core
        assert planting.found_in(preview(stage, chart, "-f", stage.user.write("broken.yaml", broken), *flags,
                                         code=3)) == [], broken
        run = preview(stage, failing, *values, *flags, code=3)
        assert "bad: " in run.words and planting.found_in(run) == []
