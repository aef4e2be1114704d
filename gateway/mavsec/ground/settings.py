"""What `mavsec ground` writes: the first configuration, the ground's key, and where the radio is."""

from contextlib import suppress
from pathlib import Path

from mavsec import files, keys
from mavsec.errors import MavsecError
from mavsec.keys import Node, store
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.node_keys import Changed, NodeKeys
from mavsec.operations.running import connected
from mavsec.radios import probe, setup

_FIRST = """\
# `mavsec ground` made this file, and keeps the radio's device in it up to date.

[[endpoint]]
url = "udpout:127.0.0.1:14550" # Mission Planner and QGroundControl listen here

[web]
enabled = true
listen = "127.0.0.1:8080"
"""


def begin(path: Path) -> ConfigFile:
    """Makes the file if there is none. Raises ConfigError for one with mistakes, which is left as it is."""
    file = ConfigFile(path)
    if not file.read().content.strip():
        with files.explained("make", file.path.parent):
            files.make_folder(file.path.parent)
        file.write(_FIRST.encode())
    if error := file.read().error:
        raise error
    return file


def take_key(file: ConfigFile, path: Path, replace: bool = False, force: bool = False) -> Changed:
    """`path` is a bundle, a node's folder, or the folder that `mavsec pair` made."""
    if path.is_dir():
        path = next((each for each in _places(path) if each.is_file()), path / store.NODE_FILE)
    own = NodeKeys.of(file)
    node = own.read_bundle(files.read_limited(path, keys.MAX_FILE_SIZE), str(path), "ground")
    return own.install(node, replace=replace, force=force)


def key_in(folder: Path) -> Path | None:
    """The ground's key that lies there, unless several different ones do."""
    found = {}
    for path in (*_places(folder), *sorted(folder.glob("*.bundle"))):
        with suppress(MavsecError):
            if path.is_file() and (node := keys.read_key_file(path, Node.from_bytes)).certificate.role == "ground":
                found[node.certificate.fingerprint] = path
    return found.popitem()[1] if len(found) == 1 else None


def use_radio(file: ConfigFile, found: setup.Report) -> None:
    """Makes it the one radio. An entry that is there keeps all that the radio did not report otherwise."""
    saved = file.read()
    if saved.error:
        raise saved.error
    tables = saved.tables or {}
    [entry] = tables.get("radio") or [{}]
    entry |= {key: value for key, value in found.profile_settings.items() if key in entry}
    probe.remember(file.keys_folder(), found)
    entry |= {"device": found.device, "model": found.model}
    file.write(saved.encode(file.text_for(tables | {"radio": [entry]})))
    with connected(file.path) as gateway:
        if gateway:
            gateway.reload(force=True)  # a vehicle may be armed, but there is no link to cut


def _places(folder: Path) -> tuple[Path, Path]:
    return folder / store.NODE_FILE, folder / "ground" / store.NODE_FILE
