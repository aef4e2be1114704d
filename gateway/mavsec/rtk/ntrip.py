"""An NTRIP client.

It asks in version 2, which is HTTP. A caster of version 1 answers the same request with `ICY 200 OK` and bare bytes, or
with `SOURCETABLE 200 OK` and its list of mount points.
"""

import asyncio
import base64
import dataclasses
import math
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass

import h11

from mavsec.config.rtk import Caster
from mavsec.control.companion import SourceCause
from mavsec.errors import MavsecError
from mavsec.rtk.position import Position
from mavsec.system import sockets
from mavsec.system.threads import in_thread

PATIENCE = 10.0
"""Seconds to connect and be answered."""
READ_SIZE = 2048
MAX_TABLE = 4 << 20
TABLE_PATIENCE = 30.0


class SourceError(MavsecError):
    def __init__(self, cause: SourceCause, text: str) -> None:
        super().__init__(text)
        self.cause: SourceCause = cause


@dataclass(frozen=True)
class Mount:
    source: str
    """For `rtk.source`."""
    name: str
    place: str
    format: str
    systems: str
    needs_position: bool
    needs_login: bool
    kilometres: float | None


class Connection:
    """An answer's body."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.is_table = False
        self._reader, self._writer = reader, writer
        self._http: h11.Connection | None = None

    async def ask(self, caster: Caster, login: tuple[str, str] | None, gga: bytes | None) -> None:
        headers = [("Host", caster.place), ("Ntrip-Version", "Ntrip/2.0"), ("User-Agent", "NTRIP mavsec")]
        if login:
            headers.append(("Authorization", f"Basic {base64.b64encode(':'.join(login).encode()).decode()}"))
        if gga:
            headers.append(("Ntrip-GGA", gga.decode().strip()))
        http = h11.Connection(h11.CLIENT)
        request = h11.Request(method="GET", target=caster.path, headers=[*headers, ("Connection", "close")])
        self._writer.write(http.send(request) + http.send(h11.EndOfMessage()))
        line = await self._reader.readline()
        _check(line, caster, login is not None)
        self.is_table = line.startswith(b"SOURCETABLE")
        if line.startswith(b"HTTP/"):
            self._http = http
            http.receive_data(line)
            response = await self._event(http)
            assert isinstance(response, h11.Response)
            self.is_table = dict(response.headers).get(b"content-type", b"").lower().startswith(b"gnss/sourcetable")

    async def read(self) -> bytes:
        """Nothing at the end."""
        if self._http is None:
            return await self._reader.read(READ_SIZE)
        event = await self._event(self._http)
        return bytes(event.data) if isinstance(event, h11.Data) else b""

    def send(self, sentence: bytes) -> None:
        if not self._writer.transport.get_write_buffer_size():
            self._writer.write(sentence)

    async def _event(self, http: h11.Connection) -> object:
        while (event := http.next_event()) is h11.NEED_DATA:
            http.receive_data(await self._reader.read(READ_SIZE))
        return event


@asynccontextmanager
async def connect(
    caster: Caster, login: tuple[str, str] | None = None, gga: bytes | None = None
) -> AsyncIterator[Connection]:
    """Raises SourceError, also for what goes wrong with the connection inside the block."""
    with _explained(caster):
        async with asyncio.timeout(PATIENCE):
            reader, writer = await _open(caster)
        try:
            connection = Connection(reader, writer)
            async with asyncio.timeout(PATIENCE):
                await connection.ask(caster, login, gga)
            yield connection
        finally:
            writer.transport.abort()


async def list_mounts(caster: Caster, near: Position | None) -> list[Mount]:
    """Those that give RTCM 3, nearest first. The caster is told neither the position nor a login."""
    table = bytearray()
    async with connect(dataclasses.replace(caster, mount="")) as connection, asyncio.timeout(TABLE_PATIENCE):
        while b"ENDSOURCETABLE" not in table[-2 * READ_SIZE :] and (data := await connection.read()):
            table += data
            if len(table) > MAX_TABLE:
                raise SourceError("refused", f"{caster.place} sends more than any list of mount points; check the port")
    if b"ENDSOURCETABLE" not in table and b"STR;" not in table:
        raise SourceError("refused", f"{caster.place} gives no list of mount points; check the address and the port")
    mounts = [mount for line in table.decode(errors="replace").split("\n") if (mount := _mount(caster, line, near))]
    return sorted(mounts, key=lambda mount: (math.inf if mount.kilometres is None else mount.kilometres, mount.name))


def _mount(caster: Caster, line: str, near: Position | None) -> Mount | None:
    fields = ["".join(filter(str.isprintable, field)).strip() for field in line.split(";")]
    kind, name, place, form, _, _, systems, _, _, north, east, nmea, _, _, _, login, *_ = fields + [""] * 16
    if kind != "STR" or not name or (form and not form.upper().replace(" ", "").startswith("RTCM3")):
        return None
    kilometres = None
    with suppress(ValueError):
        base = Position(float(north), float(east))
        if near and abs(base.latitude) <= 90 and abs(base.longitude) <= 360 and (base.latitude or base.longitude):
            kilometres = near.kilometres_to(base)
    source = str(dataclasses.replace(caster, mount=name))
    return Mount(source, name, place, form, systems, nmea == "1", login in ("B", "D"), kilometres)


def unknown_mount(caster: Caster) -> SourceError:
    cure = "choose one from its list, with the same capitals, or wait if that base is switched off"
    return SourceError("mount", f"{caster.place} has no mount point {caster.mount}; {cure}")


def _check(line: bytes, caster: Caster, logged_in: bool) -> None:
    """Nothing that the caster says is quoted, since it may repeat the login."""
    protocol, status, *_ = [*line.split(), b"", b""]
    if status == b"401" or b"bad password" in line.lower():
        if logged_in:
            raise SourceError("password", f"{caster.place} refuses the user name or the password; enter them again")
        raise SourceError("no_password", f"{caster.place} needs a login; enter your user name and password")
    if status == b"404" and caster.mount:
        raise unknown_mount(caster)
    if not (protocol.startswith((b"HTTP/", b"ICY", b"SOURCETABLE")) and len(status) == 3 and status.isdigit()):
        scheme = "" if caster.tls else ", or write ntrips:// if it needs TLS"
        raise SourceError("refused", f"{caster.place} does not answer as a caster does; check the port{scheme}")
    if status != b"200":
        cure = "check that your account covers this mount point, and is not in use elsewhere"
        raise SourceError("refused", f"{caster.place} refuses with status {int(status)}; {cure}")


async def _open(caster: Caster) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    # The loop's own look-up uses a thread that would hold up the gateway's exit.
    places = await in_thread(lambda: socket.getaddrinfo(caster.host, caster.port, type=socket.SOCK_STREAM))
    context = await in_thread(ssl.create_default_context) if caster.tls else None
    name, failure = caster.host if caster.tls else None, OSError()
    for *_, place in places:
        try:
            async with asyncio.timeout(PATIENCE / min(len(places), 2)):
                return await asyncio.open_connection(str(place[0]), caster.port, ssl=context, server_hostname=name)
        except ssl.SSLError:
            raise
        except OSError as error:
            failure = error
    raise failure


@contextmanager
def _explained(caster: Caster) -> Iterator[None]:
    place = caster.place
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        text = f"the certificate of {place} is not trusted ({error.verify_message})"
        raise SourceError("certificate", f"{text}; check the host's name, and this machine's date") from None
    except ssl.SSLError:
        raise SourceError("refused", f"TLS fails with {place}; check the port, or write ntrip:// for none") from None
    except socket.gaierror:
        text = f"the name {caster.host} is not known; check it, and this gateway's internet connection"
        raise SourceError("unreachable", text) from None
    except (ConnectionResetError, ConnectionAbortedError, BrokenPipeError, h11.RemoteProtocolError, ValueError):
        raise closed(caster) from None
    except OSError as error:
        reason = sockets.reason(error.errno).lower() if error.errno else "no answer"
        text = f"{place} cannot be reached ({reason}); check the address, and this gateway's internet connection"
        raise SourceError("unreachable", text) from None


def closed(caster: Caster) -> SourceError:
    cure = "if that goes on, check that your account is not in use elsewhere"
    return SourceError("closed", f"{caster.place} broke off the connection; {cure}")
