"""Whether a file may be installed, settled before anything is written.

    | SquashFS, in 4 kB blocks | dm-verity's hash tree | the signed manifest (CMS) | its size, in 8 bytes |

RAUC decides whom to trust, here and again as it installs. It would find damage only while copying, when the way
back is already overwritten, so the hash tree is checked here first.
"""

import configparser
import hashlib
import os
import struct
import tempfile
from pathlib import Path
from typing import BinaryIO

from mavsec import files
from mavsec.appliance.host import run
from mavsec.appliance.update.release import NO_KEY, Release, order
from mavsec.errors import MavsecError

MAX_SIZE = 1 << 30
"""A root's partition is no larger."""
MAGIC = b"hsqs"
NOT_A_BUNDLE = "the file is no mavsec update; choose the one that ends in .raucb"
_BLOCK, _DIGEST = 4096, 32
_MAX_SIGNATURE = 64 << 10
_CUT = "the file is cut short; copy or download it again"
_DAMAGED = "the file is damaged; copy or download it again"


def check(path: Path, release: Release, *, allow_older: bool) -> str:
    """Returns the bundle's version, or raises MavsecError with the cause."""
    if not release.has_key:
        raise MavsecError(NO_KEY)
    with files.explained("read", path), path.open("rb") as file:
        payload, signature = _split(file)
        manifest = _manifest(signature)
        if run("rauc", "--conf", release.rauc_config, "info", path, good=(0, 1)).returncode:
            raise MavsecError("the file is signed with another key than the one that this image was built with")
        version, compatible = (manifest.get("update", key, fallback="") for key in ("version", "compatible"))
        if compatible != release.compatible:
            raise MavsecError(f"the file is for another board or image, {compatible}; this is {release.compatible}")
        if order(version) < order(release.version) and not allow_older:
            raise MavsecError(
                f"the file has version {version}, which is older than {release.version}; allow an older version "
                "if you mean it"
            )
        if not _whole(file, payload, manifest["bundle"]):
            raise MavsecError(_DAMAGED)
    return version


def _split(file: BinaryIO) -> tuple[int, bytes]:
    """The size of all before the signature, and the signature."""
    header, size = file.read(48), os.fstat(file.fileno()).st_size
    if not MAGIC.startswith(header[:4]) or size > MAX_SIZE:
        raise MavsecError(NOT_A_BUNDLE)
    if len(header) < 48:
        raise MavsecError(_CUT)
    file.seek(-8, os.SEEK_END)
    length = int.from_bytes(file.read(8))
    payload = size - 8 - length
    if 0 < length <= _MAX_SIGNATURE and payload > 0 and payload % _BLOCK == 0:
        file.seek(payload)
        return payload, file.read(length)
    (used,) = struct.unpack_from("<Q", header, 40)
    raise MavsecError("the file is not signed" if 0 <= size - used < _BLOCK else _CUT)


def _manifest(signature: bytes) -> configparser.ConfigParser:
    """As signed by whoever it was."""
    manifest = configparser.ConfigParser(interpolation=None)
    with tempfile.NamedTemporaryFile() as file:
        file.write(signature)
        file.flush()
        try:
            text = run("openssl", "cms", "-verify", "-noverify", "-binary", "-inform", "DER", "-in", file.name).stdout
            manifest.read_string(text)
        except (MavsecError, configparser.Error):
            raise MavsecError(_DAMAGED) from None
    if manifest.get("bundle", "format", fallback="") != "verity":
        raise MavsecError(NOT_A_BUNDLE)
    return manifest


def _whole(file: BinaryIO, payload: int, verity: configparser.SectionProxy) -> bool:
    """Each level of the tree holds the salted hashes of the blocks below it. The top level is stored first."""
    salt, tree_size = bytes.fromhex(verity["verity-salt"]), int(verity["verity-size"])

    def digest(block: bytes) -> bytes:
        return hashlib.sha256(salt + block).digest()

    file.seek(0)
    hashes = b"".join(digest(file.read(_BLOCK)) for _ in range((payload - tree_size) // _BLOCK))
    tree = b""
    while len(hashes) > _DIGEST:
        level = hashes + bytes(-len(hashes) % _BLOCK)
        tree = level + tree
        hashes = b"".join(digest(level[at : at + _BLOCK]) for at in range(0, len(level), _BLOCK))
    return hashes.hex() == verity["verity-hash"] and file.read(tree_size) == tree
