"""From a base on a serial port to the autopilots, through whole gateways in virtual time."""

from functools import partial

import pytest

from mavsec.rtk import sources
from rfbench.frames import decode
from rfbench.vehicle.rtk import Base, Rover, rtcm_number
from tests.gateway.virtual import Plug, Socket


@pytest.fixture
def survey(field, monkeypatch):
    """Starts the field with a base of so many bytes a second. Gives what it has sent, and each vehicle's receiver."""

    def start(vehicles, rate):
        device, base, sent = str(field.folder / "base"), Base(rate), []
        plug = field.plugs[device] = Plug(device, field.clock, None)
        monkeypatch.setattr(sources, "make_transport", partial(Socket, field.plugs))
        field.ground.settings["rtk"] = {"source": f"serial:{device}:115200"}
        field.start()
        field.clock.every(1.0, lambda: (sent.extend(epoch := base.epoch()), plug.give(b"".join(epoch))))
        return sent, [receiver(field, air.autopilot) for air in vehicles]

    return start


def receiver(field, autopilot):
    def hear(frame):
        if (message := decode(frame)).get_type() == "GPS_RTCM_DATA":
            rover.receive(message, field.clock.now)

    rover, autopilot.on_frame = Rover(), hear
    autopilot.every(0.5, lambda: autopilot.voice.say("gps_raw_int", 0, rover.fix_type(field.clock.now), *[0] * 8))
    return rover


def findings(field):
    return {each.code: each for each in field.ground.verdict(1).findings if each.code.startswith("rtk")}


def test_every_vehicle_gets_them_and_has_an_age_of_its_own(field, survey):
    vehicles = [*field.flock({"one": 1, "two": 2}), field.vehicle("three", 3)]
    sent, rovers = survey(vehicles, 400)
    field.run(15)
    for rover in rovers:
        assert [message for _, message in rover.messages][:50] == sent[:50]
    assert not findings(field) and not field.station.of("TUNNEL")

    vehicles[2].radios.ground.outage(12)
    field.run(10)
    ages = {each["system"]: each["age"] for each in field.ground.status()["rtk"]["vehicles"]}
    assert max(ages[1], ages[2]) < 3 and 10 <= ages[3] < 13


def test_a_dead_autopilots_gateway_confirms_nothing(field, survey):
    survey([air := field.vehicle()], 400)
    field.run(5)
    air.autopilot.talking = False
    field.run(5)
    before = field.ground.status()["radios"][0]["frames_in"]
    field.run(5)
    assert field.ground.status()["radios"][0]["frames_in"] == before


def test_with_too_little_room_the_fix_holds_and_the_doctor_says_what_to_switch_off(field, survey):
    sent, (rover,) = survey([field.vehicle(models=("srf",))], 2200)
    field.ground.settings["radio"][0]["fixed_rate"] = field.machines[1].settings["radio"][0]["fixed_rate"] = 1500
    for machine in field.machines:
        machine.reload()
    field.connect()
    field.run(30)
    assert "1074, 1084, 1094, 1124 in place of 1077" in findings(field)["rtk_late"].cure
    assert rover.fix_type(field.clock.now) == 6
    positions = [sum(rtcm_number(each) == 1005 for each in side) for side in (sent, [x for _, x in rover.messages])]
    assert positions[1] >= positions[0] - 2
