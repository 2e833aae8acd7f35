"""Upgrades that lose data without deleting a claim, each beside a harmless one that looks like it."""

import base64
import json

from harness.basics import wait_until
from harness.charts import annotated, app, claim, crd, deployment, pack, stateful_set, thing
from ways import APP_2, APP_3, NOW, by_apply, commands_in, paste, refused

APPS = "/api/v1/namespaces/apps"
WORKLOADS = "/apis/apps/v1/namespaces/apps"


def mounting(workload, volume=None):
    pod = workload["spec"]["template"]["spec"]
    pod["containers"][0]["volumeMounts"] = [{"name": "data", "mountPath": "/var/lib/db"}]
    if volume is not None:
        pod["volumes"] = [{"name": "data"} | volume]
    return workload


def db_on(name):
    return mounting(deployment("db"), {"persistentVolumeClaim": {"claimName": name}})


def volume_of_db(stage):
    [volume] = stage.api.get(f"{WORKLOADS}/deployments/db")["spec"]["template"]["spec"]["volumes"]
    return volume.get("persistentVolumeClaim", {}).get("claimName")


def bind(stage, name):
    wait_until(lambda: stage.api.find(f"{APPS}/persistentvolumeclaims/{name}"), "the claim")
    stage.api.send("PATCH", f"{APPS}/persistentvolumeclaims/{name}/status", {"status": {"phase": "Bound"}})


def line(stage, chart, *flags):
    return ("upgrade", "app", stage.file_of(chart), "-n", "apps", *flags)


def offered(finding, flag):
    words = finding["fix"].replace("\n", " ").split()
    return flag, words[words.index(flag) + 1].rstrip(".")


def test_a_dropped_mount_and_the_undo_of_a_new_one(stage):
    without = mounting(deployment("db"), {"emptyDir": {}})
    stage.install(app(1, without))
    stage.repository.publish(app(2, annotated(claim("data"), resource_policy="keep"), db_on("data")),
                             app(3, claim("data"), without))
    by_apply(stage, *APP_2, "--no-wait")
    bind(stage, "data")

    assert set(refused(stage, command="undo")) == {"data-left-unused"}
    finding = refused(stage, *APP_3)["data-left-unused"]
    assert volume_of_db(stage) == "data"

    by_apply(stage, *APP_3, "--no-wait", *offered(finding, "--allow-deletion"))
    assert volume_of_db(stage) is None and stage.api.names(f"{APPS}/persistentvolumeclaims") == {"data"}


def test_the_advice_for_a_renamed_claim_keeps_it_in_use(stage):
    own_claim = "{{ if not .Values.persistence.existingClaim }}\n%s\n{{ end }}" % json.dumps(claim("new"))
    chart = pack("app", "2.0.0", [own_claim, db_on("{{ .Values.persistence.existingClaim | default `new` }}")],
                 {"persistence": {"existingClaim": ""}})
    stage.install(app(1, claim("old"), db_on("old")))
    bind(stage, "old")

    finding = stage.ask(*line(stage, chart, "--dry-run"), code=3).finding("data-deletion")
    paste(stage, finding)
    assert stage.ask(*line(stage, chart, "--dry-run"), code=3).findings("blocker") == ["data-left-unused"]

    stage.run(*line(stage, chart, *offered(finding, "--set")))
    assert volume_of_db(stage) == "old" and stage.api.names(f"{APPS}/persistentvolumeclaims") == {"old"}


def test_a_renamed_stateful_set_and_one_that_is_turned_off(tenant):
    stage = tenant.stage
    stage.install(app(1, mounting(stateful_set("db"))))
    bind(stage, "data-db-0")

    run = tenant.run(*line(stage, app(2, mounting(stateful_set("db-london")))), code=3)
    assert "[data-left-unused]" in run.err and "data-db-0" in run.words
    assert stage.api.names(f"{WORKLOADS}/statefulsets") == {"db"}

    turned_off = line(stage, app(2, deployment("other")))
    assert tenant.ask(*turned_off, "--dry-run").finding("data-left-unused")["severity"] == "note"
    tenant.run(*turned_off)
    assert stage.api.names(f"{WORKLOADS}/statefulsets") == set()


def test_repair_goes_back_to_the_old_claim_and_does_not_finish_the_rename(stage):
    stage.install(app(1, mounting(stateful_set("db"))))
    bind(stage, "data-db-0")
    stage.abandon(app(2, mounting(stateful_set("renamed"))))
    bind(stage, "data-renamed-0")

    assert "data-left-unused" in refused(stage, "app", *NOW, "--strategy", "finish", command="repair")
    stage.run("repair", "app", "--yes", "--no-wait", *NOW)
    assert stage.api.names(f"{WORKLOADS}/statefulsets") == {"db"}


LOGIN = """{{ $ca := genCA "ca" 1 }}
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData:
  ENCRYPTION_KEY: {{ .Values.secrets.encryptionKey | default (randAlphaNum 24) | quote }}
  ca.crt: {{ quote $ca.Cert }}
  signing: {{ quote $ca.Key }}
  htpasswd: {{ htpasswd "me" "unchanged" | quote }}
  config.yaml: "version: {{ .Chart.Version }}"
"""


def with_login(number, *more):
    return pack("app", f"{number}.0.0", [LOGIN, *more], {"secrets": {"encryptionKey": ""}})


def encryption_key(stage):
    return base64.b64decode(stage.api.get(f"{APPS}/secrets/login")["data"]["ENCRYPTION_KEY"]).decode()


