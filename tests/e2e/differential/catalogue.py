"""Ordinary changes to a chart, each with the finding that should refuse it, if any."""

import base64
import copy
import json
import random
from dataclasses import dataclass, field

from harness import charts
from harness.api import Json
from harness.charts import thing

# Stands for a name that no other change and no other pair has.
NAME = "NAME"
RBAC = "rbac.authorization.k8s.io"
HELMS = ("helm3", "helm4")
DATA_LOSS = ("data-deletion", "crd-deletion", "data-left-unused", "secret-regenerated", "address-lost")


@dataclass(frozen=True)
class Change:
    old: list[Json]
    new: list[Json]
    refusal: str | None = None
    refused_on: tuple[str, ...] = HELMS
    # Objects that someone else creates, and merge patches that they make.
    before_install: list[Json] = field(default_factory=list)
    after_install: list[Json] = field(default_factory=list)
    patches: list[Json] = field(default_factory=list)
    # The API server can judge the object only after the upgrade has begun.
    needs_earlier_step: bool = False


def meta(obj: Json, **fields: Json) -> Json:
    return obj | {"metadata": obj["metadata"] | fields}


def kept(obj: Json) -> Json:
    return meta(obj, annotations=obj["metadata"].get("annotations", {}) | {"helm.sh/resource-policy": "keep"})


def labelled(obj: Json) -> Json:
    return meta(obj, labels={"tier": "new"})


def hook(obj: Json, policy: str = "", events: str = "pre-install,pre-upgrade") -> Json:
    return meta(obj, annotations={"helm.sh/hook": events} | ({"helm.sh/hook-delete-policy": policy} if policy else {}))


def only_if(condition: str, obj: Json) -> str:
    return "{{ if " + condition + " }}\n" + json.dumps(obj) + "\n{{ end }}\n"


def list_of(kind: str, *items: Json) -> Json:
    return {"apiVersion": "v1", "kind": kind, "items": list(items)}


def without_kind(obj: Json) -> Json:
    return {key: value for key, value in obj.items() if key not in ("apiVersion", "kind")}


def padding(size: int) -> str:
    """A template that renders nothing, and does not compress."""
    return "{{/* " + base64.b64encode(random.Random(size).randbytes(size)).decode() + " */}}"


def config_map(name: str = NAME, value: str = "old", **rest: Json) -> Json:
    return thing("v1", "ConfigMap", name, **{"data": {"key": value}} | rest)


def secret(value: str = "b2xk", **rest: Json) -> Json:
    return thing("v1", "Secret", NAME, data={"key": value}, **rest)


def pod(label: str = "app", restart: str = "Always", **container: Json) -> Json:
    return {"metadata": {"labels": {label: NAME}}, "spec": {
        "restartPolicy": restart, "containers": [{"name": "main", "image": "example.test/app:1"} | container]}}


def deployment(label: str = "app", **spec: Json) -> Json:
    return thing("apps/v1", "Deployment", NAME, spec={
        "replicas": 0, "selector": {"matchLabels": {label: NAME}}, "template": pod(label)} | spec)


def by_hand(mode: str) -> str:
    """With what people write and libraries do not: an octal number, empty fields, an alias."""
    return f"""
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {NAME}
  annotations:
spec:
  replicas: 0
  selector:
    matchLabels: &labels {{app: {NAME}}}
  template:
    metadata:
      labels: *labels
    spec:
      nodeSelector:
      enableServiceLinks: no
      containers:
        - name: main
          image: example.test/app:1
          env:
          resources: {{requests: {{cpu: .5}}}}
      volumes:
        - name: files
          configMap: {{name: files, defaultMode: {mode}}}
"""


def job(**container: Json) -> Json:
    return thing("batch/v1", "Job", NAME, spec={"template": pod(restart="Never", **container)})


def cron_job(**container: Json) -> Json:
    return thing("batch/v1", "CronJob", NAME, spec={
        "schedule": "0 0 * * *", "jobTemplate": {"spec": job(**container)["spec"]}})


