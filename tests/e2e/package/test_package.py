"""What scripts/package wrote. Only scripts/test-package runs these, as root."""

import os
import shutil
import socket
import struct
import tarfile
import threading
import timeit
from pathlib import Path

import pytest

from harness.charts import app
from harness.server import Server, tls_context
from ways import APP_2, NOW

ARCHIVE = Path(os.environ["HELM_RECONCILE_PACKAGE"])
FULL = ARCHIVE.with_name(ARCHIVE.name.replace(".tar.gz", "-full.tar.gz"))
EMULATOR = os.environ.get("HELM_RECONCILE_EMULATOR", "")
NAME_SERVER = "127.0.53.1"


@pytest.fixture
def empty_root(user):
    """A function that runs the program in a chroot which holds nothing else."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(user.home)
    (root := user.home / "root").mkdir()
    shutil.copy(user.home / ARCHIVE.name.removesuffix(".tar.gz") / "helm-reconcile", root)
    emulator = [Path(shutil.copy(shutil.which(EMULATOR), root)).name] if EMULATOR else []

    def run(*arguments, **options):
        return user.call(shutil.which("chroot"), root, *(f"/{name}" for name in emulator),
                         "/helm-reconcile", *arguments, env={"HOME": "/", "KUBECONFIG": ""}, **options)
    return run


@pytest.fixture
def name_server():
    """Answers every A question with 127.0.0.1."""
    def serve():
        while (request := listener.recvfrom(512))[0]:
            query, client = request
            question = query[12:query.index(b"\0", 12) + 5]
            is_a = question[-4:-2] == b"\0\1"
            answer = b"\xc0\x0c" + struct.pack(">HHIH4B", 1, 1, 60, 4, 127, 0, 0, 1)
            header = query[:2] + struct.pack(">5H", 0x8180, 1, is_a, 0, 0)
            listener.sendto(header + question + (answer if is_a else b""), client)

    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind((NAME_SERVER, 53))
        (thread := threading.Thread(target=serve)).start()
        yield
        listener.sendto(b"", (NAME_SERVER, 53))
        thread.join()


def test_the_archive(user):
    user.call("sh", "-c", 'cd "$1" && sha256sum -c "$2.sha256"', "sh", ARCHIVE.parent, ARCHIVE.name)
    assert ARCHIVE.stat().st_size < 15 << 20
    with tarfile.open(ARCHIVE) as archive:
        top, _, paths = zip(*(name.partition("/") for name in archive.getnames()))
        assert archive.getmember(f"{top[0]}/shim/helm").linkname == "../helm-reconcile"
    assert set(top) == {ARCHIVE.name.removesuffix(".tar.gz")}
    assert set(paths) >= {
        "helm-reconcile", "plugin.yaml", "man/helm-reconcile.1", "completions/_helm-reconcile",
        "manifests/targets/harvester-v1.5.0.yaml", "licenses/VERSIONS", "licenses/curl",
        "licenses/libc6", "licenses/libssl3", "licenses/libgit2-dev", "licenses/libarchive13"}


@pytest.mark.parametrize("bundle, resolver", [
    ("etc/ssl/ca-bundle.pem", "dns"), ("etc/ssl/certs/ca-certificates.crt", "hosts")],
    ids=["suse", "debian"])
def test_names_and_tls_in_an_empty_root(user, empty_root, authority, name_server, bundle, resolver):
    user.write("root/etc/nsswitch.conf", "hosts: mdns_minimal [NOTFOUND=return] myhostname\n")
    user.write("root/etc/resolv.conf", f"nameserver {NAME_SERVER if resolver == 'dns' else '127.0.0.9'}\n")
    user.write("root/etc/hosts", "127.0.0.1 charts.test\n" if resolver == "hosts" else "")
    with Server(tls=tls_context(*authority.issue("named", hosts="DNS:charts.test"))) as server:
        server.publish(app(2))
        fetch = ("fetch", *APP_2, "--repo", f"https://charts.test:{server.server_port}")
        assert "certificate" in empty_root(*fetch, code=1).words
        user.write(f"root/{bundle}", authority.certificate.read_text())
        assert app(2).digest in empty_root(*fetch).out


def test_on_a_node_it_finds_rke2s_kubeconfig(stage, empty_root):
    stage.install(app(1))
    stage.user.write("root/etc/rancher/rke2/ca.crt", stage.plane.authority.certificate.read_text())
    stage.user.write("root/etc/rancher/rke2/rke2.yaml",
                     stage.plane.config({"certificate-authority": "ca.crt"}))
    assert empty_root("status", *APP_2, "-o", "json").states() == {"app": "behind"}


@pytest.fixture
def full(user):
    """The full package's folder."""
    user.call("sh", "-c", 'cd "$1" && sha256sum -c "$2.sha256"', "sh", FULL.parent, FULL.name)
    user.call("tar", "-xzf", FULL)
    return user.home / FULL.name.removesuffix(".tar.gz")


def test_the_full_package_has_the_jobs_image(user, full):
    image = user.call("skopeo", "inspect", f"oci-archive:{full}/job-image.tar").json
    assert FULL.name.endswith(f"-{image['Architecture']}-full.tar.gz")
    assert "\nhelm\tv3." in (full / "licenses/VERSIONS").read_text()


@pytest.mark.skipif(bool(EMULATOR), reason="an emulated program cannot start the packaged Helm")
def test_the_full_package_needs_nothing_on_the_path(stage, full):
    def run(*arguments):
        stage.user.call(full / "helm-reconcile", *arguments, "--yes", env={"PATH": ""})

    stage.install(app(1))
    stage.repository.publish(app(2))
    run("apply", *APP_2)
    assert stage.deployed()[0] == "2.0.0"

    stage.abandon(app(3))
    run("repair", "app", *NOW)
    assert stage.deployed() == ("2.0.0", {})


@pytest.mark.skipif(bool(EMULATOR), reason="an emulator's time is not the program's")
def test_the_shim_passes_a_line_on_in_under_5_ms(user):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(user.home)
    shim = user.home / ARCHIVE.name.removesuffix(".tar.gz") / "shim/helm"
    shutil.copy("/bin/true", user.home / "bin/helm")

    def least_time(program):
        return min(timeit.repeat(lambda: user.call(program, "list"), number=1, repeat=100))

    assert least_time(shim) - least_time(user.home / "bin/helm") < 0.005
