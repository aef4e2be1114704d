"""The page of `mavsec ground`. It is a process beside the gateway, so it is there to mend one that cannot start."""

import socket
from contextlib import suppress

from mavsec.config.address import host_and_port, is_loopback, join_host
from mavsec.ground.child import Child
from mavsec.operations import access, store
from mavsec.operations.config_file import ConfigFile


class Page:
    def __init__(self, file: ConfigFile) -> None:
        self._file, self._folder = file, access.default_folder(file.path)
        self._child: Child | None = None
        self._answered: str | None = None

    @property
    def last_words(self) -> str:
        return self._child.last_words if self._child else ""

    def follow(self, own_gateway: bool) -> None:
        """A gateway that someone else has started has a page of its own."""
        if not (own_gateway and self._file.read().config.web.enabled):
            self.close()
        elif not self._child:
            store.remove(self._folder / access.ADDRESS_FILE)
            path, self._answered = self._file.path, None
            self._child = Child(["mavsec.web", "--config", str(path)], path.with_suffix(".page.log"))

    def close(self) -> None:
        if self._child:
            self._child.close()
            self._child = None
            store.remove(self._folder / access.ADDRESS_FILE)

    def link(self, path: str) -> str | None:
        """Only once the page listens, and with the one-time code until there is a password."""
        web, noted = self._file.read().config.web, store.read(self._folder / access.ADDRESS_FILE, listen=str)
        if not web.enabled or self.last_words or (self._child and not noted):
            return None
        host, port = host_and_port(noted["listen"] if noted else web.listen)
        place = "localhost" if host in ("0.0.0.0", "::") else host, port
        address = f"{'http' if is_loopback(host) else 'https'}://{join_host(*place)}"
        if address != self._answered:
            with suppress(OSError):
                socket.create_connection(place, 1).close()
                self._answered = address
        code = access.stored_code(self._folder)
        return address + (f"/login?code={code}&next={path}" if code else path) if address == self._answered else None
