"""A private certificate authority."""

import subprocess
from pathlib import Path

NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]


def openssl(*arguments: object) -> None:
    subprocess.run(["openssl", *map(str, arguments)], check=True, capture_output=True)


class Authority:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.certificate = folder / "ca.crt"
        self.key = folder / "ca.key"
        openssl("req", "-x509", *NEW_KEY, "-subj", "/CN=test authority",
                "-addext", "keyUsage=critical,keyCertSign",
                "-keyout", self.key, "-out", self.certificate)

    def issue(self, name: str, group: str = "tests",
              hosts: str = "IP:127.0.0.1") -> tuple[Path, Path]:
        """Returns the certificate and its key."""
        certificate, key = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        openssl("req", "-x509", *NEW_KEY, "-subj", f"/CN={name}/O={group}",
                "-CA", self.certificate, "-CAkey", self.key,
                "-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName={hosts}",
                "-keyout", key, "-out", certificate)
        return certificate, key
