"""What plain Helm does harmlessly, `upgrade` does too. Each case has plain Helm as its twin."""

import json

import pytest
import yaml

from differential import drop_in
from differential.previews import pairs_in
from harness.basics import PROGRAM, ROOT, tool, wait_until
from harness.charts import annotated, app, claim, config_map, crd, deployment, hook_job, pack, stateful_set, thing
from harness.printed import findings_in
from harness.stage import CRDS
from harness.tenant import RBAC
from harness.twins import OURS, PLAIN, for_each_twin, history_in, install_twins, twins

helm3 = pytest.mark.parametrize("both", ["helm3"], indirect=True)


def plugin(stage, name, kind, script, **config):
    """For Helm 4."""
    path = stage.user.write(f"{name}/run", f"#!/bin/sh\n{script}\n", mode=0o755)
    stage.user.write(f"{name}/plugin.yaml", {
        "apiVersion": "v1", "type": kind, "name": name, "version": "1.0.0", "runtime": "subprocess"} | config)
    stage.user.call("helm", "plugin", "install", path.parent, "--verify=false")


# The command line and the inputs.

@helm3
def test_klog_flags_an_odd_kubeconfig_and_a_post_renderer_that_reads_the_cluster(both):
    config = "current-context: gone\n" + yaml.dump(both.plane.config()) + "---\ncurrent-context: other\n"
    renderer = both.user.write("renderer", '#!/bin/sh\nset -e\nname=$(kubectl config current-context)\n'
                                           'sed "s/nobody/$name/"\n', mode=0o755)
    merging = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: first, <<: {name: merged}}\ndata: {by: nobody}\n"
    both.user.env["KUBECONFIG"] = str(both.user.write("odd", config))
    run = twins(both, app(1, merging), "-v", "6", "--vmodule", "none=1", "--post-renderer", renderer)
    assert both.config_maps()["merged"] == {"by": "test"}
    assert "round_trippers.go" in run.err and not findings_in(run.err)


# Rights.

def as_guest(stage, *rules):
    """The flags of an account with these rules in both namespaces."""
    for namespace in (PLAIN, OURS):
        stage.create(thing(RBAC, "Role", "deploy", rules=list(rules)), thing(
            RBAC, "RoleBinding", "deploy", subjects=[{"kind": "User", "name": "guest"}],
            roleRef={"kind": "Role", "name": "deploy"}), namespace=namespace)
    flags = ("--kubeconfig", stage.user.write("guest", stage.plane.config(user={"token": stage.plane.tokens["guest"]})))
    wait_until(lambda: stage.user.call("helm", "list", "-n", OURS, *flags, code=None).code == 0, "the role to bind")
    return flags


def rule(group, resources, verbs="*"):
    return {"apiGroups": [group], "resources": resources.split(), "verbs": verbs.split()}


def test_the_role_to_copy_is_enough(both):
    guest = as_guest(both, *yaml.safe_load((ROOT / "manifests/deploy/role.yaml").read_text())["rules"])
    for number in (1, 2):
        run = twins(both, app(number, hook_job("migrate", "pre-install,pre-upgrade", "job")), "--wait", *guest)
        assert not findings_in(run.err) and len(run.err.splitlines()) <= 6, run.err
    assert "guest ran" in json.dumps(both.api.items("/api/v1/namespaces/apps/events"))


def test_without_leases_it_warns_once_and_prints_a_rule_that_works(stage):
    guest = as_guest(stage, *(rule(group, "*") for group in ("", "apps", "batch")))
    run = twins(stage, app(1), *guest)
    assert run.err.count("Warning:") == 1 and "kubeconfig" not in run.err
    printed = yaml.safe_load(run.err[run.err.rindex("\n", 0, run.err.index("- apiGroups")):].partition("]\n\n")[0]
                             .partition("delete]")[0] + "delete]")
    role = f"/apis/{RBAC}/namespaces/apps/roles/deploy"
    stage.api.send("PATCH", role, {"rules": stage.api.get(role)["rules"] + printed})
    wait_until(lambda: stage.user.call(tool("kubectl"), "auth", "can-i", "delete", "leases", "-n", OURS, *guest,
                                       code=None).code == 0, "the rule")
    assert "Warning:" not in twins(stage, app(2), *guest).err


