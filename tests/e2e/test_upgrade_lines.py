"""Each command line gives the same objects, values, history and output through `upgrade` as through Helm."""

from harness.basics import PROGRAM, tool
from harness.charts import app, config_map
from twins import FAILING, compare_with_helm, what_is_left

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


def test_helms_command_lines_keep_their_meaning(both):
    lines = LINES + ([] if both.helm_name == "helm3" else ONLY_HELM_4)
    assert len([line for line in lines if not line.startswith(("!", "="))]) >= 40
    compare_with_helm(both, lines, "upgrade")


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
