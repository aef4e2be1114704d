import errno
import os
import shutil
import threading
from types import SimpleNamespace

import pytest
from pymavlink import mavutil

from mavsec.config.model import TlogConfig
from mavsec.mavlink import Frame
from mavsec.mavlink.definitions import message_name
from mavsec.mavlink.secrets import PARAMETER_MESSAGES, SECRET_MESSAGES
from mavsec.mavlink.vehicles import Vehicles
from mavsec.tlog import list_logs, recorder
from mavsec.tlog.recorder import Recorder
from tests.gateway.frames import Voice, size_of
from tests.gateway.parties import PATIENCE, until


def entries(path):
    data, frames = path.read_bytes(), []
    while data:
        frames.append(data[8 : 8 + size_of(data[8:11])])
        data = data[8 + len(frames[-1]) :]
    return frames


class Taping:
    def __init__(self, folder, owner="gateway.toml", **settings):
        self.folder, self.vehicles = folder, Vehicles()
        self.recorder = Recorder(TlogConfig(folder=folder, **settings), folder / owner, self.vehicles)

    def hear(self, *frames):
        for frame in map(Frame, frames):
            if frame.message_id == 0:
                self.vehicles.hear(frame, "test", 0)
            self.recorder.record(frame, 0)

    def logs(self):
        self.recorder.close(PATIENCE)
        return [entries(path) for path in list_logs(self.folder)]


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(recorder, "PERIOD", 0.01)


def test_key_material_stays_out(tmp_path):
    voice, taping = Voice(), Taping(tmp_path)
    secrets = [
        voice.say("setup_signing", 1, 1, bytearray(b"k" * 32), 5),
        voice.say("wifi_config_ap", b"net", b"password"),
        voice.say("auth_key", b"key"),
        voice.say("serial_control", 10, 6, 0, 0, 8, bytearray(b"hunter2\n".ljust(70, b"\0"))),
        voice.say("change_operator_control", 1, 0, 0, b"passkey"),
        voice.say("param_set", 1, 1, b"WIFI_PASSWORD1", 1.5, 9),
        voice.say("param_ext_value", b"net_psk", b"hunter2", 11, 1, 0),
    ]
    taping.hear(*secrets, plain := voice.say("param_set", 1, 1, b"RTL_ALT", 1.5, 9), custom := voice.raw())
    assert taping.logs() == [[plain, custom]]
    assert all(message_name(number) == name for number, name in (SECRET_MESSAGES | PARAMETER_MESSAGES).items())


def test_while_armed_each_flight_is_one_file(tmp_path):
    voice, taping = Voice(), Taping(tmp_path, when="armed")
    flights = [[voice.autopilot(armed=True), voice.attitude(n), voice.autopilot(armed=False)] for n in range(2)]
    for flight in flights:
        taping.hear(voice.autopilot(), voice.attitude(), *flight, voice.attitude())
    assert taping.logs() == flights


def test_the_newest_frames_are_kept_within_the_budget_and_other_files_are_left(tmp_path):
    (tmp_path / "my flight.tlog").write_bytes(bytes(100_000))
    earlier = Taping(tmp_path)
    earlier.hear(Voice().autopilot())
    assert len(earlier.logs()) == 1
    voice, taping = Voice(), Taping(tmp_path, file_mb=0.01, budget_mb=0.05)
    frames = [voice.attitude(number) for number in range(4000)]
    taping.hear(*frames)
    kept = [frame for log in taping.logs() for frame in log]
    sizes = [path.stat().st_size for path in list_logs(tmp_path)]
    assert kept == frames[-len(kept) :]
    assert max(sizes) <= 10_000
    assert 35_000 < sum(sizes) <= 50_000
    assert (tmp_path / "my flight.tlog").stat().st_size == 100_000


def test_a_disk_that_hangs_costs_entries_and_blocks_nobody(tmp_path, monkeypatch):
    reached, moving = threading.Event(), threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: (reached.set(), moving.wait(PATIENCE)))
    taping, frame = Taping(tmp_path), Voice().attitude()
    taping.hear(frame)
    assert reached.wait(PATIENCE)
    taping.hear(*[frame] * (recorder.MAX_WAITING + 10))
    report = taping.recorder.report()
    assert (report["dropped"], report["problem"]) == (10, "the disk is too slow")
    moving.set()
    assert sum(map(len, taping.logs())) == recorder.MAX_WAITING + 1


def test_a_full_disk_is_reported_and_recording_goes_on_when_there_is_room(tmp_path, monkeypatch, caplog):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    taping, frames = Taping(tmp_path), [Voice().attitude(number) for number in range(4)]
    taping.hear(frames[0])
    until(lambda: taping.recorder.report()["frames"])
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        for count in (1, 2):
            taping.hear(frames[count])
            until(lambda count=count: (report := taping.recorder.report())["dropped"] == count and not report["file"])
        assert "no space left" in until(lambda: taping.recorder.report()["problem"])
    taping.hear(frames[3])
    assert taping.logs() == [[frames[0]], [frames[3]]]
    assert (taping.recorder.report()["problem"], caplog.text.count("no space left")) == (None, 1)