@helm3
def test_it_needs_no_right_that_helm_3_does_not_use(both):
    def chart(number, *more):
        return app(number, thing("v1", "ServiceAccount", "unchanged"), *more)

    install_twins(both, chart(1))
    never_made = thing("policy/v1", "PodDisruptionBudget", "never-made", spec={"minAvailable": "nonsense"})
    install_twins(both, chart(1, never_made), code=1)
    guest = as_guest(both, rule("", "secrets", "list create update"), rule("", "configmaps", "get create patch delete"),
                     rule("", "serviceaccounts", "get"), rule("apps", "deployments", "get patch"),
                     rule("apps", "replicasets", "list"), rule("coordination.k8s.io", "leases"))
    assert not findings_in(twins(both, chart(2), "--wait", *guest).err)

    # A right that Helm does need is missed before anything changes.
    run = twins(both, chart(3, thing("v1", "ServiceAccount", "new")), *guest, codes=(1, 3))
    assert findings_in(run.err) == {"permission-denied"} and 'cannot create resource "serviceaccounts"' in run.words
    assert both.history().endswith("3:deployed")


# Hooks and earlier writes that prepare the way.

def hook_that_may(group, resource, events="pre-upgrade"):
    job = hook_job("prepare", events, "example.test/job:1")
    job["spec"]["template"]["spec"]["serviceAccountName"] = "preparer"
    return [job, *(annotated(each, hook=events, hook_weight="-1") for each in (
        thing("v1", "ServiceAccount", "preparer"),
        thing(RBAC, "Role", "preparer", rules=[rule(group, resource, "get create patch delete")]),
        thing(RBAC, "RoleBinding", "preparer", subjects=[{"kind": "ServiceAccount", "name": "preparer"}],
              roleRef={"kind": "Role", "name": "preparer"})))]


def sized(size):
    made = stateful_set("db")
    made["spec"]["volumeClaimTemplates"][0]["spec"]["resources"]["requests"]["storage"] = size
    return made


def test_a_hook_that_may_replace_a_stateful_set(both, monkeypatch):
    install_twins(both, app(1, sized("1Gi")))

    run = twins(both, app(2, sized("2Gi"), *hook_that_may("", "configmaps")), codes=(1, 3))
    assert findings_in(run.err) == {"field-immutable"} and both.history() == "1:deployed"

    # This one may, and does not. Plain Helm then applies all the rest.
    prepared = app(2, sized("2Gi"), *hook_that_may("apps", "statefulsets"))
    run = twins(both, prepared, codes=(1, 5))
    assert "still refuses" in run.words and both.history() == "1:deployed 2:failed", run.err
    assert both.image().endswith("v1.0.0") and set(both.config_maps()) == {"common", "only1"}

    def replace(pod):
        path = f"/apis/apps/v1/namespaces/{pod['metadata']['namespace']}/statefulsets/db"
        both.api.send("DELETE", f"{path}?propagationPolicy=Orphan")
        wait_until(lambda: not both.api.find(path), "the StatefulSet to go")

    monkeypatch.setattr(both.kubelet, "do_job", replace)
    both.user.call("helm", "upgrade", "app", both.file_of(prepared), "-n", PLAIN)
    both.run("upgrade", "app", both.file_of(prepared), "-n", OURS)
    assert '"2Gi"' in json.dumps(both.api.get("/apis/apps/v1/namespaces/apps/statefulsets/db")["spec"])


def test_a_hook_that_upgrades_a_crd(stage, monkeypatch):
    def with_fields(kind, *fields):
        made = crd(kind)
        made["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = {"type": "object", "properties": {"spec": {
            "type": "object", "properties": {name: {"type": "string"} for name in fields}}}}
        return made

    def thing_with(*fields):
        return f"apiVersion: example.test/v1\nkind: {for_each_twin('Gadget', 'Widget')}\nmetadata: {{name: it}}\n" \
               f"spec: {json.dumps(dict.fromkeys(fields, 'set'))}"

    kinds = {PLAIN: "Gadget", OURS: "Widget"}
    for kind in kinds.values():
        stage.define(with_fields(kind, "old"))
    install_twins(stage, app(1, thing_with("old")))
    monkeypatch.setattr(stage.kubelet, "do_job", lambda pod: stage.api.send(
        "PATCH", f"{CRDS}/{(kind := kinds[pod['metadata']['namespace']]).lower()}s.example.test",
        with_fields(kind, "old", "new")))
    twins(stage, app(2, thing_with("old", "new"), *hook_that_may("apiextensions.k8s.io", "customresourcedefinitions")),
          "--disable-openapi-validation")
    assert stage.api.get("/apis/example.test/v1/namespaces/apps/widgets/it")["spec"]["new"] == "set"


