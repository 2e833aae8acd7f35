"""A clean plan means a safe upgrade, and a refusal an unsafe one. scripts/differential tries more pairs."""

import pytest

from differential import previews, released_trial
from differential.catalogue import CATALOGUE
from differential.pairs import HEALTHY, Pair, sample
from differential.released import read_pairs
from differential.trial import play_all
from differential.verdict import DISAGREED, Outcome, Plan, judge


def test_plan_agrees_with_helm_on_each_change():
    pairs = sample()
    assert sorted(name for pair in pairs for name in pair.names) == sorted(CATALOGUE)
    disagreements = [f"{pair}: {verdict.reason}" for pair, verdict, _ in play_all(pairs) if verdict.result == DISAGREED]
    assert not disagreements, "\n".join(disagreements)


@pytest.mark.parametrize("chart, helm", [
    ("rancher-backup", "helm3"), ("rancher-provisioning-capi", "helm4"), ("rke2-ingress-nginx", "helm3")])
def test_released_charts_end_as_with_the_plain_helm(real_data, chart, helm):
    [pair] = [each for each in read_pairs(real_data / "real-charts") if each.name == chart]
    released_trial.play(pair, helm)


def test_a_released_chart_that_makes_certificates_and_hashes_anew_passes(real_data):
    [pair] = [each for each in previews.pairs_in(real_data / "popular-charts") if each.name == "harbor"]
    assert [each for each in previews.preview(pair, "helm3") if each["severity"] != "note"] == []


CLEAN, FAILED, LOST = Outcome("", set(), set()), Outcome("no", set(), set()), Outcome("", {"claim"}, {"claim"})


@pytest.mark.parametrize("change, plan, outcome", [
    ("config-map-added", Plan(0, set(), set(), wrote=True), CLEAN),
    ("config-map-added", Plan(1, set(), set()), CLEAN),
    ("config-map-added", Plan(0, set(), {"listed"}), CLEAN),
    ("config-map-added", Plan(0, set(), set()), Outcome("", {"unlisted"}, set())),
    ("claim-dropped", Plan(0, set(), {"claim"}), LOST),
    ("claim-dropped", Plan(3, {"data-deletion"}, set()), CLEAN),
    ("claim-dropped", Plan(0, set(), set()), CLEAN),
    ("job-image", Plan(3, {"render-failed"}, set()), FAILED),
    ("job-image", Plan(3, {"field-immutable"}, set()), Outcome("no", set(), set(), {"helm-error"})),
    ("job-image", Plan(0, set(), set(), not_checked="job-image-1-h3"), FAILED),
    ("invalid-in-new-namespace", Plan(0, set(), set(), not_checked="another object"), FAILED),
])
def test_the_judge_objects(change, plan, outcome):
    assert judge(Pair("helm3", 1, (change,), HEALTHY), plan, outcome).result == DISAGREED
