"""Fills a cluster with many releases and pods, far faster than Helm and a kubelet could."""

import base64
import gzip
import http.client
import json

from .api import Api, Json
from .charts import pod_template
from .kubelet import now

REVISIONS = 10
PODS_PER_RELEASE = 10
RELEASES_PER_NAMESPACE = 10


class Crowd:
    def __init__(self, api: Api, record: Json) -> None:
        """Each release is a copy of `record`, the payload of a real one."""
        self.api, self.record = api, record
        self.releases: list[tuple[str, str]] = []
        self.connection = http.client.HTTPSConnection("127.0.0.1", api.port, context=api.context)

    def grow_to(self, count: int) -> None:
        self.connection.close()  # The server has dropped an idle one.
        for number in range(len(self.releases), count):
            namespace, name = f"team{number // RELEASES_PER_NAMESPACE}", f"app{number}"
            if number % RELEASES_PER_NAMESPACE == 0:
                self.send("POST", "", {"metadata": {"name": namespace}})
            for revision in range(1, REVISIONS + 1):
                status = "deployed" if revision == REVISIONS else "superseded"
                self.send("POST", f"/{namespace}/secrets", self.secret(namespace, name, revision, status))
            for replica in range(PODS_PER_RELEASE):
                self.add_ready_pod(namespace, name, f"{name}-{replica}")
            self.releases.append((namespace, name))

    def targets(self) -> Json:
        chart = self.record["chart"]["metadata"]
        return {"releases": [{"name": name, "namespace": namespace, "chart": chart["name"],
                              "version": chart["version"]} for namespace, name in self.releases]}

    def secret(self, namespace: str, name: str, revision: int, status: str) -> Json:
        payload = self.record | {"name": name, "namespace": namespace, "version": revision,
                                 "info": self.record["info"] | {"status": status}}
        text = json.dumps(payload, separators=(",", ":"))  # As Helm writes it.
        packed = base64.b64encode(base64.b64encode(gzip.compress(text.encode(), 6)))
        labels = {"owner": "helm", "name": name, "status": status, "version": str(revision)}
        return {"type": "helm.sh/release.v1", "data": {"release": packed.decode()},
                "metadata": {"name": f"sh.helm.release.v1.{name}.v{revision}", "labels": labels}}

    def add_ready_pod(self, namespace: str, app: str, name: str) -> None:
        pod = pod_template(app, "example.test/app:1")
        pod["metadata"] = {"name": name, "labels": {"app": app, "unattended": "yes"}}
        self.send("POST", f"/{namespace}/pods", pod)
        conditions = [{"type": kind, "status": "True", "lastTransitionTime": now()}
                      for kind in ("Initialized", "Ready", "ContainersReady", "PodScheduled")]
        container = {"name": app, "image": "example.test/app:1", "ready": True,
                     "state": {"running": {"startedAt": now()}}}
        self.send("PATCH", f"/{namespace}/pods/{name}/status", {"status": {
            "phase": "Running", "conditions": conditions, "containerStatuses": [container]}})

    def send(self, method: str, path: str, body: Json) -> None:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        self.connection.request(method, "/api/v1/namespaces" + path, json.dumps(body), {
            "Authorization": f"Bearer {self.api.token}", "Content-Type": kind})
        response = self.connection.getresponse()
        text = response.read()
        assert response.status < 300, text