def service(*ports: int, **spec: Json) -> Json:
    return thing("v1", "Service", NAME, spec={
        "ports": [{"name": f"port{port}", "port": port} for port in ports or [80]]} | spec)


def claim(name: str = NAME, size: str = "1Gi", **spec: Json) -> Json:
    return thing("v1", "PersistentVolumeClaim", name, spec={
        "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}} | spec)


def stateful_set(name: str = NAME, replicas: int = 1, size: str = "1Gi", **retention: str) -> Json:
    return thing("apps/v1", "StatefulSet", name, spec={
        "replicas": replicas, "serviceName": name, "selector": {"matchLabels": {name: NAME}}, "template": pod(name),
        "volumeClaimTemplates": [without_kind(claim("data", size))],
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"} | retention})


def mounting(workload: Json, volume: Json = None) -> Json:
    """Its pods mount this volume, or else their own claim. No other change has its image."""
    made = copy.deepcopy(workload)
    spec = made["spec"]["template"]["spec"]
    spec["containers"][0] |= {"image": f"example.test/{NAME}:1", "volumeMounts": [{"name": "data", "mountPath": "/db"}]}
    if volume is not None:
        spec["volumes"] = [{"name": "data"} | volume]
        made["spec"].pop("volumeClaimTemplates", None)
    return made


def on_claim(name: str = NAME, workload: str = NAME) -> Json:
    return mounting(stateful_set(workload), {"persistentVolumeClaim": {"claimName": name}})


def generated(**data: str) -> str:
    return f"apiVersion: v1\nkind: Secret\nmetadata: {{name: {NAME}}}\nstringData:\n" + "".join(
        f"  {key}: {{{{ {template} | quote }}}}\n" for key, template in data.items())


def binding(role: str = "view", user: str = "reader") -> Json:
    return thing(f"{RBAC}/v1", "RoleBinding", NAME, roleRef={"apiGroup": RBAC, "kind": "ClusterRole", "name": role},
                 subjects=[{"apiGroup": RBAC, "kind": "User", "name": user}])


def crd(*versions: str, scope: str = "Namespaced") -> Json:
    """The last version is the stored one."""
    made = charts.crd("Widget", f"{NAME}.example.test", scope)
    names = versions or ("v1",)
    made["spec"]["versions"] = [made["spec"]["versions"][0] | {"name": name, "storage": name == names[-1]}
                                for name in names]
    return made


def widget(version: str = "v1", **spec: Json) -> Json:
    return thing(f"{NAME}.example.test/{version}", "Widget", NAME, spec=spec)


NAMESPACE = thing("v1", "Namespace", NAME)
CLUSTER_ROLE = thing(f"{RBAC}/v1", "ClusterRole", NAME, rules=[])
VOLUME = thing("v1", "PersistentVolume", NAME, spec={
    "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/nonexistent"}})
BAD_CONFIG_MAP = config_map(data={"not a key": ""})
OTHER = f"other-{NAME}"
BY_REVISION = config_map("r{{ .Release.Revision }}-" + NAME)
OWNED_BY_OTHER = meta(config_map(), labels={"app.kubernetes.io/managed-by": "Helm"}, annotations={
    "meta.helm.sh/release-name": "other", "meta.helm.sh/release-namespace": "default"})

BALANCER = service(type="LoadBalancer")
GETS_ADDRESS = thing("v1", "Service", NAME, status={"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}]}})
KEPT_PASSWORD = f'dig "data" "password" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" .Release.Namespace "{NAME}")'
# All pairs share it.
DATA_CRD = charts.crd("Volume", "longhorn.io")


def same(*objects: Json, **rest: Json) -> Change:
    """The harm, if any, lies in upgrading at all."""
    return Change(list(objects), list(objects), **rest)


HARMLESS = {
    "config-map-added": Change([], [config_map()]),
    "config-map-edited": Change([config_map()], [config_map(value="new")]),
    "config-map-dropped": Change([config_map()], []),
    "config-map-renamed": Change([config_map()], [config_map(OTHER)]),
    "config-map-made-immutable": Change([config_map()], [config_map(value="new", immutable=True)]),
    "immutable-config-map-labelled": Change([config_map(immutable=True)], [labelled(config_map(immutable=True))]),
    "config-map-becomes-secret": Change([config_map()], [secret()]),
    "secret-edited": Change([secret()], [secret("bmV3")]),
    "named-by-revision": same(BY_REVISION),
    "only-on-install": same(only_if(".Release.IsInstall", config_map())),
    "namespace-spelled-out": Change([config_map()], [meta(config_map(), namespace="{{ .Release.Namespace }}")]),
    "kept-object-dropped": Change([kept(config_map())], []),
    "large-record": Change([], [padding(350_000)]),

    "image-changed": Change([deployment()], [deployment(template=pod(image="example.test/app:2"))]),
    "written-by-hand-added": Change([], [by_hand("0644")]),
    "written-by-hand-edited": Change([by_hand("0644")], [by_hand("0755")]),
    "deployment-dropped": Change([deployment(replicas=1)], []),
    "probe-to-exec": Change([deployment(template=pod(livenessProbe={"httpGet": {"port": 80}}))],
                            [deployment(template=pod(livenessProbe={"exec": {"command": ["true"]}}))]),
    "strategy-to-recreate": Change(
        [deployment(strategy={"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}})],
        [deployment(strategy={"type": "Recreate"})]),
    "job-labelled": Change([job()], [labelled(job())]),
    "job-renamed": Change([job()], [meta(job(image="example.test/app:2"), name=OTHER)]),
    "cron-job-image": Change([cron_job()], [cron_job(image="example.test/app:2")]),

    "service-port-added": Change([service(80)], [service(80, 443)]),
    "service-port-changed": Change([service(80)], [service(8080)]),
    "service-to-node-port": Change([service()], [service(type="NodePort")]),
    "service-from-node-port": Change([service(type="NodePort")], [service(type="ClusterIP")]),
    "service-dropped": Change([service()], []),

    "binding-subject": Change([binding()], [binding(user="writer")]),
    "cluster-role-dropped": Change([CLUSTER_ROLE], []),
    "object-in-new-namespace": Change([], [NAMESPACE, meta(config_map(), namespace=NAME)]),
    "dropped-in-other-namespace": Change([meta(config_map(), namespace=NAME)], [], before_install=[NAMESPACE]),

    "claim-added": Change([], [claim()]),
    "claim-labelled": Change([claim()], [labelled(claim())]),
    "kept-claim-dropped": Change([kept(claim())], []),
    "claim-kept-by-hand": Change([claim()], [], patches=[kept(thing("v1", "PersistentVolumeClaim", NAME))]),
    "volume-loses-namespace": Change([meta(VOLUME, namespace="default")], [VOLUME]),
    "retaining-set-renamed": Change([stateful_set()], [stateful_set(OTHER)]),
    "retaining-set-scaled-down": Change([stateful_set(replicas=2, whenDeleted="Delete")],
                                        [stateful_set(replicas=1, whenDeleted="Delete")]),
    "deleting-set-scaled-up": Change([stateful_set(replicas=1, whenScaled="Delete")],
                                     [stateful_set(replicas=2, whenScaled="Delete")]),
    "claimless-set-dropped": Change([stateful_set(replicas=0, whenDeleted="Delete")], []),

    "part-turned-off": Change([mounting(stateful_set())], []),
    "set-renamed-on-its-claim": Change([claim(), on_claim()], [claim(), on_claim(workload=OTHER)]),
    "password-looked-up": same(claim(), generated(password=KEPT_PASSWORD + " | b64dec")),
    "certificate-and-hash-made-anew": same(claim(), generated(
        crt='(genCA "ca" 1).Cert', htpasswd='htpasswd "me" "unchanged"')),
    "load-balancer-dropped": Change([BALANCER], [], patches=[GETS_ADDRESS]),

    "crd-added": Change([], [crd()]),
    "empty-crd-dropped": Change([crd()], []),
    "kept-crd-dropped": Change([kept(crd())], [], after_install=[widget()]),
    "crd-version-added": Change([crd("v1")], [crd("v1", "v2")], after_install=[widget()]),
    "unstored-version-dropped": Change([crd("v1beta1", "v1")], [crd("v1")]),
    "custom-object-edited": Change([widget(size=1)], [widget(size=2)], before_install=[crd()]),
    "custom-object-dropped": Change([widget()], [], before_install=[crd()]),

    "hook-added": Change([], [hook(config_map())]),
    "hook-dropped": Change([hook(config_map())], []),
    "hook-made-again": same(hook(config_map())),
    "hook-job-image": Change([hook(job(), "before-hook-creation", "post-install,post-upgrade")], [
        hook(job(image="example.test/app:2"), "before-hook-creation", "post-install,post-upgrade")]),
    # An attempt that is stopped among its hooks leaves this one in the way.
    "hook-deleted-on-success": same(hook(config_map(), "hook-succeeded")),
    "hook-gains-policies": Change([hook(config_map())], [hook(config_map(), "before-hook-creation,hook-succeeded")]),
    "hook-on-rollback": same(hook(config_map(), events="pre-install,pre-rollback")),
    "install-hook-claim": same(hook(claim(), events="pre-install")),
    "test-hook": same(hook(BAD_CONFIG_MAP, events="test")),
    "object-becomes-hook": Change([config_map()], [hook(config_map(), events="post-upgrade")]),

    "list-item-dropped": Change([list_of("List", config_map(), config_map(OTHER))], [list_of("List", config_map())]),
    "kindless-item-dropped": Change([list_of("ConfigMapList", *map(without_kind, [config_map(), config_map(OTHER)]))],
                                    [list_of("ConfigMapList", without_kind(config_map()))]),
    "claim-moves-into-list": Change([claim()], [list_of("PersistentVolumeClaimList", without_kind(claim()))]),
    "hook-annotation-in-list": same(list_of("List", hook(claim()))),
}

REFUSED = {
    "selector-changed": Change([deployment()], [deployment("name")], "field-immutable"),
    "job-image": Change([job()], [job(image="example.test/app:2")], "field-immutable"),
    "claim-template-grown": Change([stateful_set(replicas=0)], [stateful_set(replicas=0, size="2Gi")],
                                   "field-immutable"),
    "claim-class-changed": Change([claim(storageClassName="slow")], [claim(storageClassName="fast")],
                                  "field-immutable"),
    "service-made-headless": Change([service()], [service(clusterIP="None")], "field-immutable"),
    "immutable-config-map-edited": Change([config_map(immutable=True)], [config_map(value="new", immutable=True)],
                                          "field-immutable"),
    "immutable-secret-edited": Change([secret(immutable=True)], [secret("bmV3", immutable=True)], "field-immutable"),
    "secret-type": Change([secret()], [secret(type="example.test/token")], "field-immutable"),
    "binding-role": Change([binding("view")], [binding("edit")], "field-immutable"),
    "crd-scope": Change([crd()], [crd(scope="Cluster")], "field-immutable"),
    "stored-version-dropped": Change([crd("v1")], [crd("v2")], "crd-stored-version"),

    "chart-too-large": Change([], [padding(800_000)], "record-too-large"),
    "manifest-too-large": Change([], [config_map(name, "{{ randBytes 450000 }}") for name in (NAME, OTHER)],
                                 "record-too-large"),

    "invalid-key": Change([config_map()], [BAD_CONFIG_MAP], "write-rejected"),
    "invalid-port": Change([], [service(70000)], "write-rejected"),
    "invalid-hook": Change([], [hook(BAD_CONFIG_MAP)], "write-rejected"),
    "missing-namespace": Change([], [meta(config_map(), namespace=NAME)], "write-rejected"),
    "invalid-in-new-namespace": Change([], [NAMESPACE, meta(BAD_CONFIG_MAP, namespace=NAME)], "write-rejected",
                                       needs_earlier_step=True),
    # Helm 3 creates and patches, and Helm 4 applies on the server.
    "hook-left-in-the-way": Change([hook(config_map(), events="pre-install")], [hook(config_map(), "hook-failed")],
                                   "hook-left-over", ("helm3",)),
    "unknown-field": Change([deployment()], [deployment(replica=1)], "write-rejected", ("helm4",)),
    "default-strategy-to-recreate": Change([deployment()], [deployment(strategy={"type": "Recreate"})],
                                           "write-rejected", ("helm4",)),

    "unknown-kind": Change([], [widget()], "kind-unknown"),
    "crd-added-with-object": Change([], [crd(), widget()], "kind-unknown"),
    "foreign-object": Change([], [config_map()], "ownership-conflict", after_install=[config_map()]),
    "other-releases-object": Change([], [config_map()], "ownership-conflict", after_install=[OWNED_BY_OTHER]),
    "hook-becomes-object": Change([hook(config_map())], [config_map()], "ownership-conflict"),
    "value-required": Change([], ['{{ required "set a password" .Values.password }}'], "render-failed"),
}

DESTRUCTIVE = {
    "claim-dropped": Change([claim()], [], "data-deletion"),
    "claim-renamed": Change([claim()], [claim(OTHER)], "data-deletion"),
    "volume-dropped": Change([VOLUME], [], "data-deletion"),
    "namespace-dropped": Change([NAMESPACE], [], "data-deletion"),
    "hook-claim": same(hook(claim()), refusal="data-deletion"),
    "kept-hook-claim": same(kept(hook(claim())), refusal="data-deletion"),
    "hook-namespace": same(hook(NAMESPACE), refusal="data-deletion"),
    "deleting-set-renamed": Change([stateful_set(whenDeleted="Delete")], [stateful_set(OTHER, whenDeleted="Delete")],
                                   "data-deletion"),
    "deleting-set-scaled-down": Change([stateful_set(replicas=2, whenScaled="Delete")],
                                       [stateful_set(replicas=1, whenScaled="Delete")], "data-deletion"),
    "kindless-namespace-dropped": Change([list_of("NamespaceList", without_kind(NAMESPACE))], [], "data-deletion"),
    "annotated-item-dropped": Change([list_of("List", hook(claim()))], [], "data-deletion"),
    "mount-dropped": Change([claim(), on_claim()], [claim(), mounting(stateful_set(), {"emptyDir": {}})],
                            "data-left-unused"),
    "kept-claim-renamed": Change([kept(claim()), on_claim()], [claim(OTHER), on_claim(OTHER)], "data-left-unused"),
    "mounting-set-renamed": Change([mounting(stateful_set())], [mounting(stateful_set(OTHER))], "data-left-unused"),
    "password-made-anew": same(claim(), generated(password="randAlphaNum 16"), refusal="secret-regenerated"),
    "load-balancer-renamed": Change([BALANCER], [meta(BALANCER, name=OTHER)], "address-lost", patches=[GETS_ADDRESS]),
    "data-object-dropped": Change([thing("longhorn.io/v1", "Volume", NAME)], [], "data-deletion"),
    "crd-dropped": Change([crd()], [], "crd-deletion", after_install=[widget()]),
    "crd-in-first-revision": Change([crd()], [only_if("eq .Release.Revision 1", crd())], "crd-deletion",
                                    after_install=[widget()]),
}

CATALOGUE = HARMLESS | REFUSED | DESTRUCTIVE
