"""The device's own certificate, made on first use."""

import hashlib
import os
import re
import socket
import ssl
import subprocess
from pathlib import Path

from mavsec import files
from mavsec.errors import MavsecError

FILE_NAME = "tls.pem"
_DAYS = 36_500  # still valid if it was made while the clock said 1970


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
    text = files.read_limited(path, 1 << 20).decode("ascii", "replace")
    if not (match := re.search(f"{ssl.PEM_HEADER}[A-Za-z0-9+/=\\s]+{ssl.PEM_FOOTER}", text)):
        raise MavsecError(f"{path} holds no certificate; remove it, and the page makes a new one")
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(match[0])).digest().hex(" ").upper()


def _make() -> bytes:
    name = re.sub("[^a-z0-9-]", "", socket.gethostname().lower().partition(".")[0])[:40] or "mavsec"
    command = [
        *("openssl", "req", "-x509", "-config", os.devnull, "-batch", "-days", str(_DAYS)),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", "-"),
        *("-subj", f"/O=mavsec/CN={name}"),
        *("-addext", f"subjectAltName=DNS:{name},DNS:{name}.local,DNS:localhost,IP:127.0.0.1"),
        *("-addext", "basicConstraints=critical,CA:FALSE", "-addext", "extendedKeyUsage=serverAuth"),
    ]
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise MavsecError("cannot make a certificate for HTTPS; install OpenSSL 3's openssl command") from error
