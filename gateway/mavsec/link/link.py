"""One end of a link: the engine, and what it calls back."""

import math
import os
from collections.abc import Callable, Hashable, Sequence
from itertools import count
from math import trunc  # twice as fast as int()
from types import TracebackType
from typing import Any, NamedTuple

from mavsec import ciphers
from mavsec._engine import ffi, lib
from mavsec.ciphers.base import CipherFactory
from mavsec.handshake import Handshaker
from mavsec.keys import Certificate, Node, certificate
from mavsec.link import report
from mavsec.link.bonds import Bonds, memory
from mavsec.link.floor import Seat, Seated
from mavsec.link.jobs import Jobs
from mavsec.link.settings import Settings
from mavsec.link.status import Correspondent, Event, Received, Signal, Status, seconds
from mavsec.link.wording import Wording

MAX_MESSAGE: int = lib.MAVSEC_MAX_MESSAGE

_SIGNAL_LIFETIME = 12.0  # an idle link draws a report with each keepalive
_MOST_SOURCES = 64
_TRAY = ffi.typeof("tray *")
_send, _receive, _poll = lib.mavsec_link_send, lib.mavsec_link_receive, lib.mavsec_link_poll
_new = tuple.__new__  # a named tuple's own takes twice as long


class Output(NamedTuple):
    data: bytes
    """Write this to the radio now."""
    frames: list[bytes]
    events: list[Event]
    deadline: float
    """Poll again by then."""
    places: Sequence[int] = ()
    """Of each frame, in the order in which the peer took them. They count on across paths, and wrap at 32 bits."""
    has_messages: bool = False
    """`Link.messages` has some."""
    steers: bool = False
    """The autopilot should be told `Status.txbuf` at once."""


