"""Backing up and restoring the settings. A backup holds no key, password or token."""

import io
import json
import re
import tomllib
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from mavsec.config import Config, editing, parse_config
from mavsec.config.problems import holds_login
from mavsec.config.secrets import Secrets
from mavsec.errors import MavsecError
from mavsec.keys import Node
from mavsec.keys.certificate import ROLES
from mavsec.keys.store import readable_node
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.node_keys import NodeKeys
from mavsec.operations.refusal import Refusal
from mavsec.operations.settings import Plan, Settings
from mavsec.toml import MAX_SIZE

FORMAT, VERSION = "mavsec backup", 1
MANIFEST, SETTINGS = "backup.json", "mavsec.toml"
MAX_MEMBERS = 16
MAX_ARCHIVE = 4 << 20
_PASSWORD = re.compile(r"pas+w|pwd|\bpass\s*[=:]|\buser\s*=.*:", re.IGNORECASE)


def backup(file: ConfigFile) -> bytes:
    """A file with mistakes is refused: it could not be restored, and anything in it may be a password."""
    saved, node = file.read(), NodeKeys.of(file).node()
    if saved.error:
        raise saved.error
    passwords = [*filter(None, Secrets.load(file.path).passwords.values())]

    def shareable(comment: str) -> str:
        secret = _PASSWORD.search(comment) or holds_login(comment) or any(each in comment for each in passwords)
        return "# (a comment that may hold a password was left out)" if secret else comment

    manifest = {"format": FORMAT, "version": VERSION, "fleet": node and node.fleet_fingerprint}
    manifest |= {"name": node.name, "role": node.certificate.role} if node else {}
    settings = editing.edit_comments(saved.content.decode(), shareable)
    return zipped({MANIFEST: json.dumps(manifest, indent=2), SETTINGS: settings})


def file_name(file: ConfigFile) -> str:
    """Names the node and its end, so that the two ends' backups differ."""
    node = NodeKeys.of(file).node()
    return "-".join(dict.fromkeys(["mavsec-backup", *((node.name, node.certificate.role) if node else ())])) + ".zip"


def restore(
    settings: Settings, archive: bytes, name: str, *, replace: bool = False, force: bool = False, on_trial: bool = True
) -> Plan:
    """Saves a backup's settings, whatever state the present ones are in. `replace` takes the other end's."""
    revision = settings.file.read().revision
    text, notes = _settings_from(settings.file, archive, name, replace, keep_page=settings.supervised is not None)
    plan = settings.save(revision, text, force, on_trial, unseen=True)
    plan.notes[:0] = notes
    return plan


def _settings_from(
    file: ConfigFile, archive: bytes, name: str, replace: bool, keep_page: bool
) -> tuple[str, list[str]]:
    """The text to save, and notes. The keys, the control socket and the page stay where they are on this machine."""
    manifest, content = _open(archive, name)
    restored, saved = parse_config(content, file.path), file.read()
    present = saved.config if saved.usable else file.last_good
    folder = file.keys_folder(*filter(None, [None if saved.usable else restored.node.state]))
    node = readable_node(folder)
    notes = list(_check_origin(manifest, node, name, replace)) if node else []
    # With nothing left to compare with, a backup of this fleet is the only record of where the logs were.
    if present or not (node and manifest.get("fleet")):
        _check_logs(restored, present, (file.path.parent, folder), name)

    own: dict[tuple[str, str], object] = {}
    if node or restored.radio or restored.node.state or (present and present.node.state):
        own["node", "state"] = folder
    if node and (node.private_key or present):
        own["node", "coprocessor"] = present.node.coprocessor if present and not node.private_key else None
    if present:
        own["node", "control"] = present.node.control
    if present or keep_page:
        web = (present or saved.config).web
        own |= {("web", "enabled"): web.enabled, ("web", "listen"): web.listen}

    text = content.decode("utf-8-sig").replace("\r\n", "\n")
    tables = tomllib.loads(text)
    for (table, key), here in own.items():
        if here != getattr(getattr(restored, table), key):
            tables.setdefault(table, {})[key] = file.setting_for(here) if isinstance(here, Path) else here
    return editing.rewrite(text, editing.without_nulls(tables)), notes


def _check_origin(manifest: dict[str, Any], node: Node, name: str, replace: bool) -> Iterator[str]:
    role, here = manifest.get("role"), node.certificate.role
    if manifest.get("fleet") not in (None, node.fleet_fingerprint):
        raise MavsecError(f"{name} is from another fleet than this gateway's, {node.fleet_fingerprint}")
    if role not in ROLES:
        yield f"{name} does not say which end it is from; check that its radios and endpoints are the {here} end's"
    elif role != here and not replace:
        raise Refusal("replace", f"{name} is a backup of the {role} end, and this gateway is the {here} end")
    elif role != here or manifest.get("name") != node.name:
        yield f"{name} is from another node than {node.name}; check its radios and endpoints"


def _check_logs(restored: Config, present: Config | None, folders: tuple[Path, ...], name: str) -> None:
    for key in ("folder", "seal_to"):
        path = getattr(restored.tlog, key)
        if path not in (None, present and getattr(present.tlog, key)) and not any(_within(path, f) for f in folders):
            raise MavsecError(f"{name} puts tlog.{key} at {path}, outside {folders[0]}; set that by hand")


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
