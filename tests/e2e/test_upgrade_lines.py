"""Each command line gives the same objects, values, history and output through `upgrade` as through Helm."""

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

# One after the other, on one release. `=` starts what another hand does in between, and `!` a line that fails.
LINES = f"""
! app app-1.0.0.tgz
--install app app-1.0.0.tgz
app ./app-2.0.0.tgz
app ./folder/app
-i app folder/app -f one.yaml
-if one.yaml -f two.yaml app app-1.0.0.tgz
app -fone.yaml app-2.0.0.tgz
app app-2.0.0.tgz --values=two.yaml,one.yaml
app app-2.0.0.tgz
app app-2.0.0.tgz --reset-values
app app-1.0.0.tgz --set a.b=1,c=big --set-string d=007 --set-json 'e=[1,{{"f":null}}]' --set-literal 'g=x,y=z'
app app-2.0.0.tgz --reuse-values --set c=null
app app-1.0.0.tgz --reset-then-reuse-values --set h=-1
app app-1.0.0.tgz -f - < one.yaml
app app-1.0.0.tgz -f <(cat two.yaml) -f <(echo 'piped: true')
app app-1.0.0.tgz --set-file text=one.yaml,more=<(echo hello)
app app-1.0.0.tgz -f /dev/stdin --set-file k=two.yaml < one.yaml
app app --repo $REPO --version 1.0.0
app app --repo $REPO
app mine/app --version '^1'
app $REPO/charts/app-2.0.0.tgz
app oci://$REGISTRY/charts/app --version 2.0.0 --plain-http
! app mine/app --version 9.9.9
app app-1.0.0.tgz --wait --timeout 1m
app app-2.0.0.tgz --wait --wait-for-jobs --timeout=90s
app app-2.0.0.tgz --labels team=web,tier=1 -l more=yes
app app-2.0.0.tgz --description '-hotfix, --wait'
app app-1.0.0.tgz --history-max 3
app app-2.0.0.tgz --history-max=0 --no-hooks
app app-2.0.0.tgz $FORCE
app app-2.0.0.tgz --post-renderer $RENDERER
app app-2.0.0.tgz --post-renderer $RENDERER --post-renderer-args me
--wait=false --install=true -- app app-1.0.0.tgz
app app-1.0.0.tgz --disable-openapi-validation --skip-schema-validation --skip-crds --cleanup-on-fail
app app-1.0.0.tgz --hide-notes --render-subchart-notes --enable-dns --qps 50 --burst-limit=200
app app-2.0.0.tgz --kube-context test --kubeconfig $KUBECONFIG --dry-run=none
app app-2.0.0.tgz -o json
app app-2.0.0.tgz --output yaml
! app app-2.0.0.tgz --set no-value
! app app-2.0.0.tgz --no-such-flag
! app app-2.0.0.tgz -f missing.yaml
! app app-2.0.0.tgz --labels owner=me
= kubectl create configmap only3 --from-literal by=hand
! app app-3.0.0.tgz
app app-3.0.0.tgz --take-ownership
app app-1.0.0.tgz --atomic
! app app-1.0.0.tgz $ATOMIC {FAILING}
! app app-1.0.0.tgz --wait {FAILING}
app app-1.0.0.tgz --set image.tag=fixed
= helm uninstall app --keep-history
! app app-2.0.0.tgz
--install app app-2.0.0.tgz --create-namespace
= helm uninstall app
! --install app app-1.0.0.tgz $ATOMIC {FAILING}
--install app app-1.0.0.tgz --dependency-update --devel
""".strip().splitlines()
ONLY_HELM_4 = ["app app-2.0.0.tgz --server-side=false", "app app-1.0.0.tgz --server-side true --force-conflicts",
               "app app-2.0.0.tgz --wait=legacy", "app app-1.0.0.tgz --wait=hookOnly --color never"]


def chart(number):
    hook = annotated(config_map("hook", ran="in {{ .Release.Revision }}"), hook="pre-install,pre-upgrade")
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


def test_helms_command_lines_keep_their_meaning(both):
    user, is_3 = both.user, both.helm_name == "helm3"
    archives = [both.file_of(chart(number)) for number in (1, 2, 3)]
    both.repository.publish(chart(1), chart(2))
    user.call("helm", "repo", "add", "mine", both.repository.url)
    with tarfile.open(archives[0]) as archive:
        archive.extractall(user.home / "folder")
    user.write("one.yaml", "one: 1\nshared: {from: one, big: 12345678901}\n")
    user.write("two.yaml", "\ufefftwo: yes\r\nshared: {from: two}\r\n")
    both.kubelet.hold(":held")
    lines = LINES + ([] if is_3 else ONLY_HELM_4)
    assert len([line for line in lines if not line.startswith(("!", "="))]) >= 40

    with registry(user, archives[1]) as address:
        user.env |= {"REPO": both.repository.url, "REGISTRY": address, "RENDERER": str(install_post_renderer(both)),
                     "FORCE": "--force" if is_3 else "--force-replace --server-side=false",
                     "ATOMIC": "--atomic" if is_3 else "--rollback-on-failure"}
        for line in lines:
            if line.startswith("="):
                for namespace in (PLAIN, OURS):
                    user.call(*shlex.split(line[1:]), "-n", namespace)
                continue
            plain, ours = (user.call("bash", "-c", f"{program} upgrade -n {namespace} {line.lstrip('!')}", code=None)
                           for program, namespace in ((tool(both.helm_name), PLAIN), (PROGRAM, OURS)))
            assert (plain.code != 0, ours.code != 0) == (line.startswith("!"),) * 2, f"{line}\n{plain.err}\n{ours.err}"
            assert what_is_left(both, OURS) == what_is_left(both, PLAIN), line
            if plain.code == 0:
                assert shape_of(ours.out) == shape_of(plain.out), line
            else:
                helms_words = plain.words.rpartition("Error: ")[2].replace(PLAIN, OURS)
                assert helms_words[:40] in ours.words, line
    assert list((user.home / "tmp").iterdir()) == []


def test_a_new_namespace_is_as_helm_makes_it(both):
    made = {}
    for program, namespace in ((tool(both.helm_name), f"plain-{both.helm_name}"), (PROGRAM, f"new-{both.helm_name}")):
        both.user.call(program, "upgrade", "--install", "app", both.file_of(app(1, config_map("more"))),
                       "--create-namespace", "-n", namespace)
        labels = both.api.get(f"/api/v1/namespaces/{namespace}")["metadata"]["labels"]
        made[namespace] = what_is_left(both, namespace), {name: value == namespace for name, value in labels.items()}
        both.user.call("helm", "uninstall", "app", "-n", namespace)
    plain, ours = made.values()
    assert ours == plain
