"""The simulated autopilots, a wire that loses frames, and all of the recorder but its thread, in virtual time."""

import errno
import random

import pytest

from mavsec import keys, sealing
from mavsec.autopilot_log.ardupilot import ArduPilotStream
from mavsec.autopilot_log.dataflash import DataFlash
from mavsec.autopilot_log.flights import Flights
from mavsec.autopilot_log.notes import Notes
from mavsec.autopilot_log.px4 import Px4Stream
from mavsec.autopilot_log.recorder import PERIOD
from mavsec.autopilot_log.ulog import ULog
from mavsec.mavlink import Frame
from mavsec.mavlink.voice import AIR_COMPONENT, Voice
from mavsec.tlog.folder import AUTOPILOT, Folder, LogFile, list_logs
from rfbench.frames import Talker, decode, mavlink
from rfbench.vehicle import Vehicle
from tests.gateway.autopilot_log.reading import read

STEP = 0.025
both = pytest.mark.parametrize("firmware", ["ardupilot", "px4"])


class Bench:
    def __init__(self, path, firmware, always=False, budget=10**9, recipient=None, **vehicle):
        self.firmware, self.always, self.folder = (
            firmware,
            always,
            Folder(path, path / "mavsec.toml", budget, recipient),
        )
        self.options = {"rate": 0, "flying": False, "streams_log": True, "port_baud": 921_600} | vehicle
        self.now, self.steps, self.random = 100.0, 0, random.Random(1)
        self.loses = lambda frame: False
        self.boot_autopilot()
        self.boot_gateway()

    def boot_autopilot(self):
        self.vehicle = Vehicle(self.firmware, **self.options)

    def boot_gateway(self):
        stream, kind = (Px4Stream, ULog) if self.firmware == "px4" else (ArduPilotStream, DataFlash)
        voice, self.pieces = Voice(1, AIR_COMPONENT), []

        def say(message_id, payload):
            if not self.loses(raw := voice.say(message_id, payload)):
                self.vehicle.receive(raw, self.now)

        self.stream = stream((1, 1), say, lambda piece: self.pieces.append((self.now, piece)))
        self.flights = Flights(self.folder, kind, 1, self.always)

    def run(self, seconds):
        for _ in range(round(seconds / STEP)):
            self.now, self.steps = self.now + STEP, self.steps + 1
            for frame in (Frame(raw) for raw in self.vehicle.poll(self.now) if not self.loses(raw)):
                if frame.message_id in self.stream.MESSAGES and frame.target() == (1, AIR_COMPONENT):
                    self.stream.hear(frame, self.now)
                elif frame.message_id == mavlink.MAVLINK_MSG_ID_PARAM_VALUE:
                    self.stream.overhear(frame)
            if self.steps % round(1 / STEP) == 0:
                self.stream.tick(self.now)
            if self.steps % round(PERIOD / STEP) == 0:
                pieces, self.pieces = self.pieces, []
                self.flights.step(pieces, self.vehicle.armed, self.now)

    def arm(self, armed=True):
        station = Talker(255, 190)
        station.say.command_long_send(1, 1, mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 0, armed, 0, 0, 0, 0, 0, 0)
        self.vehicle.receive(*station.take(), self.now)
        return self.vehicle.own_log.samples

    def fly(self, seconds=4, meanwhile=lambda: None):
        """Gives the samples that were logged, but for the last few, which wait for their frame to fill."""
        self.run(4)
        first = self.arm()
        self.run(seconds / 2)
        meanwhile()
        self.run(seconds / 2)
        last = self.arm(False)
        self.run(7)
        return set(range(first, last - 3))

    @property
    def logs(self):
        return list_logs(self.folder.path, AUTOPILOT)


@both
def test_each_flight_has_a_whole_file_and_the_time_between_has_none(tmp_path, firmware):
    bench = Bench(tmp_path, firmware)
    bench.run(8)
    assert bench.stream.ready and not bench.logs
    flown = [bench.fly(), bench.fly()]
    assert len(bench.logs) == 2
    for path, samples in zip(bench.logs, flown, strict=True):
        content = read(path)
        assert samples <= set(content.counts)
        assert (content.holes, content.marks, content.parameters, Notes.load(path)) == (0, 0, 40, Notes())


def test_always_keeps_the_time_between_flights_too(tmp_path):
    bench = Bench(tmp_path, "px4", always=True)
    bench.fly()
    first, second = (read(path).counts for path in bench.logs)
    assert first[0] == 0 and second[1] == first[-1] + 1  # a file begins with each topic's last sample


@pytest.mark.parametrize("seed", range(3))
def test_ardupilot_loses_nothing_on_a_bad_wire(tmp_path, seed):
    bench, chance = Bench(tmp_path, "ardupilot"), random.Random(seed)
    bench.loses = lambda frame: chance.random() < 0.15
    bench.run(5)
    samples = bench.fly(10)
    content = read(*bench.logs)
    assert samples <= set(content.counts) and not content.holes
    assert Notes.load(*bench.logs) == Notes()


def test_every_gap_in_a_ulog_is_counted_and_marked(tmp_path):
    bench, chance = Bench(tmp_path, "px4"), random.Random(0)
    bench.run(3)
    bench.loses = lambda frame: chance.random() < 0.1
    bench.fly(10)
    content = read(*bench.logs)
    assert 20 < content.holes <= content.marks == Notes.load(*bench.logs).gaps <= content.holes + 1


