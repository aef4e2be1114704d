"""Asks the autopilot at one of this gateway's endpoints for its log, and keeps that traffic from all other ports."""

import threading
from collections import deque

from mavsec.autopilot_log.ardupilot import ArduPilotStream
from mavsec.autopilot_log.dataflash import DataFlash
from mavsec.autopilot_log.flights import Flights
from mavsec.autopilot_log.format import Format
from mavsec.autopilot_log.px4 import Px4Stream
from mavsec.autopilot_log.stream import Piece, Stream
from mavsec.autopilot_log.ulog import ULog
from mavsec.control.companion import AutopilotLogReport
from mavsec.mavlink import Frame
from mavsec.mavlink.definitions import IDS
from mavsec.mavlink.signing import SIGNING_ADVICE, Signer
from mavsec.mavlink.voice import AIR_COMPONENT, Voice
from mavsec.routing import Port, Router
from mavsec.system import clock
from mavsec.tlog.folder import Folder

PERIOD = 0.5
"""Seconds between writes."""
MAX_WAITING = 16_384
"""Pieces that wait for the disk. Past that the stream begins anew."""
FRESH = 2.0
PATIENCE = 8.0
"""Seconds for which an autopilot may leave a request unanswered."""

_MISSED_TICK = 1.5
_PARAMETER = IDS["PARAM_VALUE"]
_KINDS: dict[int, tuple[type[Stream], type[Format]]] = {3: (ArduPilotStream, DataFlash), 12: (Px4Stream, ULog)}
"""By MAV_AUTOPILOT."""


class Recording:
    """Of one autopilot. The disk has a thread of its own, so that it never delays a frame."""

    def __init__(self, ids: tuple[int, int], make: int, signer: Signer, flights: Flights) -> None:
        self.ids, self.make = ids, make
        self.port: Port | None = None
        self.heard = clock.now()
        self._signer, self._flights = signer, flights
        self._voice = Voice(ids[0], AIR_COMPONENT, signer)
        self._stream = _KINDS[make][0](ids, self._say, self._queue)
        self._waiting: deque[tuple[float, Piece]] = deque()
        self._received = 0
        self._sequence: int | None = None  # of the last frame that was routed, once any has been taken out
        self._unanswered: float | None = None
        self._armed = self._overflowed = False
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="autopilot log", daemon=True)
        self._thread.start()

    def divert(self, frame: Frame, now: float) -> Frame | None:
        if frame.system != self.ids[0]:
            return frame
        own = frame.component == self.ids[1]
        if frame.message_id in self._stream.MESSAGES and frame.target() == (self.ids[0], AIR_COMPONENT):
            self._stream.hear(frame, now)
            if own and self._sequence is None:
                self._sequence = frame.sequence - 1
            return None
        if own and frame.message_id == _PARAMETER:
            self._stream.overhear(frame)
        if not own or self._sequence is None:
            return frame
        # PX4 numbers its log with its telemetry, and a station would count what is taken out as lost. Its threads also
        # send out of turn, so no offset mends that. Loss on the wire still shows, as gaps in the log.
        self._sequence = (self._sequence + 1) % 256
        return Frame(frame.renumbered(self._sequence))

    def tick(self, armed: bool, now: float) -> None:
        if now - self.heard > _MISSED_TICK and not armed:
            self._stream.rebooted()
        self.heard, self._armed = now, armed
        if self._overflowed:
            self._overflowed = len(self._waiting) > MAX_WAITING // 2
            self._stream.stop()
        else:
            self._stream.tick(now)
        waits = not self._stream.ready or (armed and now - self._stream.heard > FRESH)
        self._unanswered = (self._unanswered or now) if waits else None

    def stop(self) -> None:
        self._stream.stop()
        self._stopping.set()

    def wait(self, timeout: float = 2.0) -> None:
        """Blocks until what was received is written, or the time is up."""
        self._thread.join(timeout)

    def report(self, now: float) -> AutopilotLogReport:
        file, problem = self._flights.file, self._flights.problem
        if self._overflowed:
            problem = "the disk is too slow for it; use a faster card, or have the autopilot log less"
        elif self._unanswered and self.heard - self._unanswered > PATIENCE:
            signing = SIGNING_ADVICE.get(self._signer.vehicles.get(self.ids[0], "unsigned"))
            problem = signing or f"the autopilot sends none; {self._stream.advice()}"
        return AutopilotLogReport(
            system=self.ids[0],
            ready=self._stream.ready and now - self.heard < FRESH,
            file=str(file.path) if file else None,
            bytes=self._received,
            gaps=self._flights.notes.gaps,
            problem=problem,
        )

    def _say(self, message_id: int, payload: bytes) -> None:
        if port := self.port:
            raw = self._voice.say(message_id, payload)
            port.counts.frames_out += 1
            port.counts.bytes_out += len(raw)
            port.deliver(raw, self, clock.now())

    def _queue(self, piece: Piece) -> None:
        self._overflowed |= len(self._waiting) >= MAX_WAITING
        if not self._overflowed:
            self._received += len(piece.data)
            self._waiting.append((clock.now(), piece))

    def _work(self) -> None:
        last = False
        while not last:
            last = self._stopping.wait(PERIOD)
            pieces = [self._waiting.popleft() for _ in range(len(self._waiting))]
            self._flights.step(pieces, self._armed, clock.now())
        self._flights.close()


class Recorder:
    """It follows one autopilot: the first that it hears, and another only when that one has gone."""

    def __init__(self, router: Router, signer: Signer, folder: Folder, always: bool) -> None:
        self.folder = folder
        self._router, self._signer, self._always = router, signer, always
        self._recording: Recording | None = None

    def tick(self, now: float) -> None:
        """Call once a second."""
        present = {
            (ids, vehicle.heartbeat.autopilot): (port, vehicle.heartbeat.armed)
            for ids, vehicle in self._router.vehicles.known.items()
            for port in self._router.ports
            if now - vehicle.heard < FRESH and vehicle.heartbeat.autopilot in _KINDS
            if port.name == vehicle.via and ids in port.routes.senders and not port.rules.radio
        }
        recording = self._recording
        if present and (
            not recording or ((recording.ids, recording.make) not in present and now - recording.heard > PATIENCE)
        ):
            self.stop()
            ids, make = next(iter(present))
            flights = Flights(self.folder, _KINDS[make][1], ids[0], self._always)
            recording = self._recording = Recording(ids, make, self._signer, flights)
        if recording and (found := present.get((recording.ids, recording.make))):
            if recording.port:
                recording.port.divert = None
            recording.port, armed = found
            recording.port.divert = recording.divert
            recording.tick(armed, now)

    def stop(self) -> Recording | None:
        """Gives what to `wait` for."""
        if recording := self._recording:
            recording.stop()
            if recording.port:
                recording.port.divert = None
        self._recording = None
        return recording

    def report(self, now: float) -> AutopilotLogReport:
        if self._recording:
            return self._recording.report(now)
        return AutopilotLogReport(system=None, ready=False, file=None, bytes=0, gaps=0, problem=None)
