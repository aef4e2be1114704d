"""`rf-bench serve`: the far machine lends its radio over TCP, so that one clock times both ends.

Each line is answered with `ok` or `error TEXT`. After `open`, the connection carries the port's bytes.

    rf-bench 1 ping
    rf-bench 1 open BAUD
"""

import select
import socket
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from mavsec.errors import MavsecError
from rfbench.results.model import printable
from rfbench.testbed.device import LONGEST_WAIT, Device, serial_device

GREETING = "rf-bench 1"
DEFAULT_PORT = 14599
LONGEST_LINE = 400
PATIENCE = 5.0


def address(text: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{text.strip()}")
        if parts.hostname and not parts.path:
            return parts.hostname, DEFAULT_PORT if parts.port is None else parts.port
    except ValueError:
        pass
    raise MavsecError(f"{text!r} is no address; write HOST or HOST:PORT")


def _line(connection: socket.socket) -> str:
    """Byte by byte, since what follows belongs to the radio."""
    line = b""
    while len(line) < LONGEST_LINE and (byte := connection.recv(1)) not in (b"", b"\n"):
        line += byte
    return printable(line.decode(errors="replace"))


def _prepare(connection: socket.socket) -> None:
    connection.settimeout(PATIENCE)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)


def _far_end(name: str, connection: socket.socket) -> Device:
    connection.setblocking(False)
    return Device(name, connection)


@contextmanager
def borrow(where: str, baud: int) -> Iterator[tuple[Device, float]]:
    """The far radio, and the network's round trip in seconds."""

    def ask(request: str) -> float:
        start = time.monotonic()
        connection.sendall(f"{GREETING} {request}\n".encode())
        answer = _line(connection)
        if answer != "ok":
            cause = answer.removeprefix("error ") if answer.startswith("error ") else "this is not `rf-bench serve`"
            raise MavsecError(f"{where}: {cause}")
        return time.monotonic() - start

    try:
        connection = socket.create_connection(address(where), PATIENCE)
    except (OSError, UnicodeError) as error:
        raise MavsecError(f"cannot reach {where} ({error}); start `rf-bench serve` there") from error
    with connection:
        try:
            _prepare(connection)
            round_trip = statistics.median(ask("ping") for _ in range(9))
            ask(f"open {baud}")
        except OSError as error:
            raise MavsecError(f"{where} does not answer ({error}); check that it is `rf-bench serve`") from error
        yield _far_end(where, connection), round_trip


def listen(where: str) -> socket.socket:
    try:
        family, *_, place = socket.getaddrinfo(*address(where), type=socket.SOCK_STREAM)[0]
        return socket.create_server(place, family=family)
    except (OSError, UnicodeError) as error:
        raise MavsecError(f"cannot listen on {where} ({error}); choose another --listen") from error


def serve(listener: socket.socket, path: str, log: Callable[[str], object]) -> None:
    """One client at a time, for ever. The port is open only while a client has it."""
    while True:
        while not select.select([listener], [], [], LONGEST_WAIT)[0]:
            pass
        connection, (host, *_) = listener.accept()
        with connection:
            try:
                _prepare(connection)
                baud = _agree(connection)
                with serial_device(path, baud) as radio:
                    connection.sendall(b"ok\n")
                    log(f"{host} has {path} at {baud} baud")
                    log(_relay(listener, _far_end(host, connection), radio))
            except (MavsecError, OSError) as error:
                log(str(error))
                with suppress(OSError):
                    connection.sendall(f"error {error}\n".encode())


def _agree(connection: socket.socket) -> int:
    for _ in range(100):
        request = _line(connection).removeprefix(f"{GREETING} ").split()
        if request == ["ping"]:
            connection.sendall(b"ok\n")
        elif len(request) == 2 and request[0] == "open" and request[1].isdecimal():
            return int(request[1])
        else:
            break
    raise MavsecError("the two ends are different versions of rf-bench; install the same")


def _relay(listener: socket.socket, client: Device, radio: Device) -> str:
    """Until either side goes; returns which."""
    watched: list[Device | socket.socket] = [client, radio, listener]
    while True:
        ready = select.select(watched, [], [], LONGEST_WAIT)[0]
        try:
            for source, sink in (client, radio), (radio, client):
                if source in ready:
                    sink.write(source.read(0))
        except MavsecError as error:
            return str(error)
        if ready == [listener]:
            with suppress(OSError), listener.accept()[0] as other:
                other.sendall(b"error another rf-bench is using it\n")
