"""A small Kubernetes client, independent of the one under test."""

import http.client
import json
import ssl
from pathlib import Path
from typing import Any

Json = Any


class ApiError(Exception):
    def __init__(self, status: int, text: bytes) -> None:
        super().__init__(f"HTTP {status}: {text!r}")
        self.status = status


class Api:
    def __init__(self, port: int, authority: Path, token: str) -> None:
        self.port = port
        self.token = token
        self.context = ssl.create_default_context(cafile=authority)

    def open(self, method: str, path: str, body: Json = None) -> http.client.HTTPResponse:
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.context,
                                                 timeout=60)
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        connection.request(method, path, None if body is None else json.dumps(body), {
            "Authorization": f"Bearer {self.token}", "Content-Type": kind, "Connection": "close"})
        return connection.getresponse()

    def send(self, method: str, path: str, body: Json = None) -> Json:
        with self.open(method, path, body) as response:
            text = response.read()
        if response.status >= 300:
            raise ApiError(response.status, text)
        return json.loads(text)

    def get(self, path: str) -> Json:
        return self.send("GET", path)

    def find(self, path: str) -> Json:
        try:
            return self.get(path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def items(self, path: str) -> list[Json]:
        return list(self.get(path)["items"])

    def names(self, path: str) -> set[str]:
        return {item["metadata"]["name"] for item in self.items(path)}
