import math
import random

import pytest

from rfbench.frames import Talker, checksum, decode, mavlink, message_id
from rfbench.vehicle import (
    MISSION_PLANNER,
    QGROUNDCONTROL,
    Parameter,
    Station,
    Vehicle,
    circuit,
    parameters_of_log,
    traffic,
)

both_firmwares = pytest.mark.parametrize("firmware", ["ardupilot", "px4"])
both_stations = pytest.mark.parametrize("timeouts", [QGROUNDCONTROL, MISSION_PLANNER], ids=lambda t: t.name)


class Cable:
    """Joins the two with no delay, and loses a share of the frames."""

    def __init__(self, vehicle, timeouts=QGROUNDCONTROL, loss=0.0):
        self.vehicle, self.station, self.loss = vehicle, Station(timeouts), loss
        self.now, self.rng = 0.0, random.Random(1)

    def run(self, seconds, job=None):
        end = self.now + seconds
        while self.now < end and not (job and job.done):
            for source, sink in (self.station, self.vehicle), (self.vehicle, self.station):
                for frame in source.poll(self.now):
                    if self.rng.random() >= self.loss:
                        sink.receive(frame, self.now)
            self.now = min(max(self.now, min(self.vehicle.deadline, self.station.deadline)), end)

    def do(self, name, *arguments):
        job = getattr(self.station, name)(self.now, *arguments)
        self.run(300, job)
        return job

    def report(self, txbuf, times):
        radio = Talker(51, 68)
        for _ in range(times):
            radio.say.radio_status_send(0, 0, txbuf, 0, 0, 0, 0)
            self.vehicle.receive(*radio.take(), self.now)
            self.run(1)

    def attitudes_a_second(self, txbuf):
        before = self.station.heard["ATTITUDE"]
        self.report(txbuf, 20)
        return (self.station.heard["ATTITUDE"] - before) / 20


@pytest.mark.parametrize("rate", [500, 6000])
def test_traffic_has_the_rate_asked_for_and_follows_its_seed(rate):
    sends = traffic(30, rate)
    assert sum(len(send.frame) for send in sends) / 30 == pytest.approx(rate, rel=0.1)
    assert sends == traffic(30, rate) != traffic(30, rate, seed=1)


def test_it_flies_round_the_circuit():
    messages = [decode(send.frame) for send in traffic(120, 400)]
    assert {m.seq for m in messages if m.get_type() == "MISSION_CURRENT"} == set(range(8))
    assert max(math.hypot(m.x, m.y) for m in messages if m.get_type() == "LOCAL_POSITION_NED") < 200


@both_firmwares
def test_it_arms_takes_off_refuses_to_disarm_and_lands(firmware):
    cable = Cable(Vehicle(firmware, flying=False))
    assert cable.do("command", mavlink.MAV_CMD_NAV_TAKEOFF).result == mavlink.MAV_RESULT_DENIED
    assert cable.do("command", mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1).result == 0
    assert cable.do("command", mavlink.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, 10).result == 0
    cable.run(15)
    assert cable.station.latest("GLOBAL_POSITION_INT").relative_alt == pytest.approx(10_000, abs=500)
    assert cable.do("command", mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 0).result == mavlink.MAV_RESULT_DENIED
    assert cable.do("command", mavlink.MAV_CMD_NAV_RETURN_TO_LAUNCH).result == 0
    cable.run(30)
    assert not cable.vehicle.armed
    assert cable.do("command", 31010).result == mavlink.MAV_RESULT_UNSUPPORTED


@both_firmwares
@both_stations
@pytest.mark.parametrize("loss", [0, 0.1])
def test_transfers_complete(firmware, timeouts, loss):
    cable = Cable(Vehicle(firmware, rate=300, parameters=300), timeouts, loss)
    download = cable.do("download_parameters")
    assert download.result == cable.vehicle.parameters
    assert len(download.result) == 300
    assert bool(download.retries) == bool(loss)
    name = list(download.result)[2]
    assert cable.do("set_parameter", name, Parameter(2.5)).ok
    assert cable.vehicle.parameters[name].value == 2.5
    assert cable.do("upload_mission", circuit(30)).ok
    assert cable.do("download_mission").result == cable.vehicle.mission == circuit(30)


