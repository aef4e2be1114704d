"""Changing a running gateway, and the guard while a vehicle is armed."""

import signal

import pytest

from mavsec.control import ControlError
from mavsec.keys import make_pair, save_node
from tests.gateway.frames import Voice
from tests.gateway.mavlink.test_dialects import EXTRA, OWN
from tests.gateway.parties import both_ways, until


def arm(pair, armed=True):
    voice = Voice()
    both_ways(pair.autopilot, pair.station)
    pair.autopilot.reach(pair.station, lambda: voice.autopilot(armed=armed))
    until(lambda: pair.ground.status()["armed"] == armed)


def test_harmless_changes_keep_the_link_and_need_no_force(link, world):
    pair = link()
    arm(pair)
    viewer, table = world.listener(read_only=True)
    pair.ground.settings["endpoint"].append(table)
    pair.ground.settings["radio"][0]["name"] = "roof"
    pair.ground.settings["tlog"] = {"folder": "logs"}
    assert pair.ground.reload() == {
        "changes": ["radio roof: name changed", f"endpoint {table['url']} is added", "[tlog] changed"],
        "cuts_link": False,
        "endangers": [],
    }
    pair.autopilot.reach(viewer, Voice().attitude)
    until(lambda: pair.ground.status()["tlog"]["frames"])
    pair.ground.settings["endpoint"].pop()
    assert not pair.ground.reload()["cuts_link"]
    assert pair.ground.reload()["changes"] == []
    assert (pair.ground.radio()["name"], pair.air.radio()["link"]["handshakes"]) == ("roof", 1)


def test_a_dialect_takes_effect_at_a_reload(link, world):
    pair, voice = link(), Voice()
    both_ways(pair.autopilot, pair.station)
    (world.folder / "own.xml").write_text(OWN)
    pair.air.settings["routing"] = {"dialects": [str(world.folder / "own.xml")]}
    assert not pair.air.reload()["cuts_link"]
    pair.autopilot.reach(pair.station, lambda: voice.raw(54321, b"\x01", EXTRA))
    assert "WINCH_ORDER" in str(pair.air.radio()["link"]["costs"])


def test_while_armed_whatever_would_cut_the_link_is_refused(link, world):
    pair = link()
    arm(pair)
    daemon, settings = pair.ground, pair.ground.settings
    radio, endpoint = settings["radio"][0], settings["endpoint"][0]
    for changed in (
        {"radio": [radio | {"cipher": "aes-256-gcm"}]},
        {"radio": [radio | {"outgoing": {"block_messages": [76]}}]},
        {"radio": []},
        {"endpoint": []},
        {"endpoint": [endpoint | {"read_only": True}]},
    ):
        daemon.settings = settings | changed
        with pytest.raises(ControlError, match="vehicle 1 is armed") as refusal:
            daemon.reload()
        assert refusal.value.code == "armed"
    daemon.settings = settings
    save_node(world.folder / "ground", make_pair()[1], overwrite=True)
    with pytest.raises(ControlError, match="the keys changed"):
        daemon.reload()
    with daemon.client() as client:
        for method in ("release", "bench"):
            with pytest.raises(ControlError, match="vehicle 1 is armed"):
                client.call(method)
    daemon.process.send_signal(signal.SIGHUP)
    until(lambda: "keeping the old settings: vehicle 1 is armed" in daemon.log)
    pair.station.reach(pair.autopilot, Voice(255, 190).command)
    assert pair.air.radio()["link"]["handshakes"] == 1


def test_force_or_disarming_lets_a_new_cipher_through(link):
    pair = link()
    arm(pair)
    for cipher, force in (("aes-256-gcm", True), ("aes-256-cbc", False)):
        for daemon in (pair.air, pair.ground):
            daemon.settings["radio"][0]["cipher"] = cipher
            assert daemon.reload(force)["cuts_link"]
        arm(pair, armed=False)
        assert pair.ground.radio()["link"]["cipher"] == cipher


def test_a_mistake_changes_nothing_and_a_preview_changes_nothing(world):
    (one, first), (two, second) = world.caller(), world.listener()
    daemon = world.start(first, second)
    with daemon.client() as client:
        assert len(client.preview("endpoint = []")["changes"]) == 2
    daemon.settings["endpoint"] = [first | {"renumbr": True}]
    with pytest.raises(ControlError, match="did you mean renumber"):
        daemon.reload()
    one.reach(two, Voice().autopilot)


def test_sighup_applies_a_filter_and_keeps_the_connections(world):
    (one, first), (two, second) = world.caller(), world.listener()
    daemon = world.start(first, second)
    one.reach(two, Voice().autopilot)
    address = two.peer
    second["outgoing"] = {"block_messages": ["ATTITUDE"]}
    daemon.save()
    daemon.process.send_signal(signal.SIGHUP)
    until(lambda: "outgoing changed" in daemon.log)
    one.send(Voice().attitude())
    one.reach(two, Voice().autopilot)
    assert (two.of("ATTITUDE"), two.peer) == ([], address)


def test_a_borrowed_radio_comes_back_when_its_borrower_goes_away(link):
    pair = link()
    with pair.air.client() as borrower, pair.air.client() as other:
        with pytest.raises(ControlError, match="name one of the gateway's radios: udpin"):
            borrower.call("release", radio="nonesuch")
        borrower.call("release")
        assert (pair.air.radio()["state"], pair.air.radio()["peers"]) == ("released", [])
        with pytest.raises(ControlError, match="another program has borrowed"):
            other.call("release")
        pair.air.settings["radio"][0]["compression"] = False
        with pytest.raises(ControlError, match="has borrowed"):
            pair.air.reload()
    both_ways(pair.autopilot, pair.station)