@helm3
def test_a_hook_whose_kind_is_registered_at_run_time(both, monkeypatch):
    late = f"apiVersion: example.test/v1\nkind: {for_each_twin('Gadget', 'Widget')}\n" \
           "metadata: {name: late, annotations: {helm.sh/hook: post-install}}\n"
    assert findings_in(twins(both, app(1, late), codes=(1, 3)).err) == {"kind-unknown"}
    both.user.call("helm", "uninstall", "app", "-n", PLAIN)
    monkeypatch.setattr(both.kubelet, "do_job", lambda pod: both.define(
        crd({PLAIN: "Gadget", OURS: "Widget"}[pod["metadata"]["namespace"]])))
    twins(both, app(1, late, *hook_that_may("apiextensions.k8s.io", "customresourcedefinitions", "pre-install")))
    assert both.api.find("/apis/example.test/v1/namespaces/apps/widgets/late")


def service(name, node_port=None, ip=None):
    spec = f"type: NodePort, ports: [{{port: 80, nodePort: {for_each_twin(node_port, node_port + 1)} }}]" \
        if node_port else "ports: [{port: 80}]" + f", clusterIP: {for_each_twin(f'{ip}1', f'{ip}2')} " * bool(ip)
    return f"apiVersion: v1\nkind: Service\nmetadata: {{name: {name}}}\nspec: {{ {spec} }}\n"


def test_addresses_that_move(both):
    ip = "127.96.0.2"
    install_twins(both, app(1, service("a", 30010), service("b", 30020), service("fixed", ip=ip)))
    assert not findings_in(twins(both, app(2, service("a", 30030), service("b", 30010), service("fixed", ip=ip))).err)
    # Helm writes a before b, and makes a new Service before it deletes an old one.
    for services, holder in [((service("a", 30010), service("b", 30040), service("fixed", ip=ip)), "Service b"),
                             ((service("a", 30030), service("b", 30010), service("renamed", ip=ip)), "Service fixed")]:
        run = twins(both, app(3, *services), codes=(1, 3))
        assert findings_in(run.err) == {"address-taken"} and f"{holder} has" in run.words
    assert both.history() == "1:superseded 2:deployed"


def test_a_limit_that_is_raised_and_used_and_a_claim_that_shrinks(stage):
    def chart(number, limit, *sizes):
        claims = [claim(f"data{place}") for place in range(len(sizes))]
        for each, size in zip(claims, sizes):
            each["spec"]["resources"]["requests"]["storage"] = size
        return app(number, thing("v1", "LimitRange", "limits", spec={"limits": [
            {"type": "PersistentVolumeClaim", "max": {"storage": limit}}]}), *claims)

    try:
        install_twins(stage, chart(1, "2Gi", "2Gi"))
        assert "write-rejected" in twins(stage, chart(2, "2Gi", "2Gi", "5Gi"), codes=(1, 3)).err
        stage.user.call("helm", "upgrade", "app", stage.file_of(raised := chart(2, "5Gi", "2Gi", "5Gi")), "-n", PLAIN)
        stage.run("upgrade", "app", stage.file_of(raised), "-n", OURS)
        stage.api.send("PATCH", "/api/v1/namespaces/apps/persistentvolumeclaims/data0/status",
                       {"status": {"phase": "Bound", "capacity": {"storage": "2Gi"}}})
        assert findings_in(twins(stage, chart(3, "5Gi", "1Gi", "5Gi"), codes=(1, 3)).err) == {"claim-resize"}
    finally:
        for namespace in (PLAIN, OURS):
            stage.api.send("DELETE", f"/api/v1/namespaces/{namespace}/limitranges")


# Helm's verdict.

def test_a_sealed_stateful_set_that_helm_does_not_wait_for(both):
    sealed = stateful_set("vault")
    sealed["spec"] |= {"updateStrategy": {"type": "OnDelete"}, "volumeClaimTemplates": []}
    both.kubelet.hold(":sealed")
    run = twins(both, pack("app", "1.0.0", [sealed]), "--wait", "--timeout", "5m", "--set", "image.tag=sealed",
                only_ours=("--fail-fast",))
    assert "Error" not in run.err