def test_a_key_that_is_made_anew(both):
    both.install(with_login(1, claim("data")))
    key, chart = encryption_key(both), with_login(2, claim("data"))

    run = both.ask(*line(both, chart, "--set", "unrelated=1", "--dry-run"), code=3)
    finding = run.finding("secret-regenerated")
    assert "In Secret login, ENCRYPTION_KEY would" in finding["message"] and key not in run.words
    assert "Set secrets.encryptionKey to" in finding["fix"]

    printed = both.user.call("sh", "-ec", commands_in(finding)[0]).out
    assert "secret-regenerated" not in both.run(*line(both, chart, "--set", f"secrets.encryptionKey={printed}")).err
    assert encryption_key(both) == key
    both.run(*line(both, chart, "--set", "secrets.encryptionKey=my-own-new-key"))
    assert encryption_key(both) == "my-own-new-key"


def test_without_data_it_is_a_warning_and_with_leave_too(stage):
    stage.install(with_login(1))
    stage.repository.publish(with_login(2, claim("data")), with_login(3, claim("data")))
    assert "secret-regenerated" in stage.ask("apply", "--yes", "--no-wait", *APP_2).findings("warning")
    assert " upgrade app " in refused(stage, *APP_3)["secret-regenerated"]["fix"]
    key = encryption_key(stage)
    by_apply(stage, *APP_3, "--no-wait", "--allow-deletion", "secret/*")
    assert encryption_key(stage) != key
    assert "secret-regenerated" in stage.ask("undo", "--yes").findings("warning")
    assert encryption_key(stage) == key


def test_a_renamed_load_balancer(stage):
    def balancer(name, **spec):
        return thing("v1", "Service", name, spec={"type": "LoadBalancer", "ports": [{"port": 80}]} | spec)

    def findings(*objects):
        run = stage.ask(*line(stage, app(2, *objects), "--dry-run"), code=None)
        return run.code, [each["severity"] for each in run.json["findings"] if each["id"] == "address-lost"]

    stage.install(app(1, balancer("old")))
    assert findings(balancer("new")) == (0, [])
    stage.api.send("PATCH", f"{APPS}/services/old/status",
                   {"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}]}}})
    assert findings() == (0, ["warning"])
    assert findings(balancer("new", loadBalancerIP="192.0.2.7")) == (0, [])

    assert "192.0.2.7" in stage.run(*line(stage, app(2, balancer("new"))), code=3).words
    assert stage.api.names(f"{APPS}/services") == {"old"}
    stage.run(*line(stage, app(2, balancer("new")), "--allow-deletion", "service/old"))
    assert stage.api.names(f"{APPS}/services") == {"new"}


def test_one_set_that_resets_the_other_values(stage):
    stage.install(app(1), "--set", "db.password=hunter2hunter2,replicas=2")
    one_set = line(stage, app(2), "--set", "replicas=3")

    run = stage.ask(*one_set, "--dry-run")
    finding = run.finding("values-dropped")
    assert (finding["severity"], finding["evidence"]) == ("warning", "db.password") and "hunter2" not in run.words
    assert "--reset-then-reuse-values" in finding["fix"]

    assert "values-dropped" not in stage.ask(*line(stage, app(2), "--dry-run")).findings()
    assert "values-dropped" not in stage.ask(*one_set, "--reset-values", "--dry-run").findings()
    assert "values-dropped" not in stage.run(*one_set, "--reset-then-reuse-values").words
    assert stage.deployed()[1] == {"db": {"password": "hunter2hunter2"}, "replicas": 3}


def test_a_custom_object_that_holds_data(stage):
    volume, namesake = thing("longhorn.io/v1", "Volume", "disk"), thing("example.test/v1", "Volume", "knob")
    for group in ("longhorn.io", "example.test"):
        stage.define(crd("Volume", group))
    stage.install(app(1, volume, namesake))
    stage.repository.publish(app(2, volume), app(3))
    by_apply(stage, *APP_2)

    finding = refused(stage, *APP_3)["data-deletion"]

    stage.run("plan", *APP_3, *offered(finding, "--allow-deletion"))
    paste(stage, finding)
    by_apply(stage, *APP_3)
    assert stage.api.names("/apis/longhorn.io/v1/namespaces/apps/volumes") == {"disk"}


def test_a_schema_that_prunes_a_field(stage):
    def widgets(*fields):
        made = crd("Widget")
        made["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = {"type": "object", "properties": {
            "spec": {"type": "object", "properties": {name: {"type": "string"} for name in fields}}}}
        return made

    path = "/apis/example.test/v1/namespaces/apps/widgets"
    stage.install(app(1, widgets("size", "colour", "unused")))
    stage.await_crd("widgets.example.test")
    stage.api.send("POST", path, thing("example.test/v1", "Widget", "one", spec={"size": "big", "colour": "red"}))
    stage.repository.publish(app(2, widgets("size", "colour")), app(3, widgets("size")))
    assert "crd-field-pruned" not in stage.ask("plan", *APP_2).findings()

    finding = stage.ask("plan", *APP_3).finding("crd-field-pruned")

    assert (finding["severity"], finding["evidence"]) == ("warning", "spec.colour (1 object)")
    paste(stage, finding)
    by_apply(stage, *APP_3)
    wait_until(lambda: stage.api.get(f"{path}/one")["spec"] == {"size": "big"}, "the server to prune the field")
    assert "colour: red" in (stage.user.home / "widgets.example.test.yaml").read_text()
