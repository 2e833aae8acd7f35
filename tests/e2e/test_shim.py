"""Under the name `helm`, the program guards four verbs and is the real Helm for all else."""

import json
import re
import shutil

import pytest
import yaml

from harness.basics import PROGRAM, ROOT, tool
from harness.charts import app, claim
from harness.printed import commands_in

CLAIMS = "/api/v1/namespaces/apps/persistentvolumeclaims"
ECHO = '#!/bin/sh\nprintf "%s|" "$0" "$@"; cat; echo wrong >&2; exit 7\n'


def add_shim(user, folder="shim", make=None):
    """First on the PATH."""
    (path := user.home / folder / "helm").parent.mkdir()
    make(PROGRAM, path) if make else path.symlink_to(PROGRAM)
    user.env["PATH"] = f"{path.parent}:{user.env['PATH']}"
    return path


def example(word):
    [text] = [each for each in re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/pipelines.md").read_text())
              if word in each]
    return yaml.safe_load(text)


@pytest.mark.parametrize("line", [
    "", "version --short", "list -A", "get values upgrade", "--kube-context upgrade list", "-n install status x",
    "diff upgrade a b", "help upgrade", "upgrade --help", "install -h", "upgrade a b --install --dry-run",
    "uninstall a --dry-run=true", "--debug install a b --dry-run=server", "--no-such-flag"])
def test_other_lines_go_to_the_real_helm_as_they_are(user, line):
    real = user.write("bin/helm", ECHO, mode=0o755)
    run = user.call(add_shim(user), *line.split(), "" if line else "two words", stdin="input", code=7)
    assert (run.out, run.err) == ("|".join([str(real), *line.split(), "" if line else "two words", "input"]), "wrong\n")


def test_it_never_starts_itself(stage):
    user = stage.user
    add_shim(user, "copy", shutil.copy)
    # As a version manager does, where it has no Helm of its own.
    manager = user.write("manager/helm", f'#!/bin/sh\nexec {user.home}/shim/helm "$@"\n', mode=0o755)
    user.env["PATH"] = f"{manager.parent}:{user.env['PATH']}"
    shim = add_shim(user)
    assert user.call("helm", "version", "--short", timeout=20).out.startswith("v4.")
    manager.unlink()

    user.write("plugin/run", '#!/bin/sh\nexec "$HELM_BIN" version --short\n', mode=0o755)
    user.write("plugin/plugin.yaml", {"name": "again", "version": "1.0.0", "command": "$HELM_PLUGIN_DIR/run"})
    user.call("helm", "plugin", "install", user.home / "plugin", "--verify=false")
    assert user.call("helm", "again", timeout=20).out.startswith("v4.")

    stage.run("install", "app", stage.file_of(app(1)), "-n", "apps", "--helm", shim)
    user.call("helm", "upgrade", "app", stage.file_of(app(2)), "-n", "apps", env={"HELM_BIN": shim})
    assert stage.history() == "1:superseded 2:deployed"


@pytest.mark.parametrize("verb", ["list", "uninstall"])
def test_with_no_real_helm_it_says_where_it_looked(user, verb):
    shim = add_shim(user)
    run = user.call(shim, verb, "app", env={"PATH": f"{shim.parent}:/nowhere"}, code=1)
    assert f"{shim.parent}:/nowhere" in "".join(run.err.split()) and str(PROGRAM.parent) in run.err


@pytest.mark.parametrize("line", ["uninstall app -n apps", "-n apps --debug delete app", "--namespace=apps un app",
                                  "--kube-context test rollback app 1 -n apps --dry-run=false"])
def test_each_spelling_is_guarded(stage, line):
    stage.install(app(1))
    stage.install(app(2, claim("data")))
    run = stage.user.call(add_shim(stage.user), *line.split(), code=3)
    assert "data-deletion" in run.err and stage.api.names(CLAIMS) == {"data"}
    assert commands_in(run.err) and not [each for each in commands_in(run.err) if "/shim/" in each]


def test_helmfile_deploys_through_it(both):
    user, shim = both.user, add_shim(both.user)
    user.env["PATH"] = user.env["PATH"].partition(":")[2]
    config = yaml.safe_load(both.plane.kubeconfig.read_text())
    config["contexts"].append({"name": "elsewhere", "context": {"cluster": "none", "user": "none"}})
    user.env["KUBECONFIG"] = str(user.write("two-contexts", config | {"current-context": "elsewhere"}))
    about = example("helmBinary")
    assert about["helmBinary"].endswith("/shim/helm")

    def helmfile(verb, chart, *flags, code=0):
        release = about["releases"][0] | {"name": "app", "namespace": "apps", "chart": str(both.file_of(chart))}
        user.write("helmfile.yaml", yaml.dump({"helmBinary": str(shim), "releases": [release]}))
        return user.call(tool("helmfile"), "--kube-context", "test", verb, *flags, code=code)

    helmfile("sync", app(1, claim("data")))
    both.forge_status("app", 1, "pending-install")
    helmfile("sync", app(2, claim("data")), "--sync-args=--stale-after=0s")
    assert both.deployed()[0] == "2.0.0"
    for verb in ("sync", "destroy"):
        assert "data-deletion" in helmfile(verb, app(3), code=1).words
        assert (both.api.names(CLAIMS), both.deployed()[0]) == ({"data"}, "2.0.0")
    helmfile("sync", app(3), "--sync-args=--allow-deletion=pvc/data")
    helmfile("destroy", app(3))
    assert not both.records() and not both.api.names(CLAIMS)


@pytest.mark.parametrize("both", ["helm3"], indirect=True)  # Debian's module does not know Helm 4.
def test_ansible_deploys_through_it(both):
    user, shim = both.user, add_shim(both.user)
    [task] = example("binary_path")

    def play(chart, state="present", code=0):
        task["kubernetes.core.helm"] |= {"binary_path": str(shim), "name": "app", "release_namespace": "apps",
                                         "chart_ref": str(both.file_of(chart)), "state": state}
        book = user.write("play.yaml", json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [task]}]))
        return user.call("ansible-playbook", book, env={"LC_ALL": "C.UTF-8"}, code=code)

    play(app(1, claim("data")))
    assert "data-deletion" in play(app(2), code=2).words
    assert "data-deletion" in play(app(1), "absent", code=2).words
    assert (both.api.names(CLAIMS), both.deployed()[0]) == ({"data"}, "1.0.0")
