"""Stands between a client and the real API server, and spoils the requests that a test chooses."""

import http.client
import json
import threading
import urllib.parse
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from email.utils import format_datetime, parsedate_to_datetime
from pathlib import Path

from .control_plane import ControlPlane
from .server import Request, Server, tls_context

ONE_HOP = {"connection", "content-length", "host", "transfer-encoding"}


@dataclass
class Call:
    method: str
    path: str  # Without the query.
    query: str
    body: bytes
    agent: str
    status: int = 0  # The API server's answer; 0 if it was not asked, or has not answered yet.

    @property
    def from_helm(self) -> bool:
        return self.agent.startswith("Helm/")

    @property
    def is_write(self) -> bool:
        return self.method != "GET" and "dryRun=" not in self.query


Choice = Callable[[Call], object]


def calls(method: str, path_end: str) -> Choice:
    """Leaves out dry runs."""
    return lambda call: call.method == method and call.path.endswith(path_end) and "dryRun=" not in call.query


@dataclass
class Rule:
    choose: Choice
    nth: int  # The first match that is spoilt, from 1.
    times: int
    status: int  # What the client is told; 0 for no reply at all.
    forward: bool
    matches: int = 0
    spoilt: int = 0

    def takes(self, call: Call) -> bool:
        if not self.choose(call):
            return False
        self.matches += 1
        if self.matches < self.nth or self.spoilt == self.times:
            return False
        self.spoilt += 1
        return True


class Proxy(Server):
    """Give `kubeconfig` to Helm or to the program. A rule's `spoilt` shows that it was used."""

    def __init__(self, plane: ControlPlane, folder: Path) -> None:
        pki = plane.authority.folder
        super().__init__(tls=tls_context(pki / "server.crt", pki / "server.key"))
        self.api = plane.api
        self.log: list[Call] = []
        self.rules: list[Rule] = []
        self.guard = threading.Lock()
        self.clock_ahead = timedelta()  # Clients are told so, and take every object to be that much older.
        self.field_manager = ""  # Takes the place of Helm's, as in a program that has Helm's library in it.
        self.intercept = self.relay
        self.kubeconfig = folder / "proxied-kubeconfig"
        self.kubeconfig.write_text(json.dumps(plane.config(
            {"server": self.url, "certificate-authority": str(plane.authority.certificate)})))
        self.kubeconfig.chmod(0o600)

    def fail(self, choose: Choice, nth: int = 1, times: int = 1, status: int = 500) -> Rule:
        """Answers with an error, and the API server never sees the request."""
        self.rules.append(Rule(choose, nth, times, status, forward=False))
        return self.rules[-1]

    def lose_reply(self, choose: Choice, nth: int = 1, times: int = 1, status: int = 0) -> Rule:
        """The API server carries the request out. The client is hung up on, or told `status`."""
        self.rules.append(Rule(choose, nth, times, status, forward=True))
        return self.rules[-1]

    def relay(self, request: Request) -> bool:
        if self.field_manager:
            request.path = request.path.replace("fieldManager=helm", f"fieldManager={self.field_manager}")
        url = urllib.parse.urlsplit(request.path)
        call = Call(request.command, url.path, url.query, request.body, request.headers.get("User-Agent", ""))
        with self.guard:
            self.log.append(call)
            rule = next((each for each in self.rules if each.takes(call)), None)
        if rule and not rule.forward:
            return spoil(request, rule.status)
        headers = {name: value for name, value in request.headers.items() if name.lower() not in ONE_HOP}
        with self.api.exchange(call.method, request.path, call.body or None, headers, timeout=None) as response:
            call.status = response.status
            date = parsedate_to_datetime(response.headers["Date"]) + self.clock_ahead
            response.headers.replace_header("Date", format_datetime(date, usegmt=True))
            return spoil(request, rule.status) if rule else pass_on(response, request)


def spoil(request: Request, status: int) -> bool:
    if not status:
        request.close_connection = True
        return True
    return request.answer(status, json.dumps({
        "apiVersion": "v1", "kind": "Status", "status": "Failure", "code": status,
        "message": "the proxy spoilt this request"}).encode(),
        {"Content-Type": "application/json"} | ({"Retry-After": "0"} if status == 429 else {}))


def pass_on(response: http.client.HTTPResponse, request: Request) -> bool:
    """Chunk by chunk, as a watch needs."""
    request.send_response_only(response.status)
    for name, value in response.getheaders():
        if name.lower() not in ONE_HOP:
            request.send_header(name, value)
    if response.status in (204, 304):  # These have no body.
        request.end_headers()
        return True
    request.send_header("Transfer-Encoding", "chunked")
    request.end_headers()
    while chunk := response.read1(1 << 16):
        request.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
    request.wfile.write(b"0\r\n\r\n")
    return True
