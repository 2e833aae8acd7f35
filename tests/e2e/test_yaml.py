"""YAML means to us what it means to Helm, also where libyaml alone would refuse it."""

import json

import pytest

from harness.charts import Chart, app, crd, tar_gz
from ways import APP_2

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: odd}\n"


@pytest.mark.parametrize("template, data", [
    (HEAD + r"""data: {a: "it\'s", b: 'C:\', c: it\'s, d: "\\'"}""",
     {"a": "it's", "b": "C:\\", "c": "it\\'s", "d": "\\'"}),
    (HEAD + "data: {a: host:, b: 'x:}', c: port:}", {"a": "host:", "b": "x:}", "c": "port:"}),
    (HEAD + "data: {a: b}\n...\n}{", {"a": "b"}),
], ids=["quote", "colon", "after-the-end"])
def test_a_manifest_is_read_as_helm_reads_it(both, template, data):
    both.install(app(1, template))
    both.repository.publish(app(2, HEAD + "data: " + json.dumps(data)))
    changes = both.ask("plan", *APP_2).json["releases"][0]["changes"]
    assert both.config_maps()["odd"] == data
    assert "ConfigMap odd" not in changes["added"] + changes["changed"] + changes["removed"]


def test_unquoted_words_have_the_type_that_helm_gives_them(both):
    head = "apiVersion: example.test/v1\nkind: Widget\nmetadata: {name: odd}\nspec: "
    both.define(crd("Widget"))
    both.install(app(1, head + """{on: 1, 010: 2, words: [
        0644, -0x1f, 0o17, 0b101, 1_000, 019, +.5, 1.e3, _1, ._5, 1e, 0x, 1.2.3, 1e999, +inf, 2030-01-02,
        y, N, Off, yEs, nULL, !!int '5', !!str 5, !!binary aGk=]}"""))
    live = both.api.get("/apis/example.test/v1/namespaces/apps/widgets/odd")["spec"]
    both.repository.publish(app(2, head + json.dumps(live)))
    assert live["words"][0] == 420
    assert "Widget odd" not in both.ask("plan", *APP_2).json["releases"][0]["changes"]["changed"]


def test_a_charts_own_files_are_read_as_helm_reads_them(stage):
    stage.install(app(1))
    stage.repository.publish(Chart("app", "2.0.0", tar_gz({
        "app/Chart.yaml": b'{apiVersion: v2, name: app, version: 2.0.0, description: "it\\\'s"}',
        "app/values.yaml": b'kept: "it\\\'s"\n'})))
    assert stage.ask("plan", *APP_2).findings("blocker") == []
