"""A ground station that gives up when a real one would.

Each exchange is a generator. It yields the time at which its patience ends, and is resumed with each message from the
vehicle, or with None when that time has come.
"""

import math
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, dropwhile, islice, takewhile
from typing import Any, TypeVar

from rfbench.frames import Message, Talker, decode, mavlink, message_id, message_name, sender
from rfbench.vehicle.downloads import FILE_PIECE, LOG_PIECE, Ftp, Opcode
from rfbench.vehicle.missions import Item
from rfbench.vehicle.parameters import Parameter
from rfbench.vehicle.timeouts import QGROUNDCONTROL, Patience, Timeouts

T = TypeVar("T")
Exchange = Generator[float, Message | None, T]
BATCH = 10
"""Missing parameters asked for at once."""
DOWNLOAD = Patience(1.0, 30)
"""Mission Planner's, for FTP."""


class _GaveUp(Exception):
    pass


@dataclass
class Job:
    started: float
    finished: float | None = None
    result: Any = None
    error: str | None = None
    retries: int = 0

    @property
    def done(self) -> bool:
        return self.finished is not None

    @property
    def ok(self) -> bool:
        return self.done and self.error is None

    @property
    def seconds(self) -> float:
        return math.inf if self.finished is None else self.finished - self.started


@dataclass
class _Running:
    job: Job
    exchange: Exchange[Any]
    deadline: float = math.inf


