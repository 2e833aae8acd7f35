"""Real etcd, kube-apiserver and kube-controller-manager, on loopback."""

import functools
import http.client
import json
import secrets
import subprocess
import urllib.parse
from pathlib import Path

from .api import Api, Json
from .basics import free_port, tool, wait_until
from .certificates import Authority, openssl
from .kubelet import Kubelet


def is_dry_run(uri: str) -> bool:
    return urllib.parse.parse_qs(urllib.parse.urlsplit(uri).query).get("dryRun") == ["All"]


@functools.cache
def kubernetes_minor() -> int:
    return int(subprocess.check_output([tool("kube-apiserver"), "--version"], text=True).split(".")[1])


class ControlPlane:
    """Its accounts are admin; planner and rival, who differ only in the audit log; and guest, with no rights."""

    HOSTS = "IP:127.0.0.1,DNS:api.test"
    CONTROLLERS = "deployment,replicaset,job,daemonset,statefulset,namespace,garbagecollector,clusterrole-aggregation"
    API_SERVER_FLAGS = (
        "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 "
        "--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection "
        "--profiling=false --allow-privileged "
        # With this range, and no pod having an address, no webhook is dialled beyond loopback.
        "--service-cluster-ip-range=127.96.0.0/16")
    AUDIT_POLICY = {
        "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
        "rules": [{"level": "Metadata", "verbs": ["create", "update", "patch", "delete", "deletecollection"]}]}

    def __init__(self, folder: Path, port: int = 0, audit: bool = False) -> None:
        self.folder, self.audit = folder, audit
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.tokens = {user: secrets.token_hex(16) for user in ("admin", "guest", "planner", "rival")}
        self.authority = Authority(folder / "pki")
        self.port, self.etcd_port = port or free_port(), free_port()
        self.server = f"https://127.0.0.1:{self.port}"
        self.api = Api(self.port, self.authority.certificate, self.tokens["admin"])
        self.kubeconfig = folder / "kubeconfig"
        self.kubelet = Kubelet(self.api)

    def __enter__(self) -> "ControlPlane":
        try:
            self.write_files()
            self.start_etcd()
            self.start_api_server()
            self.start_controllers()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kubelet.stopped.set()
        for name in reversed(list(self.processes)):
            self.kill(name)
        self.api.close()

    def real_writes(self, user: str) -> list[str]:
        """From the audit log, as in "create /api/v1/namespaces". Refused ones count too."""
        return self.writes(user, dry=False)

    def dry_writes(self, user: str) -> list[str]:
        return self.writes(user, dry=True)

    def writes(self, user: str, dry: bool) -> list[str]:
        return [f"{each['verb']} {each['requestURI']}" for each in self.audit_events()
                if each["user"].get("username") == user and is_dry_run(each["requestURI"]) == dry
                and not each.get("objectRef", {}).get("resource", "").endswith(("accessreviews", "rulesreviews"))]

    def audit_events(self) -> list[Json]:
        # The last line may be half written.
        return list(map(json.loads, (self.folder / "audit.log").read_text().split("\n")[:-1]))

    def config_through(self, url: str, user: str = "admin") -> Json:
        return self.config({"server": url, "certificate-authority": str(self.authority.certificate)},
                           {"token": self.tokens[user]})

    def config(self, cluster: Json = None, user: Json = None, name: str = "test") -> Json:
        """A kubeconfig; by default the administrator's."""
        cluster = cluster or {"certificate-authority": str(self.authority.certificate)}
        return {
            "apiVersion": "v1", "kind": "Config", "current-context": name,
            "clusters": [{"name": name, "cluster": {"server": self.server} | cluster}],
            "users": [{"name": name, "user": user or {"token": self.tokens["admin"]}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}]}

    def write_files(self) -> None:
        self.authority.issue("server", hosts=self.HOSTS)
        openssl("ecparam", "-genkey", "-name", "prime256v1", "-noout", "-out", self.folder / "accounts.key")
        (self.folder / "tokens.csv").write_text(
            f"{self.tokens['admin']},admin,1,system:masters\n{self.tokens['guest']},guest,2\n"
            f"{self.tokens['planner']},planner,3,system:masters\n{self.tokens['rival']},rival,4,system:masters\n")
        (self.folder / "audit-policy.json").write_text(json.dumps(self.AUDIT_POLICY))
        self.kubeconfig.write_text(json.dumps(self.config()))
        self.kubeconfig.chmod(0o600)

    def start(self, name: str, *arguments: str) -> None:
        with open(self.folder / f"{name}.log", "ab") as log:
            # A session of its own keeps Ctrl-C for us, so that all are ended in order.
            self.processes[name] = subprocess.Popen(
                [tool(name), *arguments], stdout=log, stderr=log, start_new_session=True,
                # Memory is cheaper than time here.
                env={"ETCD_UNSUPPORTED_ARCH": "arm64", "GOGC": "400"})

    def kill(self, name: str) -> None:
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def start_etcd(self) -> None:
        client, peer = f"http://127.0.0.1:{self.etcd_port}", f"http://127.0.0.1:{free_port()}"
        self.start("etcd", f"--data-dir={self.folder}/etcd", "--unsafe-no-fsync",
                   f"--listen-client-urls={client}", f"--advertise-client-urls={client}",
                   f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}",
                   f"--initial-cluster=default={peer}")

    def start_api_server(self) -> None:
        pki = self.authority.folder
        audit = [f"--audit-policy-file={self.folder}/audit-policy.json", f"--audit-log-path={self.folder}/audit.log",
                 "--audit-log-mode=blocking", "--audit-log-maxsize=10000"] if self.audit else []
        self.start(
            "kube-apiserver", f"--etcd-servers=http://127.0.0.1:{self.etcd_port}", *self.API_SERVER_FLAGS.split(),
            f"--secure-port={self.port}", "--endpoint-reconciler-type=none",
            f"--tls-cert-file={pki}/server.crt", f"--tls-private-key-file={pki}/server.key",
            f"--client-ca-file={pki}/ca.crt", f"--token-auth-file={self.folder}/tokens.csv",
            "--authorization-mode=RBAC", "--enable-aggregator-routing",
            f"--service-account-key-file={self.folder}/accounts.key",
            f"--service-account-signing-key-file={self.folder}/accounts.key",
            "--service-account-issuer=https://api.test", *audit,
            "--insecure-port=0" if kubernetes_minor() < 20 else "--enable-priority-and-fairness=false")
        wait_until(self.is_ready, "the API server", seconds=120)

    def start_controllers(self) -> None:
        self.start("kube-controller-manager", f"--kubeconfig={self.kubeconfig}",
                   "--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=200",
                   f"--controllers={self.CONTROLLERS}", f"--root-ca-file={self.authority.certificate}",
                   *["--port=0"] * (kubernetes_minor() < 22))

    def is_ready(self) -> bool:
        for name, process in self.processes.items():
            if process.poll() is not None and name != "kube-controller-manager":
                raise RuntimeError((self.folder / f"{name}.log").read_text()[-2000:])
        try:
            with self.api.open("GET", "/readyz") as response:
                return response.status == 200
        except (OSError, http.client.HTTPException):
            return False
