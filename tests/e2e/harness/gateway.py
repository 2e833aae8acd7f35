"""Holds a run's Helm back as it starts, and talks to the gateway in its place."""

import contextlib
import json
import urllib.parse
from collections.abc import Iterator, Sequence

import yaml

from .api import Json
from .basics import wait_until
from .stage import Stage
from .user import User, finish


class Gateway:
    def __init__(self, user: User) -> None:
        config = yaml.safe_load((user.home / "kubeconfig").read_text())
        [cluster], [account] = config["clusters"], config["users"]
        self.user, self.url, self.token = user, cluster["cluster"]["server"].rstrip("/"), account["user"]["token"]
        self.helm = int((user.home / "process").read_text())
        address = urllib.parse.urlsplit(self.url)
        assert (address.scheme, address.hostname) == ("https", "127.0.0.1")

    def status_of(self, method: str, path: str, body: Json = None, token: str | None = None,
                  through: Sequence[str] = ()) -> int:
        """By curl, since the gateway speaks only HTTP/2."""
        token = self.token if token is None else token
        return int(self.user.call(
            *through, "curl", "--silent", "--show-error", "--http2", "--insecure", "--output", "/dev/null",
            "--write-out", "%{http_code}", "--request", method, *["--oauth2-bearer", token] * bool(token),
            *["--header", "Content-Type: application/json", "--data", json.dumps(body)] * bool(body),
            self.url + path).out)


@contextlib.contextmanager
def held_helm(stage: Stage, pattern: str, *arguments: object, code: int | None = 0) -> Iterator[Gateway]:
    """The first Helm whose arguments match the shell's pattern."""
    home = stage.user.home
    for name in ("started", "go"):
        (home / name).unlink(missing_ok=True)
    helm = stage.user.write("slow-helm", f"""#!/bin/sh
        case "$*" in {pattern})
            echo "$*" >"{home}/arguments"; env >"{home}/environment"; cat /proc/self/fd/3 >"{home}/kubeconfig"
            echo $$ >"{home}/process"; touch "{home}/started"; until [ -e "{home}/go" ]; do sleep 0.05; done
        esac
        exec helm "$@"
        """, mode=0o755)
    process = stage.user.start(*arguments, "--helm", helm)
    try:
        wait_until(lambda: (home / "started").exists() or process.poll() is not None, "Helm")
        assert (home / "started").exists(), finish(process, None).words
        yield Gateway(stage.user)
    finally:
        (home / "go").touch()
    finish(process, code)
