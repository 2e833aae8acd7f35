"""A real node: the kubelet, containerd, runc and the scheduler. Only scripts/test-node can start it."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path

from .api import Json
from .basics import ROOT, wait_until
from .control_plane import ControlPlane

ENTER = ROOT / "scripts/node/enter"
# The one folder that the node and the tests both see. scripts/node/init has made it, and the network.
SHARED = Path("/run/node")
SERVICES, API_SERVER, PODS, NODE = "10.53.0.0/16", "10.53.0.1", "10.52.0.0/24", "10.52.0.1"
BUSYBOX = "example.test/busybox:1"
IDLE = ["sh", "-c", "trap exit TERM; sleep 86400 & wait"]

CONTAINERD = f"""
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{BUSYBOX}"
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
cni = {{bin_dir = "{SHARED}/runtime/usr/lib/cni", conf_dir = "{SHARED}/cni"}}
"""
NETWORK = {"cniVersion": "1.0.0", "name": "pods", "plugins": [{
    "type": "bridge", "bridge": "pods",
    "ipam": {"type": "host-local", "subnet": PODS, "routes": [{"dst": SERVICES, "gw": NODE}]}}]}
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    # Nothing answers there, but without one every pod gets a warning.
    "clusterDNS": ["10.53.0.10"], "resolvConf": "",
    # The node's root may change nothing of the machine, and must not mind how full it is.
    "featureGates": {"KubeletInUserNamespace": True}, "oomScoreAdj": 0, "makeIPTablesUtilChains": False,
    "failSwapOn": False, "imageGCHighThresholdPercent": 100, "evictionHard": {"memory.available": "1Mi"},
    "volumePluginDir": "/var/lib/volume-plugins"}


def share(name: str, content: Json) -> Path:
    (path := SHARED / name).parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def add_program(root: Path, program: Path | str, name: str) -> None:
    """Copies it to an image's /usr/bin, with the libraries that it needs."""
    (root / "usr/bin").mkdir(parents=True, exist_ok=True)
    shutil.copy(program, root / "usr/bin" / name)
    add_libraries(root, program)


def add_libraries(root: Path, program: Path | str) -> None:
    for word in subprocess.run(["ldd", program], capture_output=True, text=True).stdout.split():
        if word.startswith("/"):
            (root / word[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(word, root / word[1:])


class Node(ControlPlane):
    HOSTS = f"IP:127.0.0.1,IP:{API_SERVER}"
    CONTROLLERS = ControlPlane.CONTROLLERS + (
        ",serviceaccount,root-ca-cert-publisher,endpoint,endpointslice,persistentvolume-binder,pvc-protection")
    API_SERVER_FLAGS = (f"--advertise-address={API_SERVER} --service-cluster-ip-range={SERVICES} "
                        "--kubelet-preferred-address-types=InternalIP "
                        "--disable-admission-plugins=TaintNodesByCondition")

    def __init__(self, folder: Path) -> None:
        if "NODE_PID" not in os.environ:
            raise RuntimeError("run these tests with scripts/test-node")
        super().__init__(folder, port=443)
        self.kubelet.stopped.set()  # The stand-in.

    def __enter__(self) -> "Node":
        share("cni/pods.conflist", NETWORK)
        self.start_inside("containerd", "--config", share("containerd.toml", CONTAINERD))
        super().__enter__()
        self.start("kube-scheduler", f"--kubeconfig={self.kubeconfig}", "--leader-elect=false", "--secure-port=0")
        wait_until(Path("/run/containerd/containerd.sock").exists, "containerd")
        self.load(self.pack(BUSYBOX, self.new_root("busybox")))
        authority = share("ca.crt", self.authority.certificate.read_text())
        self.start_inside("kubelet", "--config", share("kubelet.json", KUBELET), f"--node-ip={NODE}", "--kubeconfig",
                          share("kubeconfig", self.config({"certificate-authority": str(authority)})))
        wait_until(self.takes_pods, "the node")
        return self

    def takes_pods(self) -> bool:
        for name in ("containerd", "kubelet"):
            if self.processes[name].poll() is not None:
                raise RuntimeError((self.folder / f"{name}.log").read_text()[-2000:])
        return any(each["type"] == "Ready" and each["status"] == "True"
                   for node in self.api.items("/api/v1/nodes") for each in node["status"]["conditions"])

    def start_inside(self, name: str, *arguments: object) -> None:
        with open(self.folder / f"{name}.log", "ab") as log:
            self.processes[name] = subprocess.Popen([ENTER, name, *map(str, arguments)], stdout=log, stderr=log)

    def call(self, *command: object) -> str:
        """Runs a program as the node's root."""
        done = subprocess.run([ENTER, *map(str, command)], capture_output=True, text=True, timeout=150)
        assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
        return done.stdout

    # Images.

    def new_root(self, name: str) -> Path:
        """An image's files, with busybox among them."""
        (root := self.folder / name / "bin").mkdir(parents=True)
        busybox = shutil.copy(SHARED / "runtime/bin/busybox", root)
        for applet in set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}:
            (root / applet).symlink_to("busybox")
        (root.parent / "tmp").mkdir()
        (root.parent / "tmp").chmod(0o1777)
        return root.parent

    def pack(self, name: str, root: Path, command: list[str] = IDLE) -> Path:
        archive = SHARED / f"{root.name}.tar"
        architecture = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
        settings = json.dumps({"Cmd": command, "Env": ["PATH=/usr/local/bin:/usr/bin:/bin"]})
        subprocess.run([ROOT / "scripts/packaging/oci-archive", archive, root, name, architecture, settings],
                       check=True)
        return archive

    def load(self, archive: Path) -> None:
        self.call("ctr", "-n", "k8s.io", "images", "import", archive)
        archive.unlink()

    def provide(self, *images: str) -> None:
        """Under these names, the node then has an image that does nothing until it is stopped."""
        self.call("ctr", "-n", "k8s.io", "images", "tag", "--force", BUSYBOX, *images)