def test_px4s_definitions_survive_a_bad_wire(tmp_path):
    bench, chance = Bench(tmp_path, "px4"), random.Random(3)
    bench.loses = lambda frame: chance.random() < 0.3
    bench.run(10)
    bench.fly()
    assert read(*bench.logs).parameters == 40


def test_a_block_that_never_comes_is_a_gap_and_holds_nothing_back_for_long(tmp_path):
    bench = Bench(tmp_path, "ardupilot")
    bench.loses = lambda frame: getattr(decode(frame), "seqno", 0) == 300
    bench.run(4)
    bench.arm()
    bench.run(6)
    for _ in range(8):  # a power cut at any moment
        bench.run(0.4)
        assert read(*bench.logs).counts[-1] > bench.vehicle.own_log.samples - 200
    content = read(*bench.logs)
    assert (content.holes, content.marks, Notes.load(*bench.logs)) == (1, 1, Notes(gaps=1, in_flight=True))


@both
@pytest.mark.parametrize("seconds", [2.5, 5, 15])
def test_a_broken_wire_is_never_hidden(tmp_path, firmware, seconds):
    bench = Bench(tmp_path, firmware)

    def break_wire():
        bench.loses = lambda frame: True
        bench.run(seconds)
        bench.loses = lambda frame: False

    samples = bench.fly(16, break_wire)
    contents = [read(path) for path in bench.logs]
    assert max(samples) in contents[-1].counts
    is_whole = samples <= set(contents[0].counts)
    assert is_whole == ((firmware, seconds) == ("ardupilot", 2.5))  # which its buffer bridges
    assert {Notes.load(path).gaps == 0 for path in bench.logs} == {is_whole}


@both
def test_a_gateway_that_restarts_in_flight_begins_a_readable_file_and_both_say_what_they_lack(tmp_path, firmware):
    bench = Bench(tmp_path, firmware)
    samples = bench.fly(10, bench.boot_gateway)
    assert [Notes.load(path) for path in bench.logs] == [Notes(in_flight=True), Notes(gaps=1)]
    assert max(samples) in read(bench.logs[1]).counts


@both
def test_an_autopilot_that_reboots_between_flights_is_recorded_again(tmp_path, firmware):
    bench = Bench(tmp_path, firmware)
    bench.fly()
    bench.boot_autopilot()
    bench.stream.rebooted()
    assert bench.fly() <= set(read(bench.logs[1]).counts)
    assert Notes.load(bench.logs[1]) == Notes()


@both
def test_the_budget_is_shared_and_every_part_of_a_long_flight_is_readable(tmp_path, firmware):
    bench = Bench(tmp_path, firmware, budget=100_000)
    old, open_tlog = bench.folder.open(0, 0), bench.folder.open(30_000, 0)
    old.write(bytes(60_000))
    old.close()
    open_tlog.write(bytes(30_000))
    bench.run(4)
    bench.arm()
    for _ in range(20):
        bench.run(1)
        assert (
            sum(path.stat().st_size for path in tmp_path.iterdir() if path.name[0].isdigit() and path.suffix != ".json")
            <= 100_000
        )
    assert list_logs(tmp_path) == [open_tlog.path]
    assert all(read(path).parameters == 40 for path in bench.logs)
    assert {path.stem for path in tmp_path.glob("0*.json")} <= {path.name for path in bench.logs}
    open_tlog.close()


def test_a_full_disk_is_reported_and_recording_goes_on_after_it(tmp_path, monkeypatch):
    bench = Bench(tmp_path, "px4")

    def fill():
        def full(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(LogFile, "write", full)
            bench.run(1)
        assert "no space left" in bench.flights.problem

    samples = bench.fly(14, fill)
    assert bench.flights.problem is None
    assert [Notes.load(path).gaps for path in bench.logs] == [1, 1]
    assert max(samples) in read(bench.logs[1]).counts


def test_a_sealed_log_opens_with_its_key(tmp_path):
    key = keys.Fleet.create().issue_key("owner", "seal")
    bench = Bench(tmp_path / "logs", "px4", recipient=key.recipient)
    samples = bench.fly()
    (sealed,) = bench.logs
    assert sealed.name.endswith(".ulg.sealed") and b"sensor" not in sealed.read_bytes()
    with sealed.open("rb") as file:
        (tmp_path / "open.ulg").write_bytes(b"".join(sealing.read_chunks(file, key)))
    assert samples <= set(read(tmp_path / "open.ulg").counts)


@pytest.mark.parametrize(
    ("firmware", "vehicle", "advice"),
    [
        ("ardupilot", {"streams_log": False}, "set LOG_BACKEND_TYPE to 3"),
        ("ardupilot", {"key": bytes(32)}, "does not answer"),
        ("px4", {"streams_log": False}, "SDLOG_MODE"),
        ("px4", {"port_baud": 57_600}, "MAV_n_RATE"),
    ],
)
def test_the_missing_setting_is_named_before_the_flight(tmp_path, firmware, vehicle, advice):
    bench = Bench(tmp_path, firmware, **vehicle)
    bench.run(4)
    assert not bench.stream.ready and advice in bench.stream.advice()


@pytest.mark.parametrize("kind", [DataFlash, ULog])
def test_noise_breaks_no_format(kind):
    log, chance = kind(), random.Random(0)
    log.split(b"ULog" + bytes(12))
    for _ in range(300):
        for message in log.split(chance.choice((b"", b"\xa3\x95\x80", b"\x02\0D", b"\0\0P")) + chance.randbytes(100)):
            log.note(message)
        log.gap(chance.random() * 100)
    assert log.gaps >= 300 and len(log.header()) < 30_000