def test_pymavlink_reads_the_log_of_a_killed_gateway_wherever_it_is_cut(world):
    vehicle, table = world.caller()
    daemon, voice = world.start(table, tlog={"folder": "logs"}), Voice()
    for number in range(1, 21):
        vehicle.send(voice.attitude(number, v1=True))
    until(lambda: daemon.status()["tlog"]["frames"] == 20)
    daemon.process.kill()
    daemon.process.wait()
    (path,) = list_logs(world.folder / "logs")
    whole = path.read_bytes()
    for cut in (0, 1, 20, 36, 40, 44):
        path.write_bytes(whole[: len(whole) - cut])
        log = mavutil.mavlink_connection(str(path))
        messages = list(iter(log.recv_msg, None))
        log.close()
        assert [message.time_boot_ms for message in messages] == list(range(1, 20 if cut else 21))
        assert abs(messages[0]._timestamp - path.stat().st_mtime) < 10 * PATIENCE


def test_each_vehicle_has_files_of_its_own_with_what_the_ground_sends_it(tmp_path):
    one, two, pilot, taping = Voice(1), Voice(2), Voice(255, 190), Taping(tmp_path, per_vehicle=True, when="armed")
    first = [one.autopilot(armed=True), one.attitude(), pilot.command(1, 1)]
    second = [two.autopilot(armed=True), pilot.command(2, 1), two.attitude()]
    for_all, landing, later = pilot.station(), one.autopilot(), two.attitude(2)
    taping.hear(two.autopilot(), two.attitude(), *first, *second, for_all, landing, one.attitude(), later)
    assert taping.logs() == [[*first, for_all, landing], [*second, for_all, later]]
    assert [path.name.rpartition("-")[2] for path in list_logs(tmp_path)] == ["system1.tlog", "system2.tlog"]


def test_a_busy_vehicle_stays_within_the_budget_and_deletes_no_file_in_use(tmp_path):
    quiet, busy, taping = Voice(1), Voice(2), Taping(tmp_path, per_vehicle=True, budget_mb=0.1)
    taping.hear(beat := quiet.autopilot(), busy.autopilot(), *(busy.attitude(number) for number in range(4000)))
    assert taping.logs()[0] == [beat]
    assert 80_000 < sum(path.stat().st_size for path in list_logs(tmp_path)) <= 100_000


def fly(folder, frames, **settings):
    taping = Taping(folder, **settings)
    taping.hear(*frames)
    return taping.logs()


def test_a_folder_that_is_deleted_is_made_again(tmp_path):
    taping, voice = Taping(tmp_path / "logs"), Voice()
    taping.hear(voice.attitude())
    until(lambda: taping.recorder.report()["frames"])
    shutil.rmtree(tmp_path / "logs")
    taping.hear(later := voice.attitude(2))
    assert taping.logs() == [[later]]


def test_a_gateway_deletes_only_what_it_wrote_and_says_so(tmp_path, caplog):
    caplog.set_level("INFO")
    (fetched := tmp_path / "000001-20260101-000000.tlog").write_bytes(b"")
    other, voice = Taping(tmp_path, owner="other.toml"), Voice()
    other.hear(first := voice.attitude())
    until(lambda: other.recorder.report()["frames"])
    logs = fly(tmp_path, [voice.attitude(number) for number in range(4000)], file_mb=0.01, budget_mb=0.05)
    other.hear(last := voice.attitude())
    assert other.logs()[:2] == [[], [first, last]] and fetched.exists()
    made = int(list_logs(tmp_path)[-1].name[:6])
    assert caplog.text.count("to keep within the budget") == made - len(logs) > 10


@pytest.mark.parametrize("warned", [True, False])
def test_on_a_full_disk_the_oldest_logs_make_way_for_the_flight(tmp_path, monkeypatch, warned):
    """A quota gives no warning: the disk seems to have room, and the write fails."""
    flights = [[Voice().attitude(1000 * flight + number) for number in range(1000)] for flight in range(4)]
    for flight in flights[:3]:
        fly(tmp_path, flight)

    def free():
        return 150_000 - sum(path.stat().st_size for path in list_logs(tmp_path))

    def sync(_):
        if free() < 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", sync)
    monkeypatch.setattr("mavsec.tlog.folder.SPARE", 0)
    if warned:
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free()))
    kept = [frame for log in fly(tmp_path, flights[3]) for frame in log]
    assert kept == [frame for flight in flights[1:] for frame in flight]
