"""One walk's part of the cluster: sets it up, looks at it, edits it by hand, and clears it."""

import contextlib
import time

from differential.inventory import API_VERSIONS, CLUSTER_SCOPED, collection, path_of
from harness.api import Api, ApiError, Json
from harness.basics import wait_until
from harness.stage import CRDS, decode, leases_in

from .ingredients import MARKER, VERSIONS, Recipe
from .state import Record, State, objects_in, title

KINDS = API_VERSIONS | {"Gadget": "example.test/v1"}


def record_of(secret: Json) -> Record:
    payload, metadata = decode(secret), secret["metadata"]
    return Record(payload["version"], payload["info"]["status"], payload["chart"]["metadata"]["version"],
                  objects_in(payload.get("manifest", "")),
                  frozenset(f"{each['kind']} {each['name']}" for each in payload.get("hooks") or []),
                  metadata["labels"]["status"], metadata["uid"], metadata["resourceVersion"])


def define(api: Api, crd: Json) -> None:
    api.send("POST", CRDS, crd)
    wait_until(lambda: api.find(f"/apis/{crd['spec']['group']}/v1"), "a CRD to be served")


class Site:
    def __init__(self, api: Api, recipe: Recipe) -> None:
        self.api, self.recipe, self.namespace = api, recipe, "walk" + recipe.tag
        text = "".join(each for version in VERSIONS for each in recipe.templates(version))
        text += str(recipe.by_others("before_install"))
        # To save requests, only what the charts name.
        self.kinds = [kind for kind in KINDS if kind in ("Secret", "ConfigMap") or kind in text
                      or (kind == "PersistentVolumeClaim" and "StatefulSet" in text)]

    def prepare(self) -> None:
        self.api.send("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        for each in self.recipe.by_others("before_install"):
            define(self.api, each)

    def furnish(self) -> None:
        """What others add after the install. That may have failed, so their objects may have no place."""
        for each in self.recipe.by_others("after_install"):
            if each["kind"] == "Widget":
                group = each["apiVersion"].partition("/")[0]
                if self.api.find(f"{CRDS}/widgets.{group}"):
                    wait_until(lambda: self.api.find(f"/apis/{each['apiVersion']}"), "a CRD to be served")
            self.attempt("POST", path_of(each, self.namespace).rpartition("/")[0], each)
        for each in self.recipe.by_others("patches"):
            self.attempt("PATCH", path_of(each, self.namespace), each)

    def attempt(self, method: str, path: str, body: Json = None) -> None:
        try:
            self.api.send(method, path, body)
        except ApiError as error:
            if error.status not in (404, 409):
                raise

    def items(self, api_version: str, kind: str) -> list[Json]:
        items = (self.api.find(collection(api_version, kind, self.namespace)) or {"items": []})["items"]
        return [each | {"apiVersion": api_version, "kind": kind} for each in items
                if kind not in CLUSTER_SCOPED or self.recipe.tag in each["metadata"]["name"]]

    def look(self) -> State:
        """Once the controllers have made or deleted the claims. What is being deleted counts as gone."""
        deadline = time.monotonic() + 10
        while "StatefulSet" in self.kinds and not self.claims_are_settled() and time.monotonic() < deadline:
            time.sleep(0.03)
        found = [each for kind in self.kinds for each in self.items(KINDS[kind], kind)]
        found = [each for each in found if "deletionTimestamp" not in each["metadata"]]
        for spec in [each["spec"] for each in found if each["kind"] == "CustomResourceDefinition"]:
            found += self.items(f"{spec['group']}/v1", spec["names"]["kind"])
        records = [each for each in found if each["metadata"]["name"].startswith("sh.helm.release.v1.app.")]
        return State({title(each): each for each in found if each not in records},
                     sorted(map(record_of, records), key=lambda record: record.number))

    def claims_are_settled(self) -> bool:
        sets = self.items("apps/v1", "StatefulSet")
        for each in sets:
            counts = {each["status"].get(name, 0) for name in ("replicas", "readyReplicas", "updatedReplicas")}
            if each["status"].get("observedGeneration") != each["metadata"]["generation"] \
                    or counts != {each["spec"]["replicas"]}:
                return False
        return {owner["uid"] for claim in self.items("v1", "PersistentVolumeClaim")
                for owner in claim["metadata"].get("ownerReferences", [])} <= {each["metadata"]["uid"] for each in sets}

    def edit(self, what: str, state: State) -> None:
        name = {"image": "Deployment env", "value-from": "Deployment env", "colour": "Gadget gadget",
                "scale": "StatefulSet set"}.get(what)
        if not (obj := state.objects.get(name + self.recipe.tag if name else f"ConfigMap {MARKER}")):
            return
        path = path_of(obj, self.namespace) + "?fieldManager=by-hand"
        if what == "delete":
            self.attempt("DELETE", path)
        elif what in ("image", "value-from"):
            container = obj["spec"]["template"]["spec"]["containers"][0]
            source = {"name": "ALWAYS", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
            change = {"image": "example.test/by-hand"} if what == "image" else {"env": [
                source if each["name"] == "ALWAYS" else each for each in container["env"]]}
            self.attempt("PATCH", path, {"spec": {"template": {"spec": {"containers": [container | change]}}}})
        else:
            self.attempt("PATCH", path, {"note": {"metadata": {"annotations": {"by-hand": "yes"}}},
                                         "colour": {"spec": {"colour": "blue"}},
                                         "scale": {"spec": {"replicas": 2}}}[what])

    def clear_leases(self) -> None:
        """Instead of waiting for a dead holder's to lapse."""
        self.api.send("DELETE", leases_in(self.namespace))

    def clear(self) -> None:
        """The namespace stays, since deleting one takes a hundred requests."""
        self.clear_leases()
        # Owners first, or they would make their claims again.
        for kind in reversed(self.kinds):
            if kind in CLUSTER_SCOPED:
                for each in self.items(KINDS[kind], kind):
                    self.attempt("DELETE", path_of(each, self.namespace))
            else:
                self.attempt("DELETE", collection(KINDS[kind], kind, self.namespace) + "?propagationPolicy=Background")
        if "CustomResourceDefinition" in self.kinds:
            with contextlib.suppress(TimeoutError):
                wait_until(lambda: not self.items(KINDS["CustomResourceDefinition"], "CustomResourceDefinition"),
                           "the CRDs to go", 10)