class Station:
    """Sends a heartbeat a second, and runs jobs against one vehicle. Starting a job returns at once."""

    def __init__(self, timeouts: Timeouts = QGROUNDCONTROL, *, system: int = 255, vehicle: int = 1) -> None:
        self._timeouts, self._system, self._to = timeouts, system, (vehicle, 1)
        self._talker = Talker(system, mavlink.MAV_COMP_ID_MISSIONPLANNER)
        self._say = self._talker.say
        self._running: list[_Running] = []
        self._now = self._beat_due = 0.0
        self._latest: dict[str, bytes] = {}
        self.heard: Counter[str] = Counter()
        """The vehicle's frames, by message name."""
        self.last_heartbeat: float | None = None
        self.links_lost = 0
        """Gaps between heartbeats that a real station would have announced."""

    def follow(self, vehicle: int) -> None:
        """Turns to the vehicle with this system id."""
        self._to = vehicle, 1

    def latest(self, name: str) -> Message | None:
        """The vehicle's newest message of this name."""
        return decode(self._latest[name]) if name in self._latest else None

    @property
    def deadline(self) -> float:
        return self._now if self._talker.waiting else min([self._beat_due, *(run.deadline for run in self._running)])

    def receive(self, frame: bytes, now: float) -> None:
        if sender(frame) != self._to:
            return
        self._now, name = now, message_name(message_id(frame))
        self.heard[name] += 1
        self._latest[name] = frame
        if name == "HEARTBEAT":
            if self.last_heartbeat is not None and now - self.last_heartbeat > self._timeouts.link_lost:
                self.links_lost += 1
            self.last_heartbeat = now
        elif self._running and name.startswith(("COMMAND_ACK", "PARAM_", "MISSION_", "LOG_", "FILE_")):
            message = decode(frame)
            if message and getattr(message, "target_system", 0) in (0, self._system):
                for run in list(self._running):
                    self._resume(run, message)

    def poll(self, now: float) -> list[bytes]:
        self._now = now
        if self._beat_due <= now:
            self._say.heartbeat_send(
                mavlink.MAV_TYPE_GCS, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, mavlink.MAV_STATE_ACTIVE
            )
            self._beat_due = now + 1
        for run in [run for run in self._running if run.deadline <= now]:
            self._resume(run, None)
        return self._talker.take()

    def command(self, now: float, command: int, *params: float) -> Job:
        """The result is the MAV_RESULT; any answer counts as success."""
        return self._start(now, self._command, command, [*params, *[0.0] * (7 - len(params))])

    def set_parameter(self, now: float, name: str, parameter: Parameter) -> Job:
        """The result is the Parameter that the vehicle reports."""
        return self._start(now, self._set_parameter, name, parameter)

    def download_parameters(self, now: float) -> Job:
        """The result is a dict of Parameter by name."""
        return self._start(now, self._download_parameters)

    def upload_mission(self, now: float, items: Sequence[Item]) -> Job:
        return self._start(now, self._upload_mission, items)

    def download_mission(self, now: float) -> Job:
        """The result is a list of Item."""
        return self._start(now, self._download_mission)

    def download_log(self, now: float) -> Job:
        """The result is the vehicle's dataflash log."""
        return self._start(now, self._download_log)

    def download_file(self, now: float, path: str) -> Job:
        """By FTP. The result is the file's bytes."""
        return self._start(now, self._download_file, path)

    def cancel(self, job: Job) -> None:
        for run in [run for run in self._running if run.job is job]:
            run.exchange.close()
            job.error, job.finished = "cancelled", self._now
            self._running.remove(run)

    def _start(self, now: float, exchange: Callable[..., Exchange[Any]], *arguments: object) -> Job:
        self._now, job = now, Job(now)
        self._running.append(_Running(job, exchange(job, *arguments)))
        self._resume(self._running[-1], None)
        return job

    def _resume(self, run: _Running, message: Message | None) -> None:
        try:
            run.deadline = run.exchange.send(message)
            return
        except StopIteration as end:
            run.job.result = end.value
        except _GaveUp as error:
            run.job.error = str(error)
        run.job.finished = self._now
        self._running.remove(run)

    def _wait(self, seconds: float, kinds: str, test: Callable[[Message], bool]) -> Exchange[Message | None]:
        deadline = self._now + seconds
        while (message := (yield deadline)) is not None:
            if message.get_type() in kinds.split() and test(message):
                return message
        return None

    def _ask(
        self,
        job: Job,
        send: Callable[[], None],
        patience: Patience,
        kinds: str,
        test: Callable[[Message], bool] = lambda _: True,
    ) -> Exchange[Message]:
        for attempt in range(patience.retries + 1):
            job.retries += attempt > 0
            send()
            if answer := (yield from self._wait(patience.seconds, kinds, test)):
                return answer
        raise _GaveUp(f"no {kinds.split()[0]} after {patience.retries} retries")

    def _command(self, job: Job, command: int, params: list[float]) -> Exchange[int]:
        def send() -> None:
            self._say.command_long_send(*self._to, command, job.retries, *params)

        ack = yield from self._ask(job, send, self._timeouts.command, "COMMAND_ACK", lambda m: m.command == command)
        return int(ack.result)

    def _set_parameter(self, job: Job, name: str, parameter: Parameter) -> Exchange[Parameter]:
        send = partial(self._say.param_set_send, *self._to, name.encode(), *parameter)
        echo = yield from self._ask(job, send, self._timeouts.parameter, "PARAM_VALUE", lambda m: m.param_id == name)
        return Parameter(echo.param_value, echo.param_type)

    def _download_parameters(self, job: Job) -> Exchange[dict[str, Parameter]]:
        """Listen until the listing falls silent, then ask for what is missing, a batch at a time."""
        patience, send = self._timeouts.listing, partial(self._say.param_request_list_send, *self._to)
        message = yield from self._ask(job, send, patience, "PARAM_VALUE", lambda m: m.param_index < m.param_count)
        total, silences = message.param_count, 0
        found: dict[int, Message] = {}
        asked: set[int] = set()
        while True:
            if message:
                found[message.param_index], silences = message, 0
                if len(found) == total:
                    return {m.param_id: Parameter(m.param_value, m.param_type) for _, m in sorted(found.items())}
            elif (silences := silences + 1) > patience.retries:
                raise _GaveUp(f"{total - len(found)} of {total} parameters never came")
            else:
                asked.clear()
            if not message or message.param_index in asked:
                asked -= found.keys()
                missing = (index for index in range(total) if index not in found and index not in asked)
                for index in islice(missing, BATCH - len(asked)):
                    self._say.param_request_read_send(*self._to, b"", index)
                    asked.add(index)
                    job.retries += 1
            message = yield from self._wait(patience.seconds, "PARAM_VALUE", lambda m: m.param_index < total)

    def _download_log(self, job: Job) -> Exchange[bytes]:
        send = partial(self._say.log_request_list_send, *self._to, 0, 0xFFFF)
        size = (yield from self._ask(job, send, DOWNLOAD, "LOG_ENTRY")).size

        def request(offset: int, end: int) -> None:
            self._say.log_request_data_send(*self._to, 1, offset, end - offset)

        def piece(message: Message) -> tuple[int, bytes]:
            return message.ofs, bytes(message.data[: message.count])

        try:
            return (yield from self._gather(job, range(0, size, LOG_PIECE), request, "LOG_DATA", piece))
        finally:
            self._say.log_request_end_send(*self._to)

    def _download_file(self, job: Job, path: str) -> Exchange[bytes]:
        numbers, kind = count(0, 2), "FILE_TRANSFER_PROTOCOL"

        def send(opcode: Opcode, offset: int = 0, data: bytes = b"") -> None:
            Ftp(next(numbers), opcode, offset, data).send(self._talker, self._to)

        def request(offset: int, end: int) -> None:
            send(Opcode.READ if offset else Opcode.BURST, offset)

        def piece(message: Message) -> tuple[int, bytes]:
            reply = Ftp.of(message)
            return reply.offset if reply.answers in (Opcode.READ, Opcode.BURST) else -1, reply.data

        opened = Ftp.of((yield from self._ask(job, partial(send, Opcode.OPEN, 0, path.encode()), DOWNLOAD, kind)))
        if opened.opcode != Opcode.ACK:
            raise _GaveUp("the vehicle refuses FTP")
        offsets = range(0, int.from_bytes(opened.data, "little"), FILE_PIECE)
        try:
            return (yield from self._gather(job, offsets, request, kind, piece, refill=1))
        finally:
            send(Opcode.TERMINATE)

    def _gather(
        self,
        job: Job,
        offsets: range,
        request: Callable[[int, int], None],
        kind: str,
        piece: Callable[[Message], tuple[int, bytes]],
        refill: int | None = None,
    ) -> Exchange[bytes]:
        """Asks for all, and then for each gap in turn, or for `refill` pieces of it."""
        found: dict[int, bytes] = {}
        silences = 0
        while gap := list(takewhile(lambda at: at not in found, dropwhile(found.__contains__, offsets))):
            last = gap[:refill][-1] if gap[0] else gap[-1]
            job.retries += bool(found)
            request(gap[0], last + offsets.step)
            while last not in found and (message := (yield from self._wait(DOWNLOAD.seconds, kind, lambda _: True))):
                offset, data = piece(message)
                if offset in offsets:
                    found[offset], silences = data, 0
            if (silences := silences + 1) > DOWNLOAD.retries:
                raise _GaveUp(f"{len(offsets) - len(found)} of {len(offsets)} pieces never came")
        return b"".join(found[offset] for offset in offsets)

    def _upload_mission(self, job: Job, items: Sequence[Item]) -> Exchange[None]:
        send: Callable[[], None] = partial(self._say.mission_count_send, *self._to, len(items))
        while True:
            kinds = "MISSION_REQUEST_INT MISSION_REQUEST MISSION_ACK"
            answer = yield from self._ask(
                job, send, self._timeouts.mission_upload, kinds, lambda m: getattr(m, "seq", -1) < len(items)
            )
            if answer.get_type() != "MISSION_ACK":
                send = partial(items[answer.seq].send, self._talker, self._to, answer.seq)
            elif answer.type == mavlink.MAV_MISSION_ACCEPTED:
                return
            else:
                raise _GaveUp(f"the vehicle answered {mavlink.enums['MAV_MISSION_RESULT'][answer.type].name}")

    def _download_mission(self, job: Job) -> Exchange[list[Item]]:
        send = partial(self._say.mission_request_list_send, *self._to)
        answer = yield from self._ask(job, send, self._timeouts.mission_upload, "MISSION_COUNT")
        items: list[Item] = []
        while len(items) < answer.count:
            send = partial(self._say.mission_request_int_send, *self._to, len(items))
            item = yield from self._ask(
                job, send, self._timeouts.mission_download, "MISSION_ITEM_INT", lambda m: m.seq == len(items)
            )
            items.append(Item.of(item))
        self._say.mission_ack_send(*self._to, mavlink.MAV_MISSION_ACCEPTED)
        return items
