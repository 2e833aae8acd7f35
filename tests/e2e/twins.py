"""Runs each command line through plain Helm in one namespace and through us in another, and compares."""

import re
import shlex
import tarfile

from harness.basics import PROGRAM, tool
from harness.charts import annotated, app, config_map
from harness.registry import registry
from harness.stage import decode

PLAIN, OURS = "harvester-system", "apps"
VALUES = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: values}\ndata:\n" \
         "  all: {{ .Values | toJson | quote }}\n  revision: '{{ .Release.Revision }}'\n" \
         "  install: '{{ .Release.IsInstall }}'\n"
MARKS = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: marked}\ndata: {by: nobody}\n"
FAILING = "--set image.tag=held --timeout 1s"


def chart(number):
    hook = annotated(config_map("hook", ran="in {{ .Release.Revision }}"), hook="pre-install,pre-upgrade,pre-rollback")
    return app(number, VALUES, MARKS, hook)


def install_post_renderer(stage):
    script = stage.user.write("renderer/mark", '#!/bin/sh\nsed "s/nobody/${1:-the-renderer}/"\n', mode=0o755)
    if stage.helm_name == "helm3":
        return script
    stage.user.write("renderer/plugin.yaml", {
        "apiVersion": "v1", "type": "postrenderer/v1", "name": "mark", "version": "1.0.0", "runtime": "subprocess",
        "runtimeConfig": {"platformCommand": [{"command": "${HELM_PLUGIN_DIR}/mark"}]}})
    stage.user.call("helm", "plugin", "install", script.parent, "--verify=false")
    return "mark"


def what_is_left(stage, namespace):
    secrets = stage.api.items(f"/api/v1/namespaces/{namespace}/secrets?labelSelector=owner=helm")
    records = sorted(
        (record["version"], record["info"]["status"], record["chart"]["metadata"]["version"], record["manifest"],
         record.get("config"), record.get("apply_method"), record["info"]["description"].partition(" failed")[0],
         {name: value for name, value in secret["metadata"]["labels"].items()
          if not name.startswith("helm-reconcile/") and not name.endswith("At")})
        for secret in secrets for record in [decode(secret)])
    deployments = stage.api.items(f"/apis/apps/v1/namespaces/{namespace}/deployments")
    return records, stage.config_maps(namespace), [each["spec"] for each in deployments]


def shape_of(output):
    """Times and namespaces differ, and so do our labels. What a pull prints is not the upgrade's."""
    lines = [line for line in output.splitlines() if not line.startswith(("Pulled:", "Digest:"))]
    return [re.split("[:,]", line)[0] for line in lines if "helm-reconcile/" not in line]


def compare_with_helm(both, lines, verb=""):
    """The lines follow each other. `=` starts what another hand does in between, and `!` a line that fails."""
    user, is_3 = both.user, both.helm_name == "helm3"
    archives = [both.file_of(chart(number)) for number in (1, 2, 3)]
    both.repository.publish(chart(1), chart(2))
    user.call("helm", "repo", "add", "mine", both.repository.url)
    with tarfile.open(archives[0]) as archive:
        archive.extractall(user.home / "folder")
    user.write("one.yaml", "one: 1\nshared: {from: one, big: 12345678901}\n")
    user.write("two.yaml", "\ufefftwo: yes\r\nshared: {from: two}\r\n")
    both.kubelet.hold(":held")

    with registry(user, archives[1]) as address:
        user.env |= {"REPO": both.repository.url, "REGISTRY": address, "RENDERER": str(install_post_renderer(both)),
                     "FORCE": "--force" if is_3 else "--force-replace --server-side=false",
                     "ATOMIC": "--atomic" if is_3 else "--rollback-on-failure"}
        for line in lines:
            if line.startswith("="):
                for namespace in (PLAIN, OURS):
                    user.call(*shlex.split(line[1:]), "-n", namespace)
                continue
            first, _, rest = f"{verb} {line.lstrip('!')}".strip().partition(" ")
            plain, ours = (user.call("bash", "-c", f"{each} {first} -n {namespace} {rest}", code=None)
                           for each, namespace in ((tool(both.helm_name), PLAIN), (PROGRAM, OURS)))
            assert (plain.code != 0, ours.code != 0) == (line.startswith("!"),) * 2, f"{line}\n{plain.err}\n{ours.err}"
            assert what_is_left(both, OURS) == what_is_left(both, PLAIN), line
            if plain.code == 0:
                assert shape_of(ours.out) == shape_of(plain.out), line
            else:
                helms_words = plain.words.rpartition("Error: ")[2].removeprefix("INSTALLATION FAILED: ")
                assert helms_words.replace(PLAIN, OURS)[:40] in ours.words, f"{line}\n{plain.err}\n{ours.err}"
    assert list((user.home / "tmp").iterdir()) == []
