"""What a released version wrote, and what it promised, still works. See tests/released/README.md."""

import json
import shutil

from harness.basics import ROOT
from harness.charts import FLEET, FLEET_RC, WEBHOOK, WEBHOOK_RC, fleet, rancher_charts
from harness.interface import flags_of, json_fields_of
from harness.stage import NAMESPACES
from ways import INCIDENT

RELEASED = ROOT / "tests/released/0.1.0"
VERSIONS = {"fleet-crd": FLEET, "fleet": FLEET, "rancher-webhook": WEBHOOK}
FLEET_CONFIG = "/api/v1/namespaces/cattle-fleet-system/configmaps/fleet-controller"


def released(name):
    return json.loads((RELEASED / name).read_text())


def lost(name, present):
    """What any release has promised in its file of this name, and is not there now."""
    return {(command, each) for path in RELEASED.parent.glob(f"*/{name}")
            for command, promised in json.loads(path.read_text()).items()
            for each in promised if each not in present.get(command, [])}


def versions_in(run):
    return {chart["name"]: chart["version"] for chart in run.json["charts"]}


def test_its_cache_serves_offline(user):
    shutil.copytree(RELEASED / "cache", user.cache.parent)
    verified = user.ask("cache", "verify")
    [source] = {chart["source"] for chart in verified.json["charts"]}
    assert versions_in(verified) == VERSIONS and source.startswith("http://127.0.0.1:")
    assert user.ask("cache", "prune").json["files"] == 0
    assert versions_in(user.ask("fetch", *INCIDENT, "--offline")) == VERSIONS
    assert user.run("versions", "fleet", "--offline", "--repo", source).out == FLEET + "\n"


def test_its_bundle_is_all_that_an_upgrade_needs(stage):
    stage.install_candidates()
    stage.run("apply", "--yes", "--offline", "--repo", RELEASED / "bundle.tar")
    assert {name: stage.deployed(name)[0] for name in VERSIONS} == VERSIONS


def test_its_targets_file_names_the_same_builds(user):
    shutil.copytree(RELEASED / "cache", user.cache.parent)
    run = user.ask("fetch", "-f", RELEASED / "targets.yaml")  # Only the pins can find them.
    assert versions_in(run) == VERSIONS


def test_its_marks_are_undone(both):
    for chart in rancher_charts(FLEET, WEBHOOK):
        both.install(chart)
        both.api.send("DELETE", both.record_path(chart.name, 1))
    for record in released("helm-records.json"):
        both.api.send("POST", f"/api/v1/namespaces/{record['metadata']['namespace']}/secrets", record)

    both.run("undo", "--yes")
    assert {name: both.deployed(name)[0] for name in NAMESPACES} == {
        "fleet-crd": FLEET_RC, "fleet": FLEET_RC, "rancher-webhook": WEBHOOK_RC}
    assert both.image("fleet-controller", "cattle-fleet-system").endswith(":v0.12.0-rc.3")


def test_the_fleet_settings_that_it_saved_are_put_back(stage):
    stage.install(fleet(FLEET))
    stage.api.send("PATCH", FLEET_CONFIG, released("fleet-settings.json"))
    assert json.loads(stage.api.get(FLEET_CONFIG)["data"]["config"])["apiServerCA"] == ""

    stage.run("apply", "--yes", *INCIDENT, "--only", "fleet")
    config_map = stage.api.get(FLEET_CONFIG)
    assert json.loads(config_map["data"]["config"]) == {
        "apiServerURL": "https://rancher.example.test/?a=b&c", "apiServerCA": "LS0tLS1C+/==", "agent": "v0.12.0"}
    assert "helm-reconcile/saved-settings" not in config_map["metadata"]["annotations"]


def test_every_command_keeps_its_flags(user):
    # One that the help does not show must still be accepted. The error names the first that is not.
    for command, flag in lost("flags.json", flags_of(user)):
        assert f"{command} has no flag --unknown" in user.run(command, f"{flag}=1", "--unknown", code=1).words


def test_every_command_keeps_its_json_fields(stage):
    assert lost("json-fields.json", json_fields_of(stage)) == set()
