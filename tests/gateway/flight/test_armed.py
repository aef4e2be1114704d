"""Which link an armed vehicle guards, and what the verdict says. Whole gateways, in virtual time."""

import pytest

from mavsec.cli.status_view import describe
from mavsec.control import ControlError
from mavsec.daemon import reporting
from mavsec.keys import Node
from mavsec.operations.running import require_disarmed
from tests.gateway.flight.test_commands import faults
from tests.gateway.frames import Voice


def guarded(machine):
    return [radio.link.guarded for radio in machine.gateway.radios.values()]


def refused(action, *args, **kwargs):
    try:
        action(*args, **kwargs)
    except ControlError as error:
        assert error.code == "armed"
        return True
    return False


@pytest.fixture
def two(field):
    hawk, owl = field.vehicle("hawk", 1), field.vehicle("owl", 2)
    hawk.armed = True
    field.start()
    return hawk, owl


def revoke(field, air):
    field.fleet.revoke(air.name)
    field.fleet.new_epoch()
    field.ground.node = field.ground.node.updated(field.fleet.update())
    field.ground.reload()


def test_an_armed_vehicle_guards_its_own_link_and_no_other(field, two):
    ground, (hawk, owl) = field.ground, two
    assert (guarded(ground), guarded(hawk), hawk.status()["armed"], owl.status()["armed"]) == (
        [True, False],
        [False],  # a spare ground may take over in flight
        True,
        False,
    )
    for index, air in enumerate(two):
        radio = ground.settings["radio"][index]
        assert refused(require_disarmed, ground, "", False, radios=[radio["device"]]) == air.armed
        assert refused(require_disarmed, ground, "", False, peers=[air.node.certificate.node_id]) == air.armed
        radio["compression"] = air.settings["radio"][0]["compression"] = False
        assert (refused(ground.reload), refused(air.reload)) == (air.armed, air.armed)
        del radio["compression"]
    assert refused(require_disarmed, ground, "", False)
    hawk.armed = False
    field.run(2)
    assert guarded(ground) == [False, False]


def test_revoking_a_vehicle_that_was_lost_while_armed_needs_no_force_and_ends_its_guard(field, two):
    ground, (hawk, _) = field.ground, two
    assert refused(revoke, field, hawk)
    hawk.stop()
    field.run(10)
    assert ground.status()["armed"] and "lost_vehicle" in faults(ground.verdict(1))
    ground.reload()
    assert (ground.status()["armed"], [vehicle["system"] for vehicle in ground.status()["vehicles"]]) == (False, [2])
    assert guarded(ground) == [False, False]


def test_a_new_epoch_needs_force_while_another_vehicle_is_lost_in_flight(field, two):
    two[0].stop()
    field.run(10)
    assert refused(revoke, field, two[1])


def test_a_vehicle_joins_the_fleet_while_another_flies(field, two):
    field.fleet.issue("kite", "air", peers=["ground"])
    field.ground.node = field.ground.node.updated(field.fleet.update())
    assert field.ground.reload()["changes"] == ["the keys changed"]
    field.run(3)
    assert [(link["state"], link["handshakes"]) for link in field.ground.links()] == [("up", 1)] * 2


def test_a_disarmed_heartbeat_from_the_ground_disarms_nothing(field):
    air, simulator = field.vehicle(), Voice(1, 1)
    air.armed = True
    field.start()
    air.autopilot.talking = False
    field.run(1)
    forged = field.station.send(simulator.autopilot(armed=False))
    field.run(1)
    assert forged in air.autopilot.frames
    assert air.status()["armed"] and field.ground.status()["armed"]


def test_an_antenna_tracker_is_no_aircraft(field):
    air, tracker = field.vehicle(), field.ground.party(2, 1)
    tracker.every(1.0, lambda: tracker.voice.say("heartbeat", 5, 3, 129, 10, 4, 3))
    air.autopilot.talking = False
    field.start()
    assert not field.ground.status()["armed"] and not air.status()["armed"]
    assert list(faults(field.ground.verdict(3))) == ["no_autopilot"]