@pytest.mark.parametrize(("timeouts", "seconds"), [(QGROUNDCONTROL, 1.2), (MISSION_PLANNER, 8)])
def test_a_station_gives_a_command_up_when_the_real_one_does(timeouts, seconds):
    job = Cable(Vehicle(rate=0), timeouts, loss=1).do("command", 400, 1)
    assert not job.ok
    assert job.seconds == pytest.approx(seconds)


def test_a_broken_upload_leaves_the_old_mission():
    vehicle, station = Vehicle("px4", rate=0), Talker(255, 190)
    station.say.mission_count_send(1, 1, 5)
    vehicle.receive(*station.take(), 0)
    said = [decode(frame) for step in range(140) for frame in vehicle.poll(step / 20)]
    assert sum(m.get_type() == "MISSION_REQUEST_INT" for m in said) == 20
    assert [m.type for m in said if m.get_type() == "MISSION_ACK"] == [mavlink.MAV_MISSION_OPERATION_CANCELLED]
    assert vehicle.mission == circuit()


@pytest.mark.parametrize(("firmware", "slowed"), [("ardupilot", 1 / (0.1 + 5 * 0.06)), ("px4", 10 * 0.8**5)])
def test_streams_follow_radio_status(firmware, slowed):
    cable = Cable(Vehicle(firmware))
    assert cable.attitudes_a_second(50) == pytest.approx(10, rel=0.03)
    cable.report(10, 5)
    assert cable.attitudes_a_second(50) == pytest.approx(slowed, rel=0.03)
    cable.report(100, 50)
    assert cable.attitudes_a_second(50) == pytest.approx(10, rel=0.03)


@both_firmwares
def test_parameters_pause_while_the_radio_is_full(firmware):
    cable = Cable(Vehicle(firmware))
    cable.report(30, 1)
    job = cable.station.download_parameters(cable.now)
    cable.report(30, 2)
    assert not cable.station.heard["PARAM_VALUE"]
    cable.report(50, 1)
    assert bool(cable.station.heard["PARAM_VALUE"]) == (firmware == "px4")
    cable.report(51, 6)
    assert job.ok


def test_a_slow_port_bounds_what_is_sent():
    vehicle = Vehicle(rate=5000, port_baud=9600)
    assert sum(len(frame) for step in range(6000) for frame in vehicle.poll(step / 100)) / 60 == pytest.approx(
        960, rel=0.02
    )


def test_made_up_names_are_distinct_and_fit():
    names = Vehicle(parameters=5000).parameters
    assert len(names) == 5000
    assert max(map(len, names)) <= 16


def test_parameters_of_a_log(shared):
    assert len(parameters_of_log(shared("logs/sitl-copter-v2.tlog"))) == 1364


@both_firmwares
def test_no_valid_frame_from_a_station_stops_the_vehicle(firmware):
    rng, vehicle = random.Random(4), Vehicle(firmware)
    heard = ("PARAM_", "MISSION_", "COMMAND_", "SET_MODE", "TIMESYNC", "FILE_TRANSFER", "RADIO_STATUS")
    kinds = [kind for kind in mavlink.mavlink_map.values() if kind.msgname.startswith(heard)]
    beats = 0
    for step in range(20_000):
        kind = rng.choice(kinds)
        body = bytes(rng.choice((0, 0, 0, 0, 1, 1, 16, 22, 0x7F, 0xC0, 0xFF)) for _ in range(kind.unpacker.size))
        frame = bytes([0xFD, len(body), 0, 0, 0, 255, 190]) + kind.id.to_bytes(3, "little") + body
        vehicle.receive(frame + checksum(frame), step / 200)
        beats += sum(message_id(said) == 0 for said in vehicle.poll(step / 200))
    assert beats >= 100
