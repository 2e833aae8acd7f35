"""An HTTP server on loopback: a chart repository, which a test can make misbehave."""

import copy
import hashlib
import http.server
import ssl
import threading
import urllib.parse
from collections.abc import Callable
from pathlib import Path

import yaml

from .api import Json
from .charts import Chart


class Request(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def do_GET(self) -> None:
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.status = 0
        # One handler serves all the requests of a connection.
        self.logged = copy.copy(self)
        self.server.requests.append(self.logged)
        if not self.server.intercept(self):
            self.serve()

    do_CONNECT = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def serve(self) -> None:
        content = self.server.content(urllib.parse.unquote(urllib.parse.urlsplit(self.path).path))
        if content is None:
            self.answer(404)
            return
        tag = f'"{hashlib.sha256(content).hexdigest()}"'
        if self.headers.get("If-None-Match") == tag:
            self.answer(304)
        else:
            self.answer(200, content, {"ETag": tag})

    def answer(self, status: int, content: bytes = b"",
               headers: dict[str, str] | None = None) -> bool:
        self.logged.status = status
        self.send_response(status)
        for name, value in ({"Content-Length": str(len(content))} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
        return True

    def cut_off(self, content: bytes) -> bool:
        """Promises the whole of `content`, and hangs up after half."""
        self.close_connection = True
        return self.answer(200, content[:len(content) // 2], {"Content-Length": str(len(content))})

    def log_message(self, *_: object) -> None:
        pass


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, folder: Path | None = None, tls: ssl.SSLContext | None = None,
                 address: str = "127.0.0.1") -> None:
        super().__init__((address, 0), Request)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{address}:{self.server_port}"
        self.folder = folder
        self.files: dict[str, bytes] = {}
        self.entries: dict[tuple[str, str], Json] = {}
        self.requests: list[Request] = []
        # Returns true if it has answered the request itself.
        self.intercept: Callable[[Request], object] = lambda request: False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_bind(self) -> None:
        # HTTPServer's own would ask the name server about the address.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()
        self.server_port = self.server_address[1]

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.socket.close()

    def handle_error(self, *_: object) -> None:
        pass  # Clients hang up on purpose.

    def publish(self, *charts: Chart, **entry: Json) -> None:
        for chart in charts:
            self.files[f"/charts/{chart.file}"] = chart.archive
            self.entries[chart.name, chart.version] = {
                "name": chart.name, "version": chart.version, "digest": chart.digest,
                "urls": [f"charts/{chart.file}"]} | entry
        index: Json = {}
        for (name, _), each in self.entries.items():
            index.setdefault(name, []).append(each)
        self.files["/index.yaml"] = yaml.dump({"apiVersion": "v1", "entries": index}).encode()

    def content(self, path: str) -> bytes | None:
        if self.folder and (file := self.folder / path.lstrip("/")).is_file():
            return file.read_bytes()
        return self.files.get(path)

    def copy_to(self, folder: Path) -> Path:
        for path, content in self.files.items():
            (folder / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            (folder / path[1:]).write_bytes(content)
        return folder

    def paths(self) -> list[str]:
        return [request.path for request in self.requests]


def tls_context(certificate: Path, key: Path, client_authority: Path | None = None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    if client_authority:
        context.load_verify_locations(client_authority)
        context.verify_mode = ssl.CERT_REQUIRED
    return context
