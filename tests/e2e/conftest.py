import pytest

from harness.basics import REAL_DATA
from harness.certificates import Authority
from harness.control_plane import ControlPlane
from harness.printed import assert_accepted
from harness.proxy import Proxy
from harness.server import Server
from harness.stage import Stage
from harness.tenant import Tenant
from harness.user import User


@pytest.fixture(scope="session")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("plane")) as started:
        yield started


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("pki"))


@pytest.fixture
def repository():
    with Server() as server:
        yield server


@pytest.fixture
def user(tmp_path, repository):
    made = User(tmp_path / "home")
    # Helm and kubectl live only for a moment, so collecting their garbage is wasted time.
    made.env |= {"HELM_RECONCILE_REPO": repository.url, "GOGC": "off", "GOMEMLIMIT": "1GiB"}
    yield made
    assert_accepted(made, made.printed)


@pytest.fixture
def stage(plane, repository, user):
    """For what does not depend on Helm's version."""
    made = Stage(plane, repository, user, "helm4")
    yield made
    made.wipe()


@pytest.fixture(params=["helm3", "helm4"])
def both(request, plane, repository, user):
    """A stage with each Helm in turn."""
    made = Stage(plane, repository, user, request.param)
    yield made
    made.wipe()


@pytest.fixture
def tenant(request):
    """On the stage of `both` if the test has that fixture, and else on that of `stage`."""
    made = Tenant(request.getfixturevalue("both" if "both" in request.fixturenames else "stage"))
    # BEGIN cluster-wide Lease: delete this once each release has a Lease of its own.
    rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/kube-system"
    if not made.stage.api.find(f"{rbac}/roles/lease"):
        made.stage.api.send("POST", f"{rbac}/roles", {"metadata": {"name": "lease"}, "rules": [
            {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["*"]}]})
    made.stage.api.send("POST", f"{rbac}/rolebindings", {
        "metadata": {"name": "lease"}, "subjects": [{"kind": "User", "name": "guest"}],
        "roleRef": {"kind": "Role", "name": "lease"}})
    request.addfinalizer(lambda: made.stage.api.send("DELETE", f"{rbac}/rolebindings/lease"))
    made.await_right("create", "leases", "kube-system", "coordination.k8s.io")
    # END cluster-wide Lease.
    return made


@pytest.fixture
def proxy(plane, tmp_path):
    """Before the API server, for the runs that are given its kubeconfig."""
    with Proxy(plane, tmp_path) as started:
        yield started


@pytest.fixture
def upgrade_server():
    """At an address in the control plane's range of ClusterIPs."""
    with Server(address="127.96.0.80") as server:
        yield server


@pytest.fixture
def real_data():
    if not (REAL_DATA / "rancher-charts").is_dir():
        pytest.skip("no real Rancher data: HELM_RECONCILE_TEST_DATA names no such folder")
    return REAL_DATA
