import pytest

from harness.basics import REAL_DATA
from harness.certificates import Authority
from harness.control_plane import ControlPlane
from harness.printed import assert_accepted, documented_findings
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
    assert made.findings <= documented_findings()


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
    return Tenant(request.getfixturevalue("both" if "both" in request.fixturenames else "stage"))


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
