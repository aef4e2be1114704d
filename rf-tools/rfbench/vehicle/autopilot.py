"""The vehicle: what it hears, and when it speaks."""

import math
import random
from collections.abc import Callable, Mapping

from rfbench.frames import Message, Talker, decode, mavlink
from rfbench.vehicle.downloads import Downloads
from rfbench.vehicle.firmware import FIRMWARES
from rfbench.vehicle.flight import HOME, to_degrees
from rfbench.vehicle.missions import Item, MissionServer
from rfbench.vehicle.own_log import OwnLog, RemoteLog, UlogStream
from rfbench.vehicle.parameters import Parameter, ParameterServer, made_up_parameters
from rfbench.vehicle.pilot import Pilot
from rfbench.vehicle.rtk import Rover
from rfbench.vehicle.telemetry import NOMINAL_RATE, Stream, Telemetry

PARAMETER_SHARE = 0.3
"""ArduPilot's limit on a parameter listing, as a share of the port's rate."""
PORT_BUFFER = 512
"""Bytes waiting for the port above which streams and listings wait too."""
BOOTED_FOR = 60.0
SIGNING_TIME = 40_000_000_000_000
"""In 2027, in the units of a signature. A stream that begins a minute before the newest is refused."""

_LOG_COMMANDS = (mavlink.MAV_CMD_LOGGING_START, mavlink.MAV_CMD_LOGGING_STOP)


