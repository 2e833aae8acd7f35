"""Releases of several teams, written straight into Helm's records."""

from .charts import config_map, pack
from .crowd import Crowd
from .stage import Stage

OTHER = "harvester-system"  # Another team's namespace.


def add_release(stage: Stage, namespace: str, name: str, *statuses: str) -> None:
    """It has a revision for each status, and no objects. The first call runs Helm once."""
    if not stage.records("model"):
        stage.install(pack("model", "1.0.0", [config_map("model")]))
    crowd = Crowd(stage.api, stage.records("model")[0] | {"manifest": ""})
    for number, status in enumerate(statuses, 1):
        stage.api.send("POST", f"/api/v1/namespaces/{namespace}/secrets", crowd.secret(namespace, name, number, status))


def statuses_of(stage: Stage, namespace: str, name: str) -> list[str]:
    records = stage.api.items(f"/api/v1/namespaces/{namespace}/secrets?labelSelector=owner=helm,name={name}")
    return [each["metadata"]["labels"]["status"] for each in records]
