"""The two settings that Harvester keeps in Fleet's ConfigMap, in each form that it can have."""

import json

import pytest
import yaml

from harness.charts import FLEET, FLEET_RC, fleet
from harness.proxy import calls
from ways import INCIDENT, each_way, run_script

CONFIG_MAP = "/api/v1/namespaces/cattle-fleet-system/configmaps/fleet-controller"
ANNOTATION = "helm-reconcile/saved-settings"
SETTINGS = {"apiServerURL": "https://10.0.0.1/?a=$b&c='{\"d\"}", "apiServerCA": "LS0t\nLS1C+/==\n"}
ONLY_FLEET = (*INCIDENT, "--only", "fleet")


def install(stage, config=None, **chart):
    stage.install(fleet(FLEET_RC, **chart))
    stage.repository.publish(fleet(FLEET, **chart))
    write(stage, config or yaml.dump(SETTINGS | {"agent": "old"}))


def write(stage, config):
    stage.api.send("PATCH", CONFIG_MAP, {"data": {"config": config}})


def read(stage):
    config_map = stage.api.get(CONFIG_MAP)
    assert ANNOTATION not in config_map["metadata"]["annotations"]
    return yaml.safe_load(config_map["data"]["config"])


@each_way
def test_from_harvesters_yaml_into_an_old_charts_json(both, reconcile):
    install(both, trailing_comma=True)
    reconcile(both, *ONLY_FLEET)
    assert read(both) == SETTINGS | {"agent": "v0.12.0"}


@each_way
def test_a_killed_runs_settings_go_into_yaml_and_the_rest_stays(stage, reconcile):
    stage.install(fleet(FLEET))
    rest = {"apiServerURL": "https://newer.test", "labels": {}, "limit": 12345678, "off": False,
            "bootstrap": {"apiServerCA": "another", "paths": ["007", None]}}
    write(stage, yaml.dump(rest | {"apiServerCA": ""}))
    stage.api.send("PATCH", CONFIG_MAP, {"metadata": {"annotations": {
        ANNOTATION: json.dumps({"format": 1} | SETTINGS)}}})
    reconcile(stage, *ONLY_FLEET)
    assert read(stage) == SETTINGS | rest


def test_a_config_that_does_not_parse_stops_everything(stage):
    install(stage)
    script = stage.run("plan", *ONLY_FLEET, "-o", "script").out
    write(stage, "apiServerURL: [https://rancher.test")
    before = stage.snapshot()

    for command in (["plan"], ["apply", "--yes"]):
        finding = stage.ask(*command, *ONLY_FLEET, code=3).finding("fleet-config-unreadable")
        assert "kubectl -n cattle-fleet-system edit configmap fleet-controller" in finding["fix"]
    assert "config is not a YAML map" in run_script(stage, script, code=1).err
    assert stage.snapshot() == before


@pytest.mark.parametrize("spoil", ["lose_reply", "fail"])
def test_a_write_that_seems_to_fail_is_read_back(stage, proxy, spoil):
    install(stage, json.dumps(SETTINGS))
    patches = calls("PATCH", "/fleet-controller")
    rules = [getattr(proxy, spoil)(lambda call, words=words: patches(call) and words in call.body, status=504)
             for words in (b'saved-settings":"', b'saved-settings":null')]
    stage.run("apply", "--yes", *ONLY_FLEET, "--kubeconfig", proxy.kubeconfig)
    assert [rule.spoilt for rule in rules] == [1, 1]
    assert read(stage) == SETTINGS | {"agent": "v0.12.0"}
