"""The blocking client. It imports little, so that `mavsec status` answers at once."""

import json
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, cast

from mavsec import toml
from mavsec.control.protocol import VERSION, ControlError, encode, socket_for
from mavsec.control.report import Reloaded, Report
from mavsec.errors import MavsecError
from mavsec.files import read_limited
from mavsec.system import channel

__all__ = ["Client", "ControlError", "NotRunningError"]


class NotRunningError(ControlError):
    def __init__(self, message: str) -> None:
        super().__init__("not_running", message)


class NotAnsweringError(NotRunningError):
    """A gateway holds the socket, and does not answer."""

    def __init__(self, timeout: float) -> None:
        super().__init__(f"the gateway did not answer within {timeout:g} s; restart it if it stays so")


class Client:
    """One connection, for one thread. Whatever it borrows from the gateway goes back when it closes."""

    def __init__(self, path: Path, timeout: float = 10.0) -> None:
        """Connects to the gateway that runs with this configuration file, or with this folder of keys."""
        self._timeout = timeout
        self._buffer = b""
        self._events: deque[Any] = deque(maxlen=4096)
        for address in _addresses(Path(path)):
            try:
                self._socket = channel.connect(address, timeout)
                return
            except (BlockingIOError, TimeoutError):  # a frozen gateway's backlog fills up
                raise NotAnsweringError(timeout) from None
            except OSError:
                continue
        raise NotRunningError(f"no gateway is running with {path}; start it with `mavsec run`, or check --config")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def status(self) -> Report:
        return cast(Report, self.call("status"))

    def reload(self, force: bool = False) -> Reloaded:
        """Reads the configuration file and the keys again. A refusal or a mistake in them changes nothing."""
        return cast(Reloaded, self.call("reload", force=force))

    def preview(self, text: str) -> Reloaded:
        """What a reload would do if the configuration file held this text."""
        return cast(Reloaded, self.call("preview", text=text))

    def dismiss(self, system: int | None = None, force: bool = False) -> list[int]:
        """Has the gateway forget a vehicle that has gone, or all that have. Returns their ids."""
        return cast(list[int], self.call("dismiss", system=system, force=force))

    @contextmanager
    def released(self, radio: str | None = None, force: bool = False) -> Iterator[None]:
        """Has the gateway close a radio's device for the block. `radio` is a name or a device; one radio needs none."""
        self.call("release", radio=radio, force=force)
        try:
            yield
        finally:
            with suppress(NotRunningError):
                self.call("resume")

    def call(self, method: str, **params: Any) -> Any:
        with suppress(OSError):  # a gateway that refuses us says why before it closes
            self._socket.sendall(encode(method=method, params=params))
        deadline = time.monotonic() + self._timeout
        while (reply := self._next(deadline)) is not None:
            if "event" in reply:
                self._events.append(reply["event"])
            elif "error" in reply:
                raise ControlError(reply["error"]["code"], reply["error"]["message"])
            else:
                return reply["result"]
        self.close()  # or the late answer would be taken for the next one
        raise NotAnsweringError(self._timeout)

    def event(self, timeout: float) -> Any:
        """The next event, or None if none comes in time."""
        if self._events:
            return self._events.popleft()
        reply = self._next(time.monotonic() + timeout)
        return reply and reply["event"]

    def _next(self, deadline: float) -> dict[str, Any] | None:
        while b"\n" not in self._buffer:
            try:
                self._socket.settimeout(max(deadline - time.monotonic(), 0.0))
                data = self._socket.recv(65_536)
            except (TimeoutError, BlockingIOError):
                return None
            except OSError:
                data = b""
            if not data:
                raise NotRunningError("the gateway has stopped; see its log")
            self._buffer += data
        line, _, self._buffer = self._buffer.partition(b"\n")
        reply: dict[str, Any] = json.loads(line)
        if reply["version"] != VERSION:
            raise ControlError("version", "the running gateway is another version of mavsec; restart it")
        return reply


def _addresses(path: Path) -> Iterator[str]:
    """The gateway's own socket serves only its user and root. Anyone else needs the file that `node.control` names."""
    with suppress(MavsecError, ValueError, LookupError, TypeError):
        # Not the whole model: a gateway must stay reachable while its file holds a mistake.
        control = toml.loads(read_limited(path, toml.MAX_SIZE).decode("utf-8-sig"))["node"]["control"]
        yield str(path.parent / os.path.expanduser(control))
    yield socket_for(path)
