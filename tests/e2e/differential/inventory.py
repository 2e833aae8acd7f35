"""The objects that one pair has in the cluster."""

from harness.api import Api, ApiError, Json
from harness.basics import wait_until

from .pairs import Pair

# By UID.
Inventory = dict[str, Json]

API_VERSIONS = {kind: version for version, kinds in {
    "v1": "Namespace PersistentVolume PersistentVolumeClaim ConfigMap Secret Service",
    "apps/v1": "Deployment StatefulSet", "batch/v1": "Job CronJob", "longhorn.io/v1": "Volume",
    "rbac.authorization.k8s.io/v1": "ClusterRole RoleBinding",
    "apiextensions.k8s.io/v1": "CustomResourceDefinition"}.items() for kind in kinds.split()}
CLUSTER_SCOPED = {"Namespace", "PersistentVolume", "ClusterRole", "CustomResourceDefinition"}


def collection(api_version: str, kind: str, namespace: str | None) -> str:
    root = "/api" if api_version == "v1" else "/apis"
    scope = f"/namespaces/{namespace}" if namespace and kind not in CLUSTER_SCOPED else ""
    return f"{root}/{api_version}{scope}/{kind.lower()}s"


def path_of(obj: Json, namespace: str) -> str:
    metadata = obj["metadata"]
    return f"{collection(obj['apiVersion'], obj['kind'], metadata.get('namespace', namespace))}/{metadata['name']}"


def title(obj: Json, namespace: str) -> str:
    """As in a plan, which names only other namespaces than the release's."""
    own = obj["metadata"].get("namespace", namespace)
    return f"{obj['kind']} {'' if own == namespace else own + '/'}{obj['metadata']['name']}"


class Observer:
    def __init__(self, api: Api, pair: Pair) -> None:
        self.api, self.pair = api, pair
        text = "".join(pair.texts("old") + pair.texts("new") + pair.texts("before_install"))
        # To save requests: Helm's records, the stray, claims, and whatever the charts name.
        self.kinds = [kind for kind in API_VERSIONS
                      if kind in ("Secret", "ConfigMap", "PersistentVolumeClaim") or f"kind: {kind}" in text
                      or f'"{kind}"' in text]

    def look(self) -> Inventory:
        """What is being deleted counts as gone."""
        found: list[Json] = []
        namespaces = [self.pair.namespace]
        for kind in self.kinds:
            if kind in CLUSTER_SCOPED:
                found += [each for each in self.items(API_VERSIONS[kind], kind, None)
                          if self.pair.tag in each["metadata"]["name"]]
            else:
                found += [each for namespace in namespaces for each in self.items(API_VERSIONS[kind], kind, namespace)]
            if kind == "Namespace":
                namespaces = [each["metadata"]["name"] for each in found]
        for spec in [each["spec"] for each in found if each["kind"] == "CustomResourceDefinition"]:
            found += self.items(f"{spec['group']}/{spec['versions'][0]['name']}", spec["names"]["kind"], None)
        return {each["metadata"]["uid"]: each for each in found}

    def items(self, api_version: str, kind: str, namespace: str | None) -> list[Json]:
        # A new CRD's objects cannot be listed for a moment, and then there are none.
        items = (self.api.find(collection(api_version, kind, namespace)) or {"items": []})["items"]
        return [each | {"apiVersion": api_version, "kind": kind} for each in items
                if "deletionTimestamp" not in each["metadata"]]

    def settled(self) -> Inventory:
        """The same, once the controllers have made or deleted the claims of StatefulSets."""
        if "StatefulSet" in self.kinds:
            wait_until(self.claims_are_settled, f"the claims of {self.pair}")
        return self.look()

    def claims_are_settled(self) -> bool:
        sets = self.items("apps/v1", "StatefulSet", self.pair.namespace)
        if not all(each["status"].get("observedGeneration") == each["metadata"]["generation"]
                   and each["status"]["replicas"] == each["status"].get("readyReplicas", 0) == each["spec"]["replicas"]
                   for each in sets):
            return False
        owners = {owner["uid"] for claim in self.items("v1", "PersistentVolumeClaim", self.pair.namespace)
                  for owner in claim["metadata"].get("ownerReferences", [])}
        return owners <= {each["metadata"]["uid"] for each in sets}

    def delete(self, obj: Json) -> None:
        try:
            self.api.send("DELETE", path_of(obj, self.pair.namespace), {"propagationPolicy": "Background"})
        except ApiError as error:
            if error.status != 404:
                raise

    def clear(self, inventory: Inventory) -> None:
        """Keeps the cluster small. Namespaces stay, since deleting one takes a hundred requests."""
        for each in reversed(inventory.values()):
            if each["kind"] != "Namespace":
                self.delete(each)