@helm3
def test_helm_3_accepts_one_bad_pod_of_four_and_one_bad_node(both, monkeypatch):
    start, spoilt = both.kubelet.start, set()

    def spoil_first(pod):
        owner = pod["metadata"]["ownerReferences"][0]["uid"]
        both.kubelet.unpullable = set() if owner in spoilt else {""}
        spoilt.add(owner)
        start(pod)

    monkeypatch.setattr(both.kubelet, "start", spoil_first)
    for name in ("good", "bad"):
        both.api.send("POST", "/api/v1/nodes", {"metadata": {"name": name}})
    agent = deployment("agent") | {"kind": "DaemonSet"}
    agent["spec"]["template"]["spec"]["tolerations"] = [{"operator": "Exists"}]
    run = twins(both, pack("app", "1.0.0", [deployment("app", replicas=4), agent]), "--wait", "--timeout", "5m")
    assert "Warning: apps/agent-" in run.words and ", apps/app-" in run.words and "Error" not in run.err


@helm3
@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet"])
def test_no_working_pod_is_a_failure_and_atomic_goes_back(both, kind):
    both.api.send("POST", "/api/v1/nodes", {"metadata": {"name": "only"}})
    lax = deployment("app") | {"kind": kind}
    lax["spec"]["template"]["spec"]["tolerations"] = [{"operator": "Exists"}]
    if kind == "Deployment":
        lax["spec"]["strategy"] = {"rollingUpdate": {"maxUnavailable": 1}}
    chart = pack("app", "1.0.0", [lax, deployment("idle", replicas=0)])
    twins(both, chart, "--atomic")
    both.kubelet.hold(":bad")
    run = twins(both, chart, "--atomic", "--timeout", "8s", "--set", "image.tag=bad", codes=(0, 5))
    assert both.history() == "1:superseded 2:failed 3:deployed" and "cannot be pulled" in run.words


def test_a_container_that_crashes_after_helms_wait_is_rolled_back(stage):
    install_twins(stage, app(1))
    stage.kubelet.run(":v2.0.0", seconds=1)
    run = twins(stage, app(2), "--rollback-on-failure", "--timeout", "8s", only_ours=("--settle", "3s"), codes=(0, 5))
    assert stage.deployed()[0] == "1.0.0" and stage.image().endswith("v1.0.0") and "crash-loop" in run.err


def test_what_others_change_after_a_good_deployment_is_no_failure(stage, monkeypatch):
    def chart(number, note):
        noted = config_map("noted")
        noted["metadata"]["annotations"] = {"note": note}
        return app(number, noted, thing("v1", "Secret", "one-time"), hook_job("use", "post-upgrade", "job"))

    def interfere(pod):
        inside = f"/api/v1/namespaces/{pod['metadata']['namespace']}"
        stage.api.send("DELETE", f"{inside}/secrets/one-time")
        stage.api.send("PATCH", f"{inside}/configmaps/noted", {"metadata": {"annotations": {"note": "old"}}})

    plugin(stage, "token", "getter/v1", 'echo "token: t$$"', config={"protocols": ["token"]}, runtimeConfig={
        "protocolCommands": [{"protocols": ["token"], "platformCommand": [{"command": "run"}]}]})
    install_twins(stage, chart(1, "old"))
    monkeypatch.setattr(stage.kubelet, "do_job", interfere)
    run = twins(stage, chart(2, "new"), "-f", "token://fresh")
    assert findings_in(run.err) == {"object-differs"} and "Blocker" not in run.err


def test_a_chart_with_its_own_namespace(stage):
    chart = stage.file_of(app(1, thing("v1", "Namespace", "{{ .Release.Namespace }}")))
    for program, namespace in ((tool("helm4"), "own-plain"), (PROGRAM, "own-ours")):
        stage.user.call(program, "upgrade", "--install", "app", chart, "--create-namespace", "-n", namespace)
        stage.user.call("helm", "upgrade", "app", chart, "-n", namespace)
        assert history_in(stage, namespace) == "1:superseded 2:deployed"
        stage.api.send("DELETE", f"/api/v1/namespaces/{namespace}")


@pytest.mark.parametrize("chart, helm, waits", [
    ("vault", "helm3", True), ("nginx", "helm4", True), ("ingress-nginx", "helm4", False)])
def test_popular_charts(real_data, chart, helm, waits):
    [pair] = [each for each in pairs_in(real_data / "popular-charts") if each.name == chart]
    results = drop_in.compare(pair, helm, [waits])
    assert [each.verdict for each in results] == [drop_in.SAME] * 8, "\n".join(map(str, results))
