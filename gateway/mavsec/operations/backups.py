"""Backing up and restoring the settings. A backup holds no key, password or token."""

import io
import json
import tomllib
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from mavsec.config import editing, parse_config
from mavsec.errors import MavsecError
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.node_keys import NodeKeys
from mavsec.toml import MAX_SIZE

FORMAT, VERSION = "mavsec backup", 1
MANIFEST, SETTINGS = "backup.json", "mavsec.toml"
MAX_MEMBERS = 16
_OF_THIS_MACHINE = {"node": ("state", "control"), "web": ("enabled", "listen")}


def backup(file: ConfigFile) -> bytes:
    node = NodeKeys.of(file).node()
    manifest = {"format": FORMAT, "version": VERSION, "fleet": node and node.fleet_fingerprint}
    return zipped({MANIFEST: json.dumps(manifest, indent=2), SETTINGS: file.read().content})


def settings_from(file: ConfigFile, archive: bytes, name: str) -> str:
    """The text to save. Where the keys are and where the page listens stay as they are on this machine."""
    manifest, content = _open(archive, name)
    node, saved = NodeKeys.of(file).node(), file.read()
    if node and manifest.get("fleet") not in (None, node.fleet_fingerprint):
        raise MavsecError(f"{name} is from another fleet than this gateway's, {node.fleet_fingerprint}")
    restored = parse_config(content, file.path)
    for key in ("folder", "seal_to"):
        path = getattr(restored.tlog, key)
        if path not in (None, getattr(saved.config.tlog, key)) and not _within(path, file.path.parent):
            raise MavsecError(f"{name} puts tlog.{key} at {path}, outside {file.path.parent}; set that by hand")
    text = content.decode("utf-8-sig").replace("\r\n", "\n")
    tables = tomllib.loads(text)
    for table, names in _OF_THIS_MACHINE.items():
        for key in names:
            here = getattr(getattr(saved.config, table), key)
            if here != getattr(getattr(restored, table), key):
                tables.setdefault(table, {})[key] = str(here) if isinstance(here, Path) else here
    if restored.radio and saved.config.node.state is None:
        tables["node"]["state"] = file.default_keys.name
    return editing.rewrite(text, editing.without_nulls(tables))


def zipped(members: Mapping[str, str | bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            # A ZipInfo has a fixed date. The clock of a Pi may say 1970, which the format cannot hold.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _open(data: bytes, name: str) -> tuple[dict[str, Any], bytes]:
    """Nothing is ever extracted. A backup that was unpacked and zipped again, with its folder, is read too."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if len(members) > MAX_MEMBERS or any(member.file_size > MAX_SIZE for member in members):
                raise MavsecError(f"{name} is too large to be a backup")
            for member in members:
                path = PureWindowsPath(member.filename)
                if path.anchor or ".." in path.parts:
                    raise MavsecError(f"{name} holds a path outside its folder: {member.filename!r}")
            manifest = json.loads(_member(archive, MANIFEST, name))
            content = _member(archive, SETTINGS, name)
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError, OSError, OverflowError):
        raise MavsecError(f"{name} is damaged, or is no backup; download it again") from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise MavsecError(f"{name} is no mavsec backup")
    if manifest.get("version") != VERSION:
        raise MavsecError(f"{name} is from a newer mavsec; upgrade this gateway")
    return manifest, content


def _member(archive: zipfile.ZipFile, wanted: str, name: str) -> bytes:
    found = [member for member in archive.infolist() if PurePosixPath(member.filename).name == wanted]
    if len(found) != 1:
        raise MavsecError(f"{name} is no mavsec backup: it must hold one {wanted}")
    if found[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise MavsecError(f"{name} is packed in an unusual way; use the backup as it was downloaded")
    with archive.open(found[0]) as file:
        return file.read(MAX_SIZE + 1)


def _within(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())
