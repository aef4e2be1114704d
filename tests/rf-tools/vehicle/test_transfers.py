"""What a pilot waits for, through the real link in virtual time."""

import functools

import pytest

from bench.transfers import FIRMWARES, PARAMETERS, STATIONS, capacity, download, settle, sortie, upload
from rfbench.vehicle import parameters_of_log
from rfbench.vehicle.parameters import FRAME_SIZE
from tests.gateway.link.rig import short

pytestmark = pytest.mark.parametrize("firmware", FIRMWARES)
capacity = functools.cache(capacity)


@pytest.mark.parametrize("source", ["made up", "log"])
def test_parameters_come_in_half_of_plains_time_beside_telemetry(firmware, source, shared):
    parameters = parameters_of_log(shared("logs/sitl-copter-v2.tlog")) if source == "log" else PARAMETERS
    plain = download(sortie(False, firmware, parameters=parameters))
    flight = sortie(True, firmware, parameters=parameters)
    attitudes = flight.station.heard["ATTITUDE"]
    secure = download(flight)
    assert plain.ok and secure.ok
    assert len(secure.result) == PARAMETERS
    assert secure.seconds <= plain.seconds / 2
    half_of_plain_at_best, ardupilots_own_pace = PARAMETERS * FRAME_SIZE / 960 / 2, PARAMETERS / 50
    assert secure.seconds <= (ardupilots_own_pace + 0.5 if firmware == "ardupilot" else half_of_plain_at_best)
    assert flight.station.heard["ATTITUDE"] - attitudes >= 0.8 * secure.seconds
    assert not flight.station.links_lost


def test_parameters_come_whole_under_loss(firmware):
    flight = sortie(True, firmware, parameters=PARAMETERS, loss=0.05)
    assert download(flight).ok
    assert not flight.station.links_lost


@pytest.mark.parametrize("timeouts", STATIONS, ids=lambda timeouts: timeouts.name)
@pytest.mark.parametrize("baud", [9600, 57_600])
def test_a_mission_of_100_items_goes_up_under_loss(firmware, timeouts, baud):
    for seed in range(2):
        flight = sortie(True, firmware, timeouts, baud=baud, loss=0.05, seed=seed)
        assert upload(flight).ok
        assert not flight.station.links_lost


def test_a_mission_goes_up_a_lossy_sik_sooner_than_in_plain(firmware):
    plain, secure = (upload(sortie(each, firmware, model="sik", baud=57_600, loss=0.3)) for each in (False, True))
    assert secure.ok
    assert secure.seconds < plain.seconds


@pytest.mark.parametrize("loss", [0, 0.05])
def test_radio_status_settles_the_autopilot_at_what_the_link_carries(request, firmware, loss):
    if loss and firmware == "px4":
        request.applymarker(short("each lost turn reads as overload"))
    for seed in range(3 if loss else 1):
        settled = settle(sortie(True, firmware, rate=8000, loss=loss, seed=seed), after=80, spans=6)
        assert 0.65 <= settled.offered / capacity(loss=loss) <= 1.15
        assert settled.delivered >= (0.95 if loss else 0.99)
        assert settled.swing <= (0.4 if loss else 0.15)


def test_radio_status_leaves_an_autopilot_alone_that_the_link_can_carry(firmware):
    settled = settle(sortie(True, firmware, rate=1200), after=20, spans=2)
    assert settled.offered == pytest.approx(1200, rel=0.05)
