"""The manual stays short, and every relative link leads to a file and a heading that exist."""

import re

import pytest
import yaml

from harness.basics import ROOT

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]
FOR_DEVELOPERS = {"architecture.md", "performance.md", "testing.md"}


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    links = re.findall(r"\]\((?![a-z]+:)([^)\s]+)", prose(page))
    assert links or page.name != "README.md"
    assert [link for link in links if not resolves(page, link)] == []


def test_the_pages_for_users_fit_10000_words():
    words = {page.name: len(page.read_text().split()) for page in MANUAL if page.name not in FOR_DEVELOPERS}
    assert sum(words.values()) <= 10_000, words


def test_the_role_in_the_manual_is_the_tested_one():
    [shown] = re.findall(r"(?s)```yaml\n(apiVersion: rbac.*?)```", (ROOT / "docs/pipelines.md").read_text())
    assert yaml.safe_load(shown) == yaml.safe_load((ROOT / "manifests/deploy/role.yaml").read_text())
