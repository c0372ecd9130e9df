"""Creates and keeps the sandbox's keys, tokens and kubeconfigs."""

import base64
import csv
import json
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from donegate_local.home import SANDBOX_CONTEXT
from donegate_local.private import write_private

ADMIN, GRADER, SYSTEM = "sandbox-admin", "donegate-grader", "sandbox-system"
DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class Sandbox:
    folder: Path
    runs_containers: bool

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "kubeconfig"

    @property
    def grader_kubeconfig(self) -> Path:
        """The kubeconfig of a read-only user."""
        return self.folder / "grader.kubeconfig"

    @property
    def system_kubeconfig(self) -> Path:
        """The kubeconfig of the sandbox's own components, so that the audit log can tell them apart."""
        return self.folder / "system.kubeconfig"

    @property
    def audit_log(self) -> Path:
        """The API server's audit log, as JSON lines. It is written only with `audit=True`."""
        return self.folder / "audit.log"

    def last_port(self) -> int:
        if not self.kubeconfig.exists():
            return 0
        return int((self.folder / "port").read_text())

    def write_kubeconfigs(self, port: int, ca: bytes) -> None:
        write_private(self.folder / "port", str(port))
        tokens = {user: token for token, user, *_ in csv.reader(self.tokens().read_text().splitlines())}
        cluster = {
            "server": f"https://127.0.0.1:{port}",
            "certificate-authority-data": base64.b64encode(ca).decode(),
        }
        paths = {ADMIN: self.kubeconfig, GRADER: self.grader_kubeconfig, SYSTEM: self.system_kubeconfig}
        for user, path in paths.items():
            config = {
                "apiVersion": "v1",
                "kind": "Config",
                "clusters": [{"name": SANDBOX_CONTEXT, "cluster": cluster}],
                "users": [{"name": user, "user": {"token": tokens[user]}}],
                "contexts": [
                    {"name": SANDBOX_CONTEXT, "context": {"cluster": SANDBOX_CONTEXT, "user": user}}
                ],
                "current-context": SANDBOX_CONTEXT,
            }
            write_private(path, json.dumps(config, indent=2))

    def tokens(self) -> Path:
        path = self.folder / "tokens.csv"
        if not path.exists():
            groups = {ADMIN: "system:masters", SYSTEM: "system:masters", GRADER: "donegate-graders"}
            rows = [f"{secrets.token_hex(24)},{user},{user},{group}\n" for user, group in groups.items()]
            write_private(path, "".join(rows))
        return path

    def key(self, name: str) -> Path:
        path = self.folder / f"{name}.key"
        if not path.exists():
            pem = ec.generate_private_key(ec.SECP256R1()).private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.TraditionalOpenSSL,
                serialization.NoEncryption(),
            )
            write_private(path, pem.decode())
        return path

    def certificate(self) -> Path:
        path = self.folder / "tls.crt"
        if not path.exists():
            write_private(path, _self_signed(self.key("tls").read_bytes()))
        return path


def _self_signed(key_pem: bytes) -> str:
    key = serialization.load_pem_private_key(key_pem, None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, SANDBOX_CONTEXT)])
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=3650))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        # Python's strict certificate verification requires these.
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    return certificate.public_bytes(serialization.Encoding.PEM).decode()
