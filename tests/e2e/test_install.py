"""The ways in, each tried outside the checkout on the main job."""

import os
import shutil
from pathlib import Path

import pytest

from harness.basics import PROGRAM, ROOT, tool
from harness.charts import FLEET, app
from harness.server import Server
from harness.user import User
from ways import APP_2, INCIDENT

# A build in a clone finds this build's objects in ccache, whose keys include the locale.
BUILDING = {name: value for name, value in os.environ.items()
            if name.startswith(("CCACHE_", "LANG", "LC_"))} | {
    "CCACHE_DIR": os.popen("ccache --get-config cache_dir").read().strip(),
    "CI": os.environ.get("CI", "")}
CHECKOUT = f"file://{ROOT}"
LONG = 1200


def install_plugin(stage, source):
    unsigned = ["--verify=false"] if stage.helm_name == "helm4" else []
    stage.user.call(tool(stage.helm_name), "plugin", "install", source, *unsigned, env=BUILDING,
                    timeout=LONG)


def do_the_main_job(stage, *program):
    stage.install_candidates()
    stage.user.call(*program, "status", *INCIDENT, "--detailed-exitcode", code=2)
    stage.user.call(*program, "apply", *INCIDENT, "--yes")
    assert stage.deployed("fleet") == (FLEET, {})


@pytest.fixture
def package(user):
    user.call(ROOT / "scripts/packaging/assemble", "package", PROGRAM)
    return user.home / "package"


@pytest.mark.parametrize("on_the_path", ["nothing", "an old Helm", "a new Helm"])
def test_the_helm_beside_the_program(stage, on_the_path):
    user = stage.user
    stage.install(app(1))
    stage.repository.publish(app(2))
    user.write("full/helm", f'#!/bin/sh\n: >"$HOME/packaged"\nexec {tool("helm3")} "$@"\n', 0o755)
    (user.home / "link").symlink_to(shutil.copy(PROGRAM, user.home / "full"))
    old = user.write("old/helm", "#!/bin/sh\necho v3.9.4+gdbc6d8e\n", 0o755)
    env = {"PATH": {"nothing": "", "an old Helm": old.parent, "a new Helm": user.home / "bin"}[on_the_path]}
    apply = (user.home / "link", "apply", "--yes", "--settle", "0s", *APP_2)

    assert "is Helm 3.9, which is not supported" in user.call(*apply, "--helm", old, env=env, code=1).words
    user.call(*apply, env=env)

    assert stage.deployed()[0] == "2.0.0"
    assert (user.home / "packaged").exists() == (on_the_path != "a new Helm")


def test_status_says_early_that_there_is_no_helm(stage):
    stage.install(app(1))
    assert "not on the PATH" in stage.ask("status", *APP_2, env={"PATH": ""}).finding("helm-missing")["evidence"]
    slow = stage.user.write("slow/helm", "#!/bin/sh\n: >started\n", 0o755)
    assert stage.ask("status", *APP_2, env={"PATH": slow.parent}).findings() == []
    assert not (stage.user.home / "started").exists()
    assert stage.ask("status", "--target", "apps/app=1.0.0", env={"PATH": ""}).findings() == []


def test_cmake_install_from_a_clone(stage):
    user = stage.user
    user.call("git", "clone", "--quiet", CHECKOUT, "clone")
    user.call("clone/scripts/build", env=BUILDING, timeout=LONG)
    user.call("cmake", "--install", "clone/build", "--prefix", "prefix")
    commit = user.call("git", "-C", "clone", "rev-parse", "--short=12", "HEAD").out.strip()
    user.call("rm", "-r", "clone")

    prefix = user.home / "prefix"
    assert f"(commit {commit})" in user.call(prefix / "bin/helm-reconcile", "--version").out
    assert {path.name for path in prefix.rglob("*")} >= {
        "helm-reconcile.1", "_helm-reconcile", "helm-reconcile.fish", "harvester-v1.5.0.yaml"}
    assert list(prefix.rglob("*.hpp")) == []
    assert os.listdir(prefix / "bin") == ["helm-reconcile"]
    assert os.readlink(prefix / "libexec/helm-reconcile/shim/helm") == "../../../bin/helm-reconcile"
    do_the_main_job(stage, prefix / "bin/helm-reconcile")


def test_the_plugin_from_a_git_url(both):
    install_plugin(both, CHECKOUT)
    do_the_main_job(both, tool(both.helm_name), "reconcile")


def test_the_plugin_from_the_package(both, package):
    install_plugin(both, package)
    version = both.run("--version").out.split()[1]
    assert version in both.user.call(tool(both.helm_name), "plugin", "list").out
    do_the_main_job(both, tool(both.helm_name), "reconcile")


def test_the_package_has_the_shim_as_a_relative_link(package):
    assert os.readlink(package / "shim/helm") == "../helm-reconcile"


@pytest.fixture(scope="module")
def plugin_archive(tmp_path_factory):
    """Under scripts/test-package, the one that is shipped."""
    if shipped := os.environ.get("HELM_RECONCILE_PACKAGE"):
        return Path(shipped.replace(".tar.gz", "-plugin.tar.gz"))
    packer = User(tmp_path_factory.mktemp("plugin"))
    packer.call(ROOT / "scripts/packaging/assemble", "package", PROGRAM)
    packer.call("strip", "package/helm-reconcile")  # Far less to compress.
    packer.call(ROOT / "scripts/packaging/plugin-archive", "package", "helm-reconcile-1.2.3-linux-amd64-plugin.tar.gz")
    return next(packer.home.glob("*.tar.gz"))


@pytest.mark.parametrize("way", ["url", "file"])
def test_the_plugin_from_its_archive(both, plugin_archive, way):
    user, helm = both.user, tool(both.helm_name)
    if way == "url":
        with Server() as server:
            # Helm 3 takes a URL with another content type for a git repository.
            server.intercept = lambda request: request.path.endswith(".tar.gz") and request.answer(
                200, b"" if request.command == "HEAD" else plugin_archive.read_bytes(),
                {"Content-Type": "application/gzip"})
            install_plugin(both, f"{server.url}/{plugin_archive.name}")
    elif both.helm_name == "helm4":
        install_plugin(both, plugin_archive)
    else:
        assert "to be a folder" in user.call(helm, "plugin", "install", plugin_archive, code=1).err  # Of any archive.
        user.call("tar", "-xzf", plugin_archive)
        install_plugin(both, "./helm-reconcile")

    both.install(app(1))
    both.repository.publish(app(2))
    user.call(helm, "reconcile", "apply", "--yes", "--settle", "0s", *APP_2)
    assert both.deployed()[0] == "2.0.0"
    user.call(helm, "plugin", "uninstall", "reconcile")
    user.call(helm, "reconcile", "--version", code=1)


def test_the_plugin_honours_the_flags_that_helm_takes_away(both, package):
    install_plugin(both, package)
    both.install(app(1))
    both.repository.publish(app(2))
    config = both.user.write("other", both.plane.config(name="right") | {"current-context": ""})
    both.user.env["KUBECONFIG"] = "/nowhere"
    status = (tool(both.helm_name), "reconcile", "status", *APP_2, "-n", "apps",
              "--kubeconfig", config, "--kube-context", "right")

    assert "HTTP 403" in both.user.call(*status, "--kube-as-user", "guest", code=1).words
    next_command = both.user.call(*status).out.rpartition("Next: ")[2].strip()

    assert next_command.startswith("helm reconcile apply")
    both.user.call("sh", "-c", f"{next_command} --yes")
    assert both.deployed()[0] == "2.0.0"