@pytest.mark.parametrize(
    ("autopilot", "mode", "flags", "told"),
    [(3, 6, -127, ("RTL", True)), (3, 5, 1, ("LOITER", False)), (12, 0x0504, 0, ("RETURN", True))],
)
def test_a_vehicle_that_sends_only_high_latency2_counts(field, autopilot, mode, flags, told):
    air = field.vehicle()
    air.autopilot.talking, modem = False, air.party(1, 1)
    modem.every(5.0, lambda: modem.voice.say("high_latency2", 1, 2, autopilot, mode, *[0] * 17, 64, 0, 0, flags, 0, 0))
    field.start()
    field.run(10)
    assert field.ground.verdict(6).fit
    (vehicle,) = field.ground.status()["vehicles"]
    assert (vehicle["mode"], vehicle["armed"], vehicle["battery_percent"], air.status()["armed"]) == (
        *told,
        64,
        told[1],
    )


def test_battery_status_is_read_at_both_ends(field):
    air = field.vehicle()
    field.start()
    air.autopilot.send(air.autopilot.voice.say("battery_status", 0, 0, 1, 2500, [4000] * 10, 1200, 100, -1, 8))
    assert "low_battery" in faults(field.ground.verdict(1))
    assert air.status()["vehicles"][0]["volts"] == 40


def test_each_vehicle_that_has_gone_is_named_until_it_is_dismissed(field):
    ground, (hawk, owl, kite) = field.ground, field.flock({"hawk": 1, "owl": 2, "kite": 3})
    field.start()
    owl.autopilot.talking = False
    kite.stop()
    field.run(35)

    def gone():
        return [each.subject for each in ground.verdict(2).findings if each.code == "gone_vehicle"]

    assert len(names := gone()) == 2 and "2" in names[0] and "3" in names[1] and not ground.verdict(1).fit
    with pytest.raises(ControlError, match="still heard"):
        ground.call("dismiss", system=1)
    assert (ground.call("dismiss", system=2), gone()) == ([2], names[1:])
    assert (ground.call("dismiss"), ground.verdict(2).fit) == ([3], True)

    hawk.armed = True
    field.run(2)
    hawk.stop()
    field.run(5)
    assert refused(ground.call, "dismiss")
    assert (ground.call("dismiss", force=True), any(guarded(ground))) == ([1], False)


def test_the_ground_judges_the_downlinks_load_too(field, monkeypatch):
    field.vehicle().armed = True
    field.start()
    link = reporting._link
    monkeypatch.setattr(reporting, "_link", lambda *given: link(*given) | {"far_utilisation": 1.4})
    assert faults(field.ground.verdict())["overload"].cause.startswith("the other end offers 140%")
    assert "140% from there" in describe(field.ground.status())


def test_a_sik_that_hears_nothing_shows_no_signal(field):
    air = field.vehicle()
    field.start()
    assert field.ground.links()[0]["signal"]["margin"] > 10
    air.radios.outage(1000)
    field.run(30)
    signal = field.ground.links()[0]["signal"]
    assert (signal["dbm"], signal["remote_dbm"], signal["margin"]) == (None, None, None)
    assert "dB" not in describe(field.ground.status())


@pytest.mark.parametrize("model", ["sik", "srf"])
def test_a_wrong_baud_after_the_link_has_been_up_is_not_blamed_on_power(field, model):
    air = field.vehicle(models=[model])
    field.start()
    air.radios.air.host_baud = 115_200
    field.run(20)
    assert list(faults(field.ground.verdict(1))) == ["wrong_baud"]
    air.stop()
    field.run(10)
    assert list(faults(field.ground.verdict(1))) == ["stalled"]


@pytest.mark.parametrize("harm", ["emptied", "deleted", "mistaken", "keys deleted"])
def test_a_gateway_that_could_not_start_again_is_not_fit(field, harm):
    field.vehicle()
    field.start()
    path = field.ground.path.parent / "keys/node.key" if harm == "keys deleted" else field.ground.path
    content = path.read_bytes()
    path.unlink() if "deleted" in harm else path.write_text("" if harm == "emptied" else "colour = 1")
    assert list(faults(field.ground.verdict(1))) == ["bad_settings"]
    path.write_bytes(content)
    path.chmod(0o600)
    assert field.ground.verdict(1).fit


def test_a_gateway_whose_own_key_is_revoked_says_so(field, monkeypatch):
    field.vehicle()
    field.start()
    monkeypatch.setattr(Node, "is_revoked", True)
    assert "own key is revoked" in faults(field.ground.verdict(1))["bad_keys"].cause
