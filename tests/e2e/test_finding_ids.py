"""The list of finding ids, against the docs and the tests."""

import re

from harness.basics import ROOT

SOURCE = (ROOT / "reconcile/model/finding_id.hpp").read_text()
IDS = set(re.findall(r'"([a-z-]+)",', SOURCE.partition("clang-format off")[2].partition("clang-format on")[0]))


def test_the_docs_list_every_finding_and_no_other():
    table = (ROOT / "docs/output.md").read_text().partition("## Findings")[2]
    assert set(re.findall(r"`([^`]+)`", " ".join(re.findall(r"(?m)^\| ([^|]+)", table)))) == IDS


def test_some_test_expects_each_finding():
    files = [*ROOT.glob("tests/e2e/**/test_*.py"), *ROOT.glob("tests/e2e/differential/catalogue.py"),
             *ROOT.glob("tests/reconcile/**/*_test.cpp"), *ROOT.glob("tests/reconcile/**/*.yaml")]
    words = set(re.findall(r"[a-z-]+", " ".join(path.read_text() for path in files)))
    assert len(IDS) > 50 and IDS - words == set()