class Vehicle:
    """A multicopter's autopilot.

    `rate` is its telemetry in bytes a second before flow control; at 0 it sends heartbeats alone. `port_baud` is the
    speed of its serial port, which bounds all that it sends. `parameters` are given, or made up to a count.
    `log` and `file` are what a station can download. With `signed` it signs its frames, and checks none. With a `key`
    it signs with that, and refuses what ArduPilot would. With `usb`, PX4 is silent until it hears a heartbeat.
    `streams_log` says whether its parameters let it send its own log, and None leaves them out.
    """

    def __init__(
        self,
        firmware: str = "ardupilot",
        *,
        rate: float = NOMINAL_RATE,
        parameters: int | Mapping[str, Parameter] = 200,
        flying: bool = True,
        port_baud: int = 115200,
        system: int = 1,
        seed: int = 0,
        log: bytes = b"",
        file: bytes = b"",
        signed: bool = False,
        key: bytes | None = None,
        usb: bool = False,
        streams_log: bool | None = None,
    ) -> None:
        self._rng = random.Random(seed)
        self._firmware, self._talker = FIRMWARES[firmware](), Talker(system, 1, signed=signed or bool(key))
        self._checker = None
        if key:
            signing = self._talker.say.signing
            signing.secret_key, signing.timestamp = key, SIGNING_TIME
            self._checker = mavlink.MAVLink(None)
            self._checker.signing = signing
        self._system, self._say, self._port_rate = system, self._talker.say, port_baud / 10
        self._bytewise = firmware == "px4"
        if isinstance(parameters, int):
            parameters = made_up_parameters(parameters, self._rng, self._bytewise)
        self.rover = Rover()
        self.own_log: OwnLog
        if firmware == "px4":
            self.own_log = UlogStream(self._talker, bool(streams_log), self._port_rate / 2)
        else:
            self.own_log = RemoteLog(self._talker, bool(streams_log))
            if streams_log is not None:
                parameters = {**parameters, "LOG_BACKEND_TYPE": Parameter(3 if streams_log else 1)}
        self._parameters = ParameterServer(
            self._talker, parameters, PARAMETER_SHARE * self._port_rate, self._firmware.most_listed
        )
        self._downloads = Downloads(self._talker, log, file)
        self._dormant = usb and firmware == "px4"
        self._missions = MissionServer(self._talker, self._firmware)
        self._pilot = Pilot(self._talker, self._firmware, self._missions, self._rng, flying)
        telemetry = Telemetry(self._talker, self._pilot.flight, self._rng, lambda: self.rover.fix_type(self._now))
        self._streams = telemetry.streams(rate)
        if rate:
            self._streams[mavlink.MAVLINK_MSG_ID_MISSION_CURRENT] = Stream(NOMINAL_RATE / rate, self._mission_current)
        self._on_request: dict[int, Callable[[float], None]] = {
            mavlink.MAVLINK_MSG_ID_AUTOPILOT_VERSION: self._version,
            mavlink.MAVLINK_MSG_ID_HOME_POSITION: self._home,
            mavlink.MAVLINK_MSG_ID_HEARTBEAT: self._heartbeat,
        } | {number: stream.send for number, stream in self._streams.items()}
        self._start: float | None = None
        self._now = self._flown = self._beat_due = self._port_free = 0.0
        self._streams_due = math.inf
        self._bytes_counted = 0

    @property
    def armed(self) -> bool:
        return self._pilot.armed

    @property
    def mode(self) -> str:
        return self._firmware.modes[self._pilot.mode][0]

    @property
    def parameters(self) -> dict[str, Parameter]:
        return self._parameters.values

    @property
    def mission(self) -> list[Item]:
        return self._missions.plans[0]

    @property
    def deadline(self) -> float:
        if self._dormant:
            return math.inf
        if self._talker.waiting or self._start is None:
            return self._now
        wanted = self._now if self._downloads.active else min(self._streams_due, self._parameters.deadline)
        paced = max(wanted, self._port_has_room)
        return min(self._beat_due, self._missions.deadline, self.own_log.deadline, paced)

    def receive(self, frame: bytes, now: float) -> None:
        message = decode(frame)
        if message is None or getattr(message, "target_system", 0) not in (0, self._system):
            return
        if getattr(message, "target_component", 0) not in (0, 1):
            return
        kind = message.get_type()
        self._dormant &= kind != "HEARTBEAT"
        if self._dormant or not (kind == "RADIO_STATUS" or self._accepts(frame)):
            return
        self._advance(now)
        if kind == "GPS_RTCM_DATA":
            self.rover.receive(message, now)
        elif kind in ("REMOTE_LOG_BLOCK_STATUS", "LOGGING_ACK") or getattr(message, "command", 0) in _LOG_COMMANDS:
            self.own_log.receive(message, now)
        elif kind.startswith("PARAM_"):
            self._parameters.receive(message, now)
        elif kind.startswith("MISSION_"):
            self._missions.receive(message, now)
        elif kind in ("COMMAND_LONG", "COMMAND_INT"):
            self._command(message)
        elif kind == "SET_MODE":
            self._pilot.set_mode(message.custom_mode)
        elif kind == "RADIO_STATUS":
            self._firmware.report(message.txbuf, now)
        elif kind == "TIMESYNC" and not message.tc1:
            self._say.timesync_send(int(self._boot * 1e9), message.ts1)
        elif kind.startswith(("LOG_REQUEST_", "FILE_TRANSFER_")):
            self._downloads.receive(message)

    def poll(self, now: float) -> list[bytes]:
        if self._dormant:
            return []
        self._advance(now)
        if self._beat_due <= now:
            self._heartbeat(self._boot)
            self._beat_due = max(self._beat_due + 1, now + 0.5)
        self._missions.poll(now)
        self.own_log.poll(now, self.armed)
        if self._port_has_room <= now:
            self._parameters.poll(now, self._firmware.transfers_paused(now))
        while self._streams_due <= now and self._port_has_room <= now:
            stream = min(self._streams.values(), key=lambda stream: stream.due)
            stream.send(self._boot)
            transferring = self._parameters.listing or self._missions.uploading
            interval = self._firmware.interval(stream.interval, transferring, now)
            stream.due = max(stream.due + interval, now + interval / 2)
            self._streams_due = min(stream.due for stream in self._streams.values())
            self._count_port(now)
        self._count_port(now)
        while self._downloads.active and self._port_has_room <= now:
            self._downloads.send_next()
            self._count_port(now)
        return self._talker.take()

    @property
    def _boot(self) -> float:
        """Seconds since boot, with the jitter of an autopilot's main loop."""
        return BOOTED_FOR + self._now - (self._start or 0.0) + self._rng.uniform(0, 0.001)

    @property
    def _port_has_room(self) -> float:
        return self._port_free - PORT_BUFFER / self._port_rate

    def _accepts(self, frame: bytes) -> bool:
        try:
            return self._checker is None or bool(self._checker.decode(bytearray(frame)))
        except mavlink.MAVError:
            return False

    def _count_port(self, now: float) -> None:
        fresh, self._bytes_counted = self._talker.bytes_said - self._bytes_counted, self._talker.bytes_said
        self._port_free = max(self._port_free, now) + fresh / self._port_rate

    def _advance(self, now: float) -> None:
        if self._start is None:
            self._start = self._flown = self._beat_due = self._port_free = now
            for stream in self._streams.values():
                stream.due = now + self._rng.random() * stream.interval
                self._streams_due = min(self._streams_due, stream.due)
        self._now = now
        if now - self._flown >= 0.005:
            self._pilot.fly(min(now - self._flown, 10.0))
            self._flown = now

    def _command(self, message: Message) -> None:
        last = getattr(message, "param7", None) or getattr(message, "z", 0.0)
        given = (message.param1, message.param2, message.param3, message.param4, 0.0, 0.0, last)
        params = [value if math.isfinite(value) else 0.0 for value in given]
        wanted = {
            mavlink.MAV_CMD_REQUEST_MESSAGE: int(params[0]),
            mavlink.MAV_CMD_REQUEST_AUTOPILOT_CAPABILITIES: mavlink.MAVLINK_MSG_ID_AUTOPILOT_VERSION,
            mavlink.MAV_CMD_GET_HOME_POSITION: mavlink.MAVLINK_MSG_ID_HOME_POSITION,
        }.get(message.command)
        if wanted is None:
            result = self._pilot.obey(message.command, params)
        else:
            result = mavlink.MAV_RESULT_ACCEPTED if wanted in self._on_request else mavlink.MAV_RESULT_DENIED
        self._say.command_ack_send(message.command, result, 0, 0, message.get_srcSystem(), message.get_srcComponent())
        if wanted in self._on_request:
            self._on_request[wanted](self._boot)

    def _heartbeat(self, boot: float) -> None:
        flags = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | mavlink.MAV_MODE_FLAG_SAFETY_ARMED * self.armed
        state = mavlink.MAV_STATE_ACTIVE if self.armed else mavlink.MAV_STATE_STANDBY
        self._say.heartbeat_send(mavlink.MAV_TYPE_QUADROTOR, self._firmware.autopilot, flags, self._pilot.mode, state)

    def _mission_current(self, boot: float) -> None:
        self._say.mission_current_send(self._missions.current, len(self.mission))

    def _home(self, boot: float) -> None:
        self._say.home_position_send(*to_degrees(0, 0), int(HOME[2] * 1000), 0, 0, 0, [1, 0, 0, 0], 0, 0, 0)

    def _version(self, boot: float) -> None:
        encoding = 16 if self._bytewise else 131072  # MAV_PROTOCOL_CAPABILITY_PARAM_ENCODE_BYTEWISE or _C_CAST
        able = mavlink.MAV_PROTOCOL_CAPABILITY_MISSION_INT | mavlink.MAV_PROTOCOL_CAPABILITY_MAVLINK2 | encoding
        release = 0x010F00FF if self._bytewise else 0x040500FF
        self._say.autopilot_version_send(able, release, 0, 0, 0, [0] * 8, [0] * 8, [0] * 8, 0, 0, self._system)
