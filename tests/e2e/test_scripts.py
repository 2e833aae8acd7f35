"""The project's own scripts."""

import hashlib
import os
import platform
import re
import signal
import sys

import pytest

from harness.basics import PROGRAM, ROOT
from harness.charts import tar_gz
from harness.user import finish

ARCH = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]


def makers_release(path):
    """Any file that the three makers publish, laid out as they do."""
    def digest(of):
        return hashlib.sha256(makers_release(of)).hexdigest()

    folder, _, name = path.rpartition("/")
    if name == "SHA256SUMS":
        file = f"etcd-{folder.rpartition('/')[2]}-linux-{ARCH}.tar.gz"
        return f"{'0' * 64}  etcd-for-another-system.zip\n{digest(file)}  {file}\n".encode()
    if name.endswith("_checksums.txt"):
        file = name.replace("checksums.txt", f"linux_{ARCH}.tar.gz")
        return f"{digest(file)}  {file}\n".encode()
    if name.endswith(".sha256sum"):
        return f"{digest(name[:-10])}  {name[:-10]}\n".encode()
    if name.endswith(".sha256"):
        return digest(name[:-7]).encode()
    program = f"#!/bin/sh\necho {name}\n".encode()
    if name.startswith("helmfile_"):
        return tar_gz({"helmfile": program})
    if name.startswith("helm-"):
        return tar_gz({f"linux-{ARCH}/helm": program})
    return tar_gz({f"{name[:-7]}/etcd": program}) if name.startswith("etcd-") else program


@pytest.mark.parametrize("tampered", [None, "helm-v4", "etcd-v", "kubectl"])
def test_tools_from_their_makers_are_checked(user, repository, tampered):
    def serve(request):
        spoil = tampered and tampered in request.path and "sha256" not in request.path
        return request.answer(200, makers_release(request.path) + (b"!" if spoil else b""))

    repository.intercept = serve
    mirrors = {f"{maker}_RELEASES": repository.url for maker in ("HELM", "KUBERNETES", "ETCD", "HELMFILE")}
    run = user.call(ROOT / "scripts/install-tools", "--from-makers", "--with-helmfile", "tools",
                    env=mirrors, code=1 if tampered else 0)

    assert (user.home / "tools/installed").exists() == (not tampered)
    if tampered:
        assert re.search(f"{tampered}.* has SHA-256", run.err)
    else:
        for program, says in {"helm3": "helm-v3.", "helm4": "helm-v4.", "etcd": "etcd-v3.",
                              "kube-apiserver": "kube-apiserver", "kubectl": "kubectl",
                              "helmfile": "helmfile_"}.items():
            assert user.call(user.home / "tools/bin" / program).out.startswith(says)


@pytest.mark.parametrize("interrupted", [False, True])
def test_the_demo_cleans_up(user, interrupted):
    demo = user.spawn([sys.executable, "-m", "programs.demo"],
                      {"PYTHONPATH": ROOT / "tests/e2e", "HELM_RECONCILE_UNDER_TEST": PROGRAM})
    while "Installing three sample charts" not in demo.stdout.readline():
        assert demo.poll() is None
    children = open(f"/proc/{demo.pid}/task/{demo.pid}/children").read().split()
    if interrupted:
        demo.send_signal(signal.SIGINT)

    run = finish(demo, 130 if interrupted else 0)

    assert ("Every release is at its target." in run.out) == (not interrupted)
    assert ("[data-deletion]" in run.err and "stopped by a signal" in run.err) == (not interrupted)
    assert len(children) >= 3
    assert [pid for pid in children[:3] if os.path.exists(f"/proc/{pid}")] == []
    assert list((user.home / "tmp").iterdir()) == []