class Link:
    """`now` is in seconds, on any clock that never goes back. Call `poll` after a run of other calls."""

    def __init__(
        self,
        settings: Settings,
        node: Node,
        handshaker: Handshaker | None = None,
        cipher: CipherFactory | None = None,
        random: Callable[[int], bytes] = os.urandom,
        wake: Callable[[], None] = lambda: None,
        bonds: Bonds | None = None,
        seat: Seat | None = None,
    ) -> None:
        """`wake` is called, from any thread, when the link wants a poll before its deadline.

        Links with the same `bonds` are paths of one peer where they reach the same one. A ground's links whose seats
        have one floor share a radio: give each all its bytes.
        """
        if seat and settings.fixed_rate:
            raise ValueError("vehicles cannot share a radio at a fixed rate")
        self.settings, self.node = settings, node
        self.correspondent: Correspondent | None = None
        self.destination: Hashable = None
        """Where the last poll's data goes: the `source` of what it answers, or of the peer's newest unit."""
        self._wording = Wording(settings, node.certificate.role == "ground")
        self._jobs = Jobs(cipher or ciphers.software(settings.cipher), handshaker or node.handshaker(), random, wake)
        self._own_handshaker, self._bonds, self._seat = handshaker is None, bonds or Bonds(random, peers=2), seat
        self._data, self._now, self._session = b"", 0.0, 0
        self._frames: list[bytes] = []
        self._places: list[int] = []
        self._events: list[Event] = []
        self._messages: list[bytes] = []
        self._failure: BaseException | None = None
        self._guarded = self._updates = self._steers = False
        self._signal: tuple[Signal, float] | None = None
        self._numbers, self._addresses = count(1), dict[Hashable, int]()
        self._sources: dict[int, Hashable] = {}
        self._handle, self._contact = ffi.new_handle(self), ffi.new("mavsec_contact *")
        self._duty = seat.floor.duty if seat else ffi.new("mavsec_duty *")
        self._tray = ffi.new(_TRAY, {"owner": self._handle, "spill": lib._link_spill})
        host = {name: getattr(lib, f"_link_{name}") for name in ("write", "message", "event", "work", "request")}
        host |= {"deliver": ffi.addressof(lib, "tray_deliver"), "context": self._tray}
        host |= {"duty": self._duty, "bonds": self._bonds.native}
        native = settings.native(seat.node_id if seat else None)
        self._memory = memory(lib.mavsec_link_memory(native))
        self._engine = self._tray.link = lib.mavsec_link_start(
            self._memory, native, self._identity(node), ffi.new("mavsec_host *", host), random(32)
        )
        self._seated = Seated(self._engine, wake) if seat and not settings.radio.duplex else None

    def send(self, frame: bytes, now: float, arrived: float | None = None) -> bool:
        """Takes one whole MAVLink frame. False if the last deadline still holds, so that no poll is needed.

        `arrived` is when the frame reached this machine, if it has waited in a buffer since; its age counts from then.
        Without a session the frame is dropped: nothing waits for a link to come up.
        """
        at = trunc(now * 1e6)
        taken: int = _send(self._engine, frame, len(frame), at if arrived is None else trunc(arrived * 1e6), at)
        if taken < 0:
            raise ValueError("not one whole MAVLink frame")
        return taken > 0

    def receive(self, data: bytes, now: float, source: Hashable = None) -> bool:
        """Takes bytes from the radio, as its model's `receive_filter` gives them. `source` is a datagram's address.

        False if the last deadline still holds, so that no poll is needed. That is so for most parts of a unit.
        """
        self._now = now
        if isinstance(data, Received):
            for signal in data.signals:
                self._signal = signal, now
                lib.mavsec_link_radio_report(self._engine, signal.txbuf, int(now * 1e6))
        if self._seated and not self.listens:
            return False
        address = 0 if source is None else self._addresses.get(source) or self._enrol(source)
        due: bool = _receive(self._engine, data, len(data), address, trunc(now * 1e6))
        return due

    def poll(self, now: float) -> Output:
        self._now = now
        if self._jobs.waiting:
            self._jobs.resume()
        due = _poll(self._engine, trunc(now * 1e6))
        if self._failure:
            raise self._failure
        if self._tray.count:
            self._empty_tray()
        if (deadline := (due + 0.5) * 1e-6) < now:
            deadline = now
        news = self._data, self._frames, self._events, deadline, self._places, bool(self._messages), self._steers
        self._data, self._frames, self._events, self._places, self._steers = b"", [], [], [], False
        return _new(Output, news)

    def manage(self, message: bytes) -> bool:
        """Sends a message to the peer's gateway, whole and in order, with less priority than any frame.

        False if there is no session, or too many wait. Those that are under way when a session ends are lost with it.
        """
        if not 0 < len(message) <= MAX_MESSAGE:
            raise ValueError(f"a management message has 1 to {MAX_MESSAGE} bytes")
        return bool(lib.mavsec_link_manage(self._engine, message, len(message)))

    def messages(self) -> list[bytes]:
        """Those that the peer gave to `manage`, and that have arrived since the last call."""
        messages, self._messages = self._messages, []
        return messages

    @property
    def management_backlog(self) -> int:
        """Bytes given to `manage` that have not begun to cross."""
        return int(self._reached.backlog)

    @property
    def guarded(self) -> bool:
        """Set it while the peer's vehicle is armed: no other node then takes its place, however long it is silent."""
        return self._guarded

    @guarded.setter
    def guarded(self, guarded: bool) -> None:
        self._guarded = guarded
        lib.mavsec_link_allow(self._engine, guarded, self._updates)

    def allow_updates(self, allowed: bool) -> None:
        """Whether a ground and a vehicle that cannot link may open a session for `manage` alone."""
        self._updates = allowed
        lib.mavsec_link_allow(self._engine, self._guarded, allowed)

    @property
    def old_epoch(self) -> bool:
        """As in `Status`."""
        return bool(self._reached.old_epoch)

    @property
    def address(self) -> Hashable:
        """The `source` of the peer's newest authentic unit."""
        return self._sources.get(self._reached.address)

    @property
    def bond(self) -> Hashable:
        """Equal for links that are paths to one run of one peer. None without a session."""
        other = self.correspondent
        return other and (self._bonds, other.certificate.node_id, self._reached.run)

    @property
    def listens(self) -> bool:
        """False while another seat has the floor. What is given to `receive` is then ignored."""
        return not (self._seated and self._seat) or self._seat.floor.holder is self._seated

    def status(self, now: float) -> Status:
        native, other, wording = ffi.new("mavsec_status *"), self.correspondent, self._wording
        lib.mavsec_link_status(native, self._engine, int(now * 1e6))
        peer = bytes(other.certificate) if other and not other.update_only else None
        signal, at = self._signal or (None, -math.inf)
        status = report.status(native, self.settings, peer is not None, self.old_epoch, now)
        status.peer, status.warning = peer, wording.warning(now)
        status.problem = wording.problem(now) if status.state != "up" else None
        status.signal = signal.but(age=now - at) if signal and now - at < _SIGNAL_LIFETIME else None
        return status

    def update_node(self, node: Node, now: float) -> None:
        """Takes new keys, peers or revocations. The session ends only if its peer or our identity is gone."""
        old, self.node, self._now = self.node, node, now
        if (node.certificate, node.fleet_key) != (old.certificate, old.fleet_key) and self._own_handshaker:
            self._jobs.handshaker = node.handshaker()
        if self._standing(node) != self._standing(old) or (self.correspondent and self.correspondent.update_only):
            self._wording.clear()
            lib.mavsec_link_identify(self._engine, self._identity(node), int(now * 1e6))

    def close(self) -> None:
        """Gives up its place in a bond and on a floor."""
        lib.mavsec_link_close(self._engine)
        if self._seat and self._seated:
            self._seat.floor.leave(self._seated)

    @staticmethod
    def _standing(node: Node) -> object:
        return node.certificate, node.fleet_key, node.psk, node.peers, node.revoked, node.earlier

    def _identity(self, node: Node) -> Any:
        lists = ffi.new("uint32_t[]", sorted(node.peers)), ffi.new("uint32_t[]", sorted(node.revoked))
        self._arrays = *lists, ffi.new("uint8_t[]", b"".join(node.earlier))
        counts = len(node.peers), len(node.revoked), len(node.earlier)
        return ffi.new("mavsec_identity *", (bytes(node.certificate), node.fleet_key, node.psk, *self._arrays, *counts))

    @property
    def _reached(self) -> Any:
        lib.mavsec_link_contact(self._contact, self._engine)
        return self._contact

    def _enrol(self, source: Hashable) -> int:
        if len(self._sources) >= _MOST_SOURCES:
            oldest = next(number for number in self._sources if number != self._reached.address)
            del self._addresses[self._sources.pop(oldest)]
        number = self._addresses[source] = next(self._numbers) % 0xFFFF_FFFF + 1
        self._sources[number] = source
        return number

    def _empty_tray(self) -> None:
        tray = self._tray
        data, ends = ffi.buffer(tray.bytes, tray.size)[:], ffi.unpack(tray.ends, tray.count)
        frames, start = self._frames, 0
        for end in ends:
            frames.append(data[start:end])
            start = end
        self._places += ffi.unpack(tray.places, len(ends))
        tray.size = tray.count = 0

    def _hear(self, native: Any) -> None:
        if native.kind == lib.MAVSEC_STEER:
            self._steers = True
            return
        if native.kind <= lib.MAVSEC_CLOSED:
            self._jobs.forget_keys()
        contact = self._reached
        if lib.MAVSEC_PEER_RESTARTED <= native.kind <= lib.MAVSEC_CLOSED:
            self.correspondent, self._messages = None, []
            if contact.update_only:
                return
        elif contact.certificate and contact.session != self._session:
            peer = Certificate.from_bytes(ffi.buffer(contact.certificate, certificate.SIZE)[:])
            self.correspondent, self._session = Correspondent(peer, contact.update_only), contact.session
        if event := self._wording.hear(native, self._updates, self._now):
            self._events.append(event)

    def _request(self, wanted: int, urgent: bool) -> int:
        assert self._seat and self._seated
        self._seated.urgent, now = urgent, int(self._now * 1e6)
        at = self._seat.floor.request(self._seated, seconds(wanted), seconds(now))
        return now if at <= seconds(now) else max(round(at * 1e6), now + 1) if at < math.inf else int(lib.MAVSEC_NEVER)


def _owner(context: Any) -> Link:
    link: Link = ffi.from_handle(ffi.cast(_TRAY, context).owner)
    return link


def _failed(kind: type[BaseException], error: BaseException, trace: TracebackType) -> None:
    """An exception cannot pass through the engine, so the next poll raises it."""
    _owner(trace.tb_frame.f_locals["context"])._failure = error


_callback: Callable[[Callable[..., object]], None] = ffi.def_extern(onerror=_failed)


@_callback
def _link_write(context: Any, data: Any, size: int, address: int) -> None:
    link = _owner(context)
    link._data += ffi.buffer(data, size)
    link.destination = link._sources.get(address)


@_callback
def _link_spill(context: Any) -> None:
    _owner(context)._empty_tray()


@_callback
def _link_message(context: Any, message: Any, size: int) -> None:
    _owner(context)._messages.append(ffi.buffer(message, size)[:])


@_callback
def _link_event(context: Any, event: Any) -> None:
    _owner(context)._hear(event)


@_callback
def _link_work(context: Any, job: Any) -> None:
    _owner(context)._jobs.start(job)


@_callback
def _link_request(context: Any, wanted: int, urgent: bool) -> int:
    return _owner(context)._request(wanted, urgent)
