"""Takes a first-boot file, a node's bundle and a fleet's update into the data partition.

`Change.read` refuses whatever it can before anything is written. `Change.apply` may be repeated with the same
result, so the card's own files serve as the log from which a boot after a power cut does it again.
"""

import os
import shutil
import tempfile
import tomllib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import tomlkit

from mavsec import files, keys
from mavsec.appliance.boot_files import key_files, update_files
from mavsec.appliance.host import run
from mavsec.appliance.layout import SETUP_FILE, Layout
from mavsec.appliance.settings import Settings
from mavsec.appliance.setup_file import SetupFile
from mavsec.appliance.storage import EMPTY_CONFIG
from mavsec.config import Config
from mavsec.errors import MavsecError
from mavsec.operations import access
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.node_keys import NodeKeys

NEEDED_SPACE = 256 << 10


@dataclass(frozen=True)
class Change:
    setup: SetupFile
    node: keys.Node | None
    update: tuple[bytes, str] | None = None
    """A fleet's update and its name. `node` has taken it already."""

    @classmethod
    def read(cls, setups: dict[str, bytes], bundles: dict[str, bytes]) -> Self:
        """From the card's files, by name. Raises MavsecError."""
        for name, content in setups.items():
            if content.startswith(b"{\\rtf"):
                raise MavsecError(f"{name}: is rich text; save it as plain text, named {SETUP_FILE}")
        parsed = [SetupFile.parse(content, name) for name, content in setups.items()]
        filled = [setup for setup in parsed if not setup.empty]
        updates = [(bundles[name], name) for name in update_files(bundles)]
        for names in ([setup.source for setup in filled], key_files(bundles), update_files(bundles)):
            if len(names) > 1:
                raise MavsecError(f"{' and '.join(names)}: leave only the one that is meant for this device")
        node = next((keys.Node.from_bytes(bundles[name], name) for name in key_files(bundles)), None)
        if node and updates:
            node = node.updated(*updates[0])
        return cls(filled[0] if filled else SetupFile.parse(b""), node, updates[0] if updates else None)

    @property
    def empty(self) -> bool:
        return self.setup.empty and self.node is None and self.update is None

    @property
    def erases(self) -> bool:
        return self.setup.tables.reset.what == "everything"

    def check_alone(self) -> None:
        """Whether it will do for a device that holds nothing yet."""
        self._check_keys(self.setup.laid_over(tomllib.loads(EMPTY_CONFIG)), None)

    def apply(self, layout: Layout) -> list[str]:
        """Returns a line for each thing done. A refusal (MavsecError) comes before the first write."""
        done = []
        if self.erases:
            self.check_alone()
            _erase_everything(layout)
            done.append("All keys, settings and logs were erased.")
        space = os.statvfs(layout.data)
        if space.f_bfree * space.f_frsize < NEEDED_SPACE or (space.f_files and space.f_ffree < 16):
            raise MavsecError('the data partition is full; delete logs in the web page, or reset "everything"')
        with layout.as_service(), files.explained("write", layout.state):
            done += self._apply_to_gateway(layout) + self._apply_to_page(layout)
        with files.explained("write", layout.system):
            return done + self._apply_to_system(layout)

    def _check_keys(self, config: Config, stored: keys.Node | None) -> None:
        node = self.node or stored
        if "radio" in self.setup.gateway and config.radio and node is None:
            raise MavsecError(f"{self.setup.source}: a radio needs this node's key; copy node.key beside this file")
        if self.update and node is None:
            raise MavsecError(f"{self.update[1]}: this device has no key to update; copy node.key beside it")
        if self.node and self.node.private_key is None and config.node.coprocessor is None:
            raise MavsecError(f"the private key of {self.node.name} is on a coprocessor; enrol it on the device itself")

    def _apply_to_gateway(self, layout: Layout) -> list[str]:
        done, file, node_keys = [], ConfigFile(layout.config), NodeKeys(layout.state)
        stored = file.read()
        document = tomlkit.parse(EMPTY_CONFIG if stored.error or not stored.content else stored.text)
        document.setdefault("node", {}).setdefault("state", str(Layout().state))
        config = self.setup.laid_over(document.unwrap())
        self._check_keys(config, node_keys.node())

        if self.node:
            # Putting a key on the card is the answer to "replace?", and nobody is there to ask.
            changed = node_keys.install(self.node, replace=True)
            done.append(f"Key: {self.node.name} ({self.node.certificate.role}), {self.node.certificate.fingerprint}")
            done += [f"Note: {note}." for note in changed.notes]
        if self.update:
            changed = node_keys.update(*self.update)
            done += [f"Update: {changed.message}", *(f"Note: {note}." for note in changed.notes)]
        leaves_chip = self.node and self.node.private_key and config.node.coprocessor
        if leaves_chip:
            del document["node"]["coprocessor"]
        elif not self.setup.gateway:
            return done
        for name, table in self.setup.gateway.items():
            if table != document.unwrap().get(name):
                document.pop(name, None)
                if table:
                    document[name] = table
        if kept := file.keep_damaged():
            done.append(f"The gateway's stored settings were damaged. They are kept as {kept.name}.")
        file.write(stored.encode(tomlkit.dumps(document)), files.PRIVATE)
        done += [f"Radio: {radio.model} on {radio.device}" for radio in config.radio]
        return done + [
            f"Endpoint: {endpoint.url}" + (" (open to its network)" if endpoint.address().exposed else "")
            for endpoint in config.endpoint
        ]

    def _apply_to_page(self, layout: Layout) -> list[str]:
        tables = self.setup.tables
        if tables.web.password is not None:
            access.set_password(layout.web, tables.web.password)
            return ["The web password was set."]
        if tables.reset.what == "password":
            access.new_code(layout.web)
            return ["The web password and the API tokens were forgotten."]
        return []

    def _apply_to_system(self, layout: Layout) -> list[str]:
        tables, old, done = self.setup.tables, Settings(), []
        with suppress(MavsecError):  # damaged, as every boot reports until a card's file replaces it
            old = Settings.load(layout.settings)
        new = replace(
            old,
            name=tables.device.name or old.name,
            wifi=tables.wifi.applied_to(old.wifi),
            ssh_keys=old.ssh_keys if tables.ssh.key is None else tables.ssh.key,
        )
        if new.ssh_keys and not layout.host_key.exists():
            with tempfile.TemporaryDirectory(dir=layout.run) as folder:
                run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", Path(folder, "key"))
                files.write_atomic(layout.host_key, Path(folder, "key").read_bytes())
        if tables.device.name:
            done.append(f"Name: {new.name}")
        if tables.wifi.model_fields_set:
            role = {"off": "off", "client": "joins", "ap": "makes"}[new.wifi.mode]
            role = role if role == "off" or layout.has_wifi_firmware else "none in this image; stored"
            done.append("Wi-Fi: off" if role == "off" else f'Wi-Fi: {role} "{new.wifi.ssid}" ({new.wifi.country})')
        if tables.ssh.key is not None:
            done.append("SSH: off")
            if new.ssh_keys:
                done[-1] = f"SSH: on, host key {run('ssh-keygen', '-l', '-f', layout.host_key).stdout.split()[1]}"
        if done:
            new.save(layout.settings)
        return done


def _erase_everything(layout: Layout) -> None:
    """The four folders stay, with their owners. What a repair found goes too: it may hold keys."""
    with files.explained("erase", layout.data):
        for folder in (layout.state, layout.web, layout.system, layout.journal, layout.data / "lost+found"):
            for path in folder.iterdir() if folder.is_dir() else ():
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()
        files.sync_folder(layout.state)
