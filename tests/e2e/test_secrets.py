"""What no output may show."""

import base64
import re

import pytest

from harness.charts import annotated, app, claim, config_map, pack, thing
from ways import APP_2, run_script

PASSWORD = "tr0ub4dor&<horse> it's " + "staple battery " * 8 + "zebra"
PIECES = re.compile("tr0ub4dor|horse|staple|zebra|" + base64.b64encode(b"tr0ub4dor").decode())
SHOWN = ("--diff", "--show-values")


def test_a_diff_hides_a_secret_that_a_template_has_encoded(stage):
    stage.install(pack("app", "1.0.0", []), "-f", stage.user.write("values.json", {"db": {"password": PASSWORD}}))
    stage.repository.publish(pack("app", "2.0.0", ["""
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings}
        data:
          json: {{ toJson .Values.db | quote }}
          twice: {{ toJson .Values.db | toJson | quote }}
          yaml: {{ toYaml .Values.db | quote }}
          url: {{ printf "db://host?p=%s" (urlquery .Values.db.password) | quote }}
          login: {{ printf "me:%s" .Values.db.password | b64enc | quote }}
          plain: visible
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: login}
        stringData: {{ toJson .Values.db }}""".replace("\n        ", "\n")]))
    masked = stage.run("plan", *APP_2, "--diff").out
    assert not PIECES.search(masked) and 'plain: "***"' in masked, masked
    out = stage.run("plan", *APP_2, *SHOWN).out
    assert not PIECES.search(out), out
    assert r'{\"password\":\"***\"}' in out and "db://host?p=***" in out and "plain: visible" in out
    assert re.search(r'login: "\*\*\*=*"', out)


def test_a_diff_hides_a_secrets_data_where_it_is_repeated(stage):
    stage.install(app(1))
    stage.repository.publish(app(2, thing("v1", "Secret", "login", stringData={"password": "from-the-chart"}),
                                 config_map("client", url="db://me:from-the-chart@host")))
    assert "db://me:***@host" in stage.run("plan", *APP_2, *SHOWN).out


def test_so_it_does_a_hooks_secret(stage):
    stage.install(app(1))
    secret = thing("v1", "Secret", "login", stringData={"password": "from-the-hook"})
    stage.repository.publish(app(2, annotated(secret, hook="pre-install"), config_map("client", key="from-the-hook")))
    out = stage.run("plan", *APP_2, *SHOWN).out
    assert "client" in out and "from-the-hook" not in out


def test_names_and_images_are_shown_although_values_make_them(stage):
    stage.install(app(1, claim("{{ .Values.fullnameOverride }}-data")), "--set", "fullnameOverride=billing",
                  "--set", "image.repository=mirror.test/billing,first=alpha-map,second=beta-map")
    stage.repository.publish(app(2, config_map("{{ .Values.first }}"), config_map("{{ .Values.second }}")))
    run = stage.run("plan", *APP_2, code=3)
    for shown in ("ConfigMap alpha-map", "ConfigMap beta-map", "persistentvolumeclaim/billing-data",
                  "mirror.test/billing:v2.0.0"):
        assert shown in run.words


def with_secret(number, more=""):
    return app(number, "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData:\n"
                       f"  generated: made-{{{{ randAlphaNum 12 }}}}\n  {more}\n")


def assert_no_secret(run):
    assert not re.search("made-|bWFkZS", run.words), run.words


def test_a_rejected_secret_is_not_quoted(both):
    both.install(with_secret(1))
    both.repository.publish(with_secret(2, "port: 5432"))
    run = both.run("apply", "--yes", *APP_2, code=None)
    assert run.code in (3, 5) and "stringData" in run.words
    assert_no_secret(run)


@pytest.mark.parametrize("both", ["helm3"], indirect=True)
def test_nor_by_the_script_or_from_the_revisions_description(both):
    both.install(with_secret(1))
    both.repository.publish(with_secret(2))
    script = both.run("plan", *APP_2, "-o", "script").out
    # The plan was sound, so the Helm that the script finds is given another chart.
    real, rejected = (both.user.home / "bin/helm").resolve(), both.file_of(with_secret(2, "port: 5432"))
    (both.user.home / "bin/helm").unlink()
    both.user.write("bin/helm", f"""#!/bin/sh
        [ "$2" != upgrade ] || exec {real} upgrade app {rejected} -n apps
        exec {real} "$@"\n""", mode=0o755)

    run = run_script(both, script, code=1)

    assert 'cannot patch "login"' in run.err and "cannot unmarshal number" in run.err
    assert_no_secret(run)
    assert "made-" in both.records()[-1]["info"]["description"]
    doctor = both.ask("doctor")
    assert "cannot unmarshal number" in doctor.finding("helm-failed")["evidence"]
    assert_no_secret(doctor)
    assert_no_secret(both.ask("status", *APP_2))


def kubeconfig_with(stage, **cluster):
    cluster["certificate-authority"] = str(stage.plane.authority.certificate)
    # Helm would send the address's password in place of a token.
    certificate, key = stage.plane.authority.issue("operator", "system:masters")
    user = {"client-certificate": str(certificate), "client-key": str(key)}
    return "--kubeconfig", stage.user.write("kubeconfig", stage.plane.config(cluster, user))


def test_a_password_in_the_servers_address(stage):
    stage.install(app(1))
    stage.repository.publish(app(2))
    server = stage.plane.server.replace("//", "//me:hunter2@")
    plan = stage.run("plan", *APP_2, *kubeconfig_with(stage, server=server), "-o", "script", "--verbose")
    assert "hunter2" not in plan.words

    kubeconfig_with(stage, server=server + "/other")
    stopped = run_script(stage, plan.out, code=1)
    assert "the context now points to" in stopped.err and "hunter2" not in stopped.words
    kubeconfig_with(stage, server=server)
    assert "hunter2" not in run_script(stage, plan.out).words


@pytest.mark.parametrize("address", [
    "http://me:hunter2@127.0.0.1:1", "htp://me:hunter2@127.0.0.1:1", "http://me:hunter2@127.0.0.1:port"])
def test_a_password_in_the_proxys_address(stage, address):
    run = stage.run("status", *APP_2, *kubeconfig_with(stage, **{"proxy-url": address}), "--verbose", code=1)
    assert "cannot reach the cluster" in run.words and "hunter2" not in run.words
