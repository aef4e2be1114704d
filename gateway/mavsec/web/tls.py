"""The device's own certificate, made on first use."""

import re
import socket
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID

from mavsec import files
from mavsec.errors import MavsecError

FILE_NAME = "tls.pem"
_VALID = datetime(1970, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)  # a Pi has no clock


def certificate(folder: Path) -> Path:
    """A file with the private key and the certificate. The owner may put another in its place."""
    path = folder / FILE_NAME
    with files.explained("write", path):
        files.make_folder(folder)
        with files.locked(folder):
            if not path.exists():
                files.write_atomic(path, _make(), mode=files.PRIVATE)
    return path


def fingerprint(folder: Path) -> str:
    """The certificate's SHA-256, as browsers show it."""
    path = certificate(folder)
    try:
        found = x509.load_pem_x509_certificate(files.read_limited(path, 1 << 20))
    except ValueError:
        raise MavsecError(f"{path} holds no certificate; remove it, and the page makes a new one") from None
    return found.fingerprint(SHA256()).hex(" ").upper()


def _make() -> bytes:
    name = re.sub("[^a-z0-9-]", "", socket.gethostname().lower().partition(".")[0])[:40] or "mavsec"
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name},O=mavsec")
    names = [*map(x509.DNSName, (name, f"{name}.local", "localhost")), x509.IPAddress(ip_address("127.0.0.1"))]
    made = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(_VALID[0])
        .not_valid_after(_VALID[1])
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, SHA256())
    )
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + made.public_bytes(Encoding.PEM)
