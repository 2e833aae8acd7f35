"""A real OCI registry on loopback."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from .basics import free_port, tool, wait_until
from .user import User


@contextlib.contextmanager
def registry(user: User, *archives: Path) -> Iterator[str]:
    address = f"127.0.0.1:{free_port()}"
    config = user.write("registry.yaml", {
        "version": "0.1", "log": {"level": "error", "accesslog": {"disabled": True}},
        "http": {"addr": address}, "storage": {"filesystem": {"rootdirectory": str(user.home / "blobs")}}})
    process = user.spawn([tool("docker-registry"), "serve", config])
    try:
        wait_until(lambda: user.call("curl", "-s", address, code=None).code == 0, "the registry")
        for archive in archives:
            user.call(tool("helm4"), "push", archive, f"oci://{address}/charts", "--plain-http")
        yield address
    finally:
        process.kill(), process.wait()
