"""The device's own certificate, made on first use."""

import hashlib
import re
import socket
import ssl
import subprocess
import sys
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path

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
                # In a process of its own, since the library takes 8 MB and cannot be unloaded.
                made = subprocess.check_output([sys.executable, "-P", "-m", __name__])
                files.write_atomic(path, made, mode=files.PRIVATE)
    return path


def fingerprint(folder: Path) -> str:
    """The certificate's SHA-256, as browsers show it."""
    path = certificate(folder)
    text = files.read_limited(path, 1 << 20).decode("ascii", "replace")
    if not (match := re.search(f"{ssl.PEM_HEADER}[A-Za-z0-9+/=\\s]+{ssl.PEM_FOOTER}", text)):
        raise MavsecError(f"{path} holds no certificate; remove it, and the page makes a new one")
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(match[0])).digest().hex(" ").upper()


def _make() -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.hashes import SHA256
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
    from cryptography.x509.oid import ExtendedKeyUsageOID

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


if __name__ == "__main__":
    sys.stdout.buffer.write(_make())
