"""With no flags at all."""

import pytest

from harness.charts import FLEET, FLEET_RC, WEBHOOK, WEBHOOK_RC, app, rancher_charts
from harness.harvester import UPGRADES, release_file, run_rancher, set_setting, start_upgrade


def targets_of(run):
    return {each["name"]: (each["target"], each["policy"]) for each in run.json["releases"]}


def assert_at_targets(stage):
    assert [stage.deployed(name)[0] for name in ("fleet-crd", "fleet", "rancher-webhook")] == [
        FLEET, FLEET, WEBHOOK]


def test_from_the_running_upgrade(both, upgrade_server):
    both.install_candidates()
    run_rancher(both)
    start_upgrade(both, upgrade_server, release_file())
    status = both.run("status", env={"HTTP_PROXY": "http://127.0.0.1:1"})
    assert "Targets: Harvester v1.5.0's release file, upgrade hvst-1" in status.out
    assert "Rancher will not fix this. It thinks that 0.7.0-rc.9 and 0.7.0 are the same version." in status.words
    both.run("apply", "--yes")
    assert_at_targets(both)

    both.api.send("PATCH", f"{UPGRADES}/hvst-1",
                  {"metadata": {"labels": {"harvesterhci.io/upgradeState": "Succeeded"}}})
    assert both.ask("status").json["targetsFrom"] == "Rancher v2.11.0's settings"


def test_from_ranchers_settings(both):
    assert "no targets" in both.run("status", code=1).words
    both.install_candidates()
    run_rancher(both)
    assert targets_of(both.ask("status")) == {
        "fleet-crd": (FLEET, "minimum"), "fleet": (FLEET, "minimum"), "rancher-webhook": (WEBHOOK, "exact")}
    both.run("apply", "--yes")
    assert_at_targets(both)


def test_a_value_beats_a_default_and_a_minimum_beats_both(stage):
    set_setting(stage, "fleet-version", value="", default="2.0.0")
    set_setting(stage, "fleet-min-version", value="", default="")
    set_setting(stage, "rancher-webhook-version", value="3.0.0", default="2.0.0")
    assert list(targets_of(stage.ask("status")).values())[1:] == [("2.0.0", "minimum"), ("3.0.0", "exact")]
    set_setting(stage, "fleet-min-version", value="1.0.0")
    set_setting(stage, "rancher-webhook-min-version", value="1.5.0")
    assert list(targets_of(stage.ask("status")).values())[1:] == [("1.0.0", "minimum"), ("1.5.0", "minimum")]


def test_a_release_file_out_of_reach_and_one_by_url(stage, upgrade_server):
    run_rancher(stage)
    start_upgrade(stage, upgrade_server)
    status = stage.ask("status")
    assert "HTTP 404" in status.finding("release-file-unreachable")["evidence"]
    assert targets_of(status)["fleet"] == (FLEET, "exact")

    stage.repository.files["/release.yaml"] = release_file(FLEET_RC).encode()
    assert targets_of(stage.ask("status", "-f", f"{stage.repository.url}/release.yaml"))["fleet"][0] == FLEET_RC


def test_a_release_file_that_does_not_parse_is_not_waited_for(stage, upgrade_server):
    run_rancher(stage)
    start_upgrade(stage, upgrade_server, "rancherDependencies: [")
    for command in (["hook", "--deadline", "5s"], ["status"]):
        words = stage.run(*command, code=1).words
        assert "cannot understand the release file of upgrade hvst-1" in words and "with -f" in words


def test_a_release_named_fleet_in_another_namespace_implies_nothing(stage):
    assert list(targets_of(stage.ask("status", "--target", "apps/fleet=1.0.0"))) == ["fleet"]


@pytest.mark.parametrize("version, sees_it", [
    ("v2.10.4", False), ("v2.10.5", True), ("v2.11.0", False), ("v2.15.0", True)])
def test_status_says_whether_rancher_will_fix_it(stage, version, sees_it):
    stage.install_candidates()
    run_rancher(stage, version)
    assert stage.ask("status").findings() == ["rancher-skip-prerelease"] * 2 + [
        "rancher-will-upgrade" if sees_it else "rancher-skip-prerelease"]


def test_a_release_file_that_names_a_candidate(stage):
    stage.install_candidates()
    stage.repository.publish(*rancher_charts("106.0.0+up0.12.0-rc.6", "106.0.0+up0.7.0-rc.10"))
    run_rancher(stage, "v2.11.2")
    text = release_file("106.0.0+up0.12.0-rc.6", "106.0.0+up0.7.0-rc.10").replace("v2.11.0", "v2.11.2")
    file = ("-f", stage.user.write("release.yaml", text))

    run = stage.ask("apply", "--yes", *file, code=3)

    mismatches = [each for each in run.json["findings"] if each["id"] == "target-mismatch"]
    assert [each["severity"] for each in mismatches] == ["warning", "warning", "blocker"]
    assert mismatches[2]["evidence"] == (
        f"deployed {WEBHOOK_RC}, target 106.0.0+up0.7.0-rc.10, Rancher's rancher-webhook-version {WEBHOOK}")
    assert "The release file is likely wrong" in mismatches[2]["message"]
    # No upgrade runs, so nothing waits for the candidate.
    assert stage.ask("status", *file).json["verdict"]["next"].endswith(" status")
    stage.run("apply", "--yes", *file, "--ignore-rancher")


def test_a_target_takes_its_charts_name_from_the_release(stage):
    stage.helm("install", "web", stage.file_of(app(1)))
    stage.repository.publish(app(2))
    stage.run("apply", "--yes", "--target", "apps/web=2.0.0")
    assert stage.deployed("web")[0] == "2.0.0"
    assert stage.ask("status", "--target", "apps/web=2.0.0").states() == {"web": "current"}
