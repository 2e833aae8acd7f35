"""A small Kubernetes client, independent of the one under test."""

import contextlib
import http.client
import json
import select
import ssl
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = Any


class ApiError(Exception):
    def __init__(self, status: int, text: bytes) -> None:
        super().__init__(f"HTTP {status}: {text!r}")
        self.status = status


def encode(body: Json) -> bytes | None:
    return None if body is None else json.dumps(body).encode()


class Api:
    def __init__(self, port: int, authority: Path, token: str) -> None:
        self.port = port
        self.token = token
        self.context = ssl.create_default_context(cafile=authority)
        # A TLS handshake costs more than most requests.
        self.idle: list[http.client.HTTPSConnection] = []

    def connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=self.context, timeout=60)

    def take_connection(self) -> http.client.HTTPSConnection:
        while True:
            try:
                connection = self.idle.pop()
            except IndexError:
                return self.connect()
            # An idle one has something to read only if the server has hung up, as at a restart.
            poll = select.poll()
            poll.register(connection.sock, select.POLLIN)
            if not poll.poll(0):
                return connection
            connection.close()

    @contextlib.contextmanager
    def exchange(self, method: str, path: str, body: bytes | None, headers: dict[str, str],
                 timeout: float | None = 60) -> Iterator[http.client.HTTPResponse]:
        """The connection is used again, by any thread, if the answer is read to its end."""
        connection = self.take_connection()
        try:
            connection.request(method, path, body, headers)
            connection.sock.settimeout(timeout)
            response = connection.getresponse()
            yield response
        except BaseException:
            connection.close()
            raise
        if response.isclosed() and connection.sock:
            self.idle.append(connection)
        else:
            connection.close()

    def close(self) -> None:
        while self.idle:
            self.take_connection().close()

    def headers(self, method: str) -> dict[str, str]:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        return {"Authorization": f"Bearer {self.token}", "Content-Type": kind}

    def open(self, method: str, path: str, body: Json = None) -> http.client.HTTPResponse:
        """On a connection of its own, as a watch needs."""
        connection = self.connect()
        connection.request(method, path, encode(body), self.headers(method) | {"Connection": "close"})
        return connection.getresponse()

    def send(self, method: str, path: str, body: Json = None) -> Json:
        with self.exchange(method, path, encode(body), self.headers(method)) as response:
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
