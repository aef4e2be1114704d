from mavsec.mavlink import Frame
from mavsec.mavlink.vehicles import Vehicles
from tests.gateway.frames import Voice

VOICE = Voice()


def summary(millivolts, percent):
    return VOICE.say("sys_status", 1, 1, 1, 500, millivolts, 850, percent, 0, 0, 0, 0, 0, 0)


def detail(number, cells, percent):
    first, last = (cells + [0xFFFF] * 10)[:10], (cells[10:] + [0] * 4)[:4]
    return VOICE.say("battery_status", number, 0, 1, 2500, first, 1200, 100, -1, percent, 0, 1, last)


def after(*frames):
    """Each frame with its time."""
    vehicles = Vehicles()
    for now, frame in ((0, VOICE.autopilot(armed=True)), *frames):
        vehicles.hear(Frame(frame), "usb", now)
    return vehicles.known[1, 1]


def test_battery_status_alone_gives_the_battery():
    vehicle = after((1, detail(0, [4000] * 12, 61)))
    assert (vehicle.volts, vehicle.amps, vehicle.battery_percent, vehicle.battery_age(4)) == (48.0, 12.0, 61, 3)


def test_the_emptiest_battery_counts_and_keeps_its_own_age():
    vehicle = after((1, detail(1, [14_000], 8)), (30, detail(0, [16_000], 90)), (30, summary(16_000, 90)))
    assert (vehicle.battery_percent, vehicle.battery_age(30)) == (8, 29)


def test_the_summary_counts_only_while_the_detail_is_missing():
    high = (1, detail(0, [65_534, 10_000], 70))
    assert after(high, (2, summary(65_534, 70))).volts == 75.534
    assert after(high, (9, summary(60_000, 50))).battery_percent == 50


def test_a_message_without_figures_does_not_make_old_ones_new():
    assert after((1, summary(12_000, 50)), (9, summary(0xFFFF, -1))).battery_age(10) == 9


def test_batteries_are_forgotten_when_a_vehicle_returns_disarmed():
    empty = (1, detail(1, [14_000], 8))
    assert after(empty, (60, VOICE.autopilot(armed=True))).battery_percent == 8
    assert after(empty, (60, VOICE.autopilot())).battery_age(60) is None
