"""The settings that only root may change: the name, Wi-Fi and SSH keys.

Each `clean_` function returns the value as it is stored, or raises ValueError with a line that holds no secret.
"""

import base64
import hashlib
import json
import re
import unicodedata
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from mavsec import files
from mavsec.appliance.countries import COUNTRIES
from mavsec.errors import MavsecError

VERSION = 1
MAX_SSH_KEYS = 16

_MODES = {"off": "off", "client": "client", "ap": "ap", "accesspoint": "ap", "hotspot": "ap"}
_SSH_KEY = re.compile(r"((?:sk-)?(?:ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\d+)(?:@openssh\.com)?)\s+(\S+)(?:\s.*)?")


class FieldError(ValueError):
    def __init__(self, key: str, cause: str) -> None:
        super().__init__(f"{key}: {cause}")
        self.key, self.cause = key, cause


@dataclass(frozen=True)
class Wifi:
    mode: str = "off"
    ssid: str = ""
    country: str = ""
    psk: str = field(default="", repr=False)
    """WPA2's key in hexadecimal. The password itself is not kept."""

    @classmethod
    def make(cls, mode: str, ssid: str, password: str | None, country: str, old: "Wifi | None" = None) -> Self:
        """With no password, the same network keeps the one in `old`. Raises FieldError."""
        old = old or cls()
        chosen = _MODES.get(re.sub(r"[ _-]", "", mode.lower()))
        if chosen is None:
            raise FieldError("mode", f"must be client, access-point or off, not {mode[:40]!r}")
        if chosen == "off":
            return cls("off", old.ssid, old.country, old.psk)
        ssid, password = _composed(ssid), password and _composed(password)
        if not 1 <= len(ssid.encode(errors="replace")) <= 32 or re.search("[\0-\x1f\x7f\ud800-\udfff]", ssid):
            raise FieldError("ssid", "must be the network's name: 1 to 32 bytes, with no control character")
        code = country.strip().upper()
        if code not in COUNTRIES:
            hint = "the United Kingdom is GB" if code == "UK" else "give its two letters, such as DE, GB or US"
            raise FieldError("country", f"must be where the device is used, not {country[:40]!r}; {hint}")
        if password is None and ssid == old.ssid and old.psk:
            return cls(chosen, ssid, code, old.psk)
        return cls(chosen, ssid, code, _psk(ssid, password))


def _composed(text: str) -> str:
    """Wi-Fi compares bytes. Routers and phones write an accented letter as one character, and some editors as two."""
    return unicodedata.normalize("NFC", text)


def _psk(ssid: str, password: str | None) -> str:
    if not password:
        raise FieldError("password", "is required: on an open network, anyone in range could reach the gateway")
    if re.fullmatch("[0-9a-fA-F]{64}", password):
        return password.lower()
    if not password.isprintable() or not 8 <= len(password.encode()) <= 63:
        raise FieldError("password", "must have 8 to 63 characters and no control character")
    return hashlib.pbkdf2_hmac("sha1", password.encode(), ssid.encode(), 4096, 32).hex()


def clean_name(name: str) -> str:
    cleaned = name.strip().lower().removesuffix(".local")
    if not re.fullmatch(r"(?!-)[a-z0-9-]{1,63}(?<!-)", cleaned) or cleaned.isdigit() or cleaned == "localhost":
        raise ValueError(f"must be a host name such as drone-1 (letters a to z, digits, hyphens), not {name[:70]!r}")
    return cleaned


def clean_ssh_key(line: str) -> str:
    """The key without its comment."""
    if "PRIVATE KEY" in line or line.lstrip().startswith("PuTTY"):
        raise ValueError("is a private key, which must stay on your computer; give the line from the .pub file")
    match = _SSH_KEY.fullmatch(line.strip())
    if not match:
        raise ValueError("must be the one line of an OpenSSH .pub file, which starts like ssh-ed25519 AAAA")
    if not _whole_key(match[1], match[2]):
        raise ValueError("is cut short or mistyped; copy the whole line of the .pub file again")
    return f"{match[1]} {match[2]}"


def _whole_key(kind: str, encoded: str) -> bool:
    """A key is its kind and then its numbers, each behind a length of four bytes."""
    try:
        rest = base64.b64decode(encoded, validate=True)
    except ValueError:
        return False
    parts = []
    while rest:
        end = 4 + int.from_bytes(rest[:4])
        if end > len(rest):
            return False
        parts.append(rest[4:end])
        rest = rest[end:]
    return len(parts) >= 2 and parts[0] == kind.encode()


@dataclass(frozen=True)
class Settings:
    name: str = "mavsec"
    wifi: Wifi = Wifi()
    ssh_keys: tuple[str, ...] = ()

    @classmethod
    def load(cls, path: Path) -> Self:
        """The defaults if there is no file. Raises MavsecError if it is damaged."""
        if not path.exists():
            return cls()
        try:
            stored = json.loads(files.read_limited(path, 1 << 20))
            if stored["version"] != VERSION:
                raise ValueError(f"it has version {stored['version']}, and this mavsec reads {VERSION}")
            wifi = Wifi(**stored["wifi"])
            if wifi.mode != "off":
                wifi = Wifi.make(wifi.mode, wifi.ssid, wifi.psk, wifi.country)
            return cls(clean_name(stored["name"]), wifi, tuple(map(clean_ssh_key, stored["ssh_keys"])))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise MavsecError(f"{path} is damaged ({error})") from None

    def save(self, path: Path) -> None:
        with files.explained("write", path):
            files.write_atomic(path, json.dumps({"version": VERSION, **asdict(self)}, indent=2).encode() + b"\n")
