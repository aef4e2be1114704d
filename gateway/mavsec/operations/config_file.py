"""The configuration file as an operation finds it: it may be missing or wrong, and others may edit it."""

import codecs
import hashlib
import os
import re
import shutil
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mavsec import files
from mavsec.config import Config, ConfigError, editing, parse_config, validate_config
from mavsec.config.loading import check_depth
from mavsec.keys.store import NODE_FILE
from mavsec.toml import MAX_SIZE


def revision_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@dataclass(frozen=True)
class Saved:
    content: bytes
    config: Config
    """If there is an `error`, the last good one, or the defaults."""
    error: ConfigError | None

    @property
    def usable(self) -> bool:
        """Neither damaged, nor missing or emptied."""
        return not self.error and bool(self.config.model_fields_set)

    @property
    def revision(self) -> str:
        return revision_of(self.content)

    @property
    def text(self) -> str:
        return self.content.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    @property
    def tables(self) -> dict[str, Any] | None:
        """The values as written, with no defaults."""
        return None if self.error else tomllib.loads(self.text)

    def encode(self, text: str) -> bytes:
        """With this file's line ends and byte-order mark."""
        content = text.removeprefix("\ufeff").replace("\r\n", "\n").encode()
        mark = codecs.BOM_UTF8 if self.content.startswith(codecs.BOM_UTF8) else b""
        return mark + (content.replace(b"\n", b"\r\n") if b"\r\n" in self.content else content)


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._saved = Saved(b"", parse_config(b"", self.path), None)
        self.last_good: Config | None = None
        """The last usable settings that were read."""

    def read(self) -> Saved:
        """A missing file is an empty one."""
        with files.explained("read", self.path):
            content = self._head() if self.path.exists() else b""
        saved = self._saved
        if content != saved.content:
            try:
                saved = Saved(content, parse_config(content, self.path), None)
            except ConfigError as error:
                saved = Saved(content, saved.config, error)
            self._saved = saved
            self.last_good = saved.config if saved.usable else self.last_good
        return saved

    def _head(self) -> bytes:
        """Enough to show a file that is too large, which is then a mistake like any other."""
        with self.path.open("rb") as file:
            return file.read(4 * MAX_SIZE)

    def keep_damaged(self) -> Path | None:
        """Before a file with mistakes is replaced unseen, this copies it aside, and says where."""
        if not self.read().error:
            return None
        kept = self.path.with_name(self.path.name + ".damaged")
        with files.explained("write", kept), self.path.open("rb") as damaged, files.atomic_file(kept) as copy:
            shutil.copyfileobj(damaged, copy)
        return kept

    def write(self, content: bytes, new_mode: int = files.PUBLIC) -> None:
        with files.explained("write", self.path):
            files.write_atomic(self.path, content, mode=None if self.path.exists() else new_mode)

    def text_for(self, tables: Mapping[str, Any]) -> str:
        """The text of a file without mistakes, changed to hold these values. It keeps its comments."""
        check_depth(tables, self.path)
        saved, wanted = self.read(), editing.without_nulls(dict(tables))
        node = wanted.get("node", {})
        if wanted.get("radio") and isinstance(node, dict) and "state" not in node:
            wanted = {"node": {}, **wanted} | {"node": {**node, "state": self.setting_for(self.keys_folder())}}
        validate_config(wanted, self.path)
        # A table that holds only comments keeps its heading, and a form's empty table gets none.
        present = saved.tables or {}
        return editing.rewrite(saved.text, {k: v for k, v in wanted.items() if v or (v == {} and k in present)})

    def name_coprocessor(self, device: str | None) -> None:
        """Names the device that holds the private key. Keys cannot go back, so there is no trial. Needs a reload."""
        saved = self.read()
        if saved.config.node.coprocessor != (device and Path(device)):
            tables = saved.tables or {}
            tables["node"] = tables.get("node", {}) | {"coprocessor": device}
            self.write(saved.encode(self.text_for(tables)))

    @property
    def default_keys(self) -> Path:
        return self.path.with_name(self.path.name.removesuffix(".toml") + ".keys")

    def keys_folder(self, *guesses: Path) -> Path:
        """Where the file says. If it is damaged, missing or silent: the first likely place that holds a node."""
        saved = self.read()
        if saved.config.node.state and not saved.error:
            return saved.config.node.state
        last = self.last_good.node.state if self.last_good else None
        stated = [] if saved.usable else [last, self._salvaged(saved, "node", "state")]
        places = [*filter(None, stated), self.default_keys, self.path.parent, *guesses]
        return next((place for place in places if os.path.exists(place / NODE_FILE)), places[0])

    def setting_for(self, path: Path) -> str:
        """A path as the file should give it: relative if it lies beside the file, so that the two can move together."""
        return str(path.relative_to(self.path.parent) if path.is_relative_to(self.path.parent) else path)

    @property
    def default_logs(self) -> Path:
        """Two gateways may share the settings' folder."""
        return self.path.with_name(self.path.name.removesuffix(".toml") + ".logs")

    def logs_folder(self) -> Path | None:
        """Where the file says. If it is damaged or missing: where it said so before, or still seems to."""
        saved = self.read()
        if saved.usable:
            return saved.config.tlog.folder
        return (self.last_good and self.last_good.tlog.folder) or self._salvaged(saved, "tlog", "folder")

    def _salvaged(self, saved: Saved, table: str, key: str) -> Path | None:
        line = re.search(rf"^[ \t]*(?:{table}\.)?({key}[ \t]*=.*)", saved.text, re.MULTILINE)
        try:
            return getattr(getattr(parse_config(f"{table}.{line[1]}", self.path), table), key) if line else None
        except ConfigError:
            return None
