"""The ids that the program prints, against the manual. The `user` fixture checks those of every other test."""

import re

import yaml

from harness.basics import ROOT
from harness.printed import documented_findings, findings_in


def test_the_manual_explains_every_id_in_the_man_page_and_no_other(user):
    section = user.run("help", "--man").out.partition(".SH FINDINGS")[2].partition(".SH")[0]
    listed = set(re.findall(r"[a-z-]+", section.partition("\\&")[2].replace("\\-", "-")))
    assert "helm-pending" in listed and listed == documented_findings()


def test_text_and_json_give_the_same_documented_ids_for_every_sample_log(user):
    samples = yaml.safe_load((ROOT / "tests/reconcile/explain/log_samples.yaml").read_text())
    logs = [user.write(f"{name}.log", sample["fires"][0]["log"]) for name, sample in samples.items()]
    in_text, in_json = (findings_in(user.run("explain", *logs, *flags).out) for flags in (["-v"], ["-o", "json"]))
    assert len(in_json) > 30 and in_text == in_json <= documented_findings()
