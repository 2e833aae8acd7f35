"""The user's values come through, however awkward."""

import json

import pytest

from harness.charts import config_map, pack, thing
from ways import APP_2, by_apply, each_way

LOOKALIKES = ["yes", "on", "y", "0755", "0o17", "0x1F", "1e3", "1_000", "12:30:45", "null",
              "2024-01-01", "~", "", "=", "<<", ".inf", "12345678901234567890123", "1.10"]
AWKWARD = {
    "strings": LOOKALIKES, "keys": {key: key for key in ("yes", "1", "null", "a.b.c", "")},
    "<<": {"not": "merged"}, "nothing": None, "nested": {"nothing": None}, "cancelled": None,
    "empty": [{}, []], "numbers": [1000000, 0.1, 1.5e300, 1e-7, 1e21, -1, 0], "flags": [True, False],
    "text": ["two\nlines\n", "crlf\r\n", "\ttab", "a\n---\nb", "a/b\\/", "漢字", "😀", "\u2028", "\0",
             "<&>", "'\"$(x)%s", " padded "]}
BEYOND_YAML = {"folded": "a\u0085b", "forbidden": ["\x7f", "\x90", "\uffff", "\ufeff"],
               "k" * 1100: "long key"}
SHOWN = config_map("shown", cancelled="{{ .Values.cancelled | default `gone` }}",
                   added="{{ .Values.added | default `missing` }}")


def chart(number, *objects):
    return pack("app", f"{number}.0.0", list(objects) or [SHOWN],
                {"cancelled": "default"} | ({"added": "new default"} if number == 2 else {}))


def as_yaml(value):
    """Explicit keys and escapes, so that the set-up itself loses nothing."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"? {as_yaml(k)} : {as_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_yaml, value)) + "]"
    if isinstance(value, str):
        return '"' + "".join(f"\\U{ord(c):08x}" for c in value) + '"'
    return json.dumps(value)


def install_with(stage, values):
    stage.install(chart(1), "-f", stage.user.write("values.yaml", as_yaml(values) + "\n"))
    assert stage.deployed() == ("1.0.0", values)
    stage.repository.publish(chart(2))


@each_way
@pytest.mark.parametrize("values", [AWKWARD, AWKWARD | BEYOND_YAML], ids=["awkward", "beyond-yaml"])
def test_values_survive_and_lie_over_the_new_defaults(both, reconcile, values):
    install_with(both, values)
    reconcile(both, *APP_2)
    assert both.deployed() == ("2.0.0", values)
    assert both.config_maps()["shown"] == {"cancelled": "gone", "added": "new default"}


@each_way
def test_values_of_exactly_4096_bytes_survive(both, reconcile):
    # The tool puts a space after the colon, and Helm does not.
    frame = '{"pad": ""}' if reconcile is by_apply else '{"pad":""}'
    values = {"pad": "x" * (4096 - len(frame))}
    install_with(both, values)
    reconcile(both, *APP_2)
    assert both.deployed() == ("2.0.0", values)


def test_whole_numbers_survive(both):
    numbers = [config_map("numbers", account="{{ .Values.account }}", huge="{{ index .Values `a.b` 0 }}",
                          small="{{ printf `%d` .Values.small }}", real="{{ .Values.real }}"),
               thing("v1", "Secret", "pin", data={"pin": "{{ .Values.pin | toString | b64enc }}"})]
    both.install(chart(1, *numbers), "--set", r"account=123456789012,a\.b={9007199254740993},small=7,pin=12345678",
                 "-f", both.user.write("values.yaml", "real: 2000000\n"))
    before = both.config_maps()
    assert before == {"numbers": {"account": "123456789012", "huge": "9007199254740993", "small": "7", "real": "2e+06"}}
    both.repository.publish(chart(2, *numbers))
    assert "number-altered" in both.run("plan", "-o", "script", *APP_2, code=3).err

    assert both.ask("apply", "--yes", *APP_2).findings() == []

    assert both.config_maps() == before and both.deployed()[1]["a.b"] == [9007199254740993]
    assert both.api.get("/api/v1/namespaces/apps/secrets/pin")["data"] == {"pin": "MTIzNDU2Nzg="}


def test_values_reach_helm_in_no_argument_or_variable(stage):
    install_with(stage, {"password": "hunter2hunter2"})
    spy = stage.user.write("spy", '#!/bin/sh\n{ echo "$@"; env; } >>seen\nexec helm "$@"\n', 0o755)
    stage.run("apply", "--yes", *APP_2, "--helm", spy)
    seen = (stage.user.home / "seen").read_text()
    assert "upgrade app" in seen
    assert "hunter2" not in seen and stage.plane.tokens["admin"] not in seen
