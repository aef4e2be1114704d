import random
import re
from dataclasses import replace

import pytest

from mavsec._engine import lib
from mavsec.futures import ready
from mavsec.keys import Fleet, make_pair
from mavsec.link import Link
from rfbench.audit import Audit
from rfbench.sim import Faults
from rfbench.vehicle import traffic
from tests.gateway.link.hellos import hello_of, offer_in
from tests.gateway.link.rig import HOLD_PEER, Speaker, kinds, late, linked, pieces, radios, record_air, status, unlinked


def crosses(pair):
    """Whether a frame that is harmless late gets through, each way."""
    up, down = Speaker().text(), Speaker(1, 1).text()
    pair.air.arrivals.clear()
    pair.ground.arrivals.clear()
    pair.ground.send(up)
    pair.air.send(down)
    return pair.run_until(lambda: up in pair.air.frames and down in pair.ground.frames, 20)


@pytest.mark.parametrize("baud", [9600, 115200])
@pytest.mark.parametrize("seed", range(10))
def test_the_link_comes_up_under_20_percent_loss(baud, seed):
    pair = unlinked(baud, 0.2, seed)
    assert pair.connect(60 if baud == 9600 else 10)
    assert crosses(pair)


@pytest.mark.parametrize("side", ["air", "ground"])
@pytest.mark.parametrize("running", [False, True])
def test_either_end_may_reboot_at_any_packet_of_the_handshake(side, running):
    def begin():
        pair, packets = linked() if running else unlinked(), []
        if running:
            (pair.air if side == "ground" else pair.ground).reboot()
            pair.run(0.001)
        pair.radios.tap(packets.append)
        return pair, packets

    pair, packets = begin()
    assert pair.connect()
    for count in range(1, len(packets) + 1):
        pair, seen = begin()
        assert pair.run_until(lambda seen=seen, count=count: len(seen) >= count)
        getattr(pair, side).reboot(0.05)
        pair.run(3)
        assert crosses(pair), count


def test_a_foreign_fleet_gets_no_session_and_is_named():
    ours, theirs = make_pair(random.Random(1).randbytes), make_pair(random.Random(2).randbytes)
    pair = unlinked(nodes=(ours[0], theirs[1]))
    assert not pair.connect(10)
    assert kinds(pair.air) == kinds(pair.ground) == ["foreign_fleet"]


def test_the_pre_shared_key_alone_gets_no_session():
    air, ground = make_pair(random.Random(1).randbytes)
    pair = unlinked(nodes=(air, replace(ground, private_key=air.private_key)))
    assert not pair.connect(20)
    assert status(pair.air).handshakes == status(pair.ground).handshakes == 0


def test_a_reflected_stream_gets_no_session():
    pair = unlinked()
    pair.ground.reboot(1000)
    pair.radios.tap(lambda packet: pair.radios.air.inject(packet.data))
    pair.run(20)
    assert status(pair.air).received.line_bytes > 1000
    assert (status(pair.air).state, kinds(pair.air)) == ("searching", [])


@pytest.mark.parametrize("side", ["air", "ground"])
def test_a_recorded_handshake_gets_no_session(side):
    pair = unlinked()
    heard = record_air(pair)
    assert pair.connect()
    assert crosses(pair)
    other = "ground" if side == "air" else "air"
    victim, recording = getattr(pair, side), pieces(heard[other])
    victim.reboot()
    getattr(pair, other).reboot(1000)
    victim.arrivals.clear()
    for record in recording * 3:
        pair.run(0.02)
        victim.radio.inject(record)
    pair.run(5)
    assert (status(victim).handshakes, victim.frames) == (0, [])


def recordings(pair, boots):
    """All that both ends said in earlier handshakes."""
    heard = record_air(pair)
    for boot in range(boots):
        assert pair.connect()
        (pair.air if boot % 2 else pair.ground).reboot()
        pair.run(0.01)
    assert pair.connect()
    pair.run(0.1)
    return [bytes(data) for data in heard.values()]


def test_replayed_reflected_and_foreign_bytes_disturb_no_live_session():
    rng, pair = random.Random(1), unlinked()
    tapes = recordings(pair, 4) + recordings(unlinked(seed=2), 1)
    live = record_air(pair)
    before = [status(end).handshakes for end in (pair.air, pair.ground)]
    audit = Audit(pair)
    audit.play(traffic(25))

    def intrude():
        tape = rng.choice([*tapes, *live.values()])
        at = rng.randrange(len(tape))
        rng.choice([pair.radios.air, pair.radios.ground]).inject(bytes(tape[at : at + 400]))

    pair.clock.after(1, lambda: pair.clock.every(0.1, intrude))
    figures = audit.measure(15)
    assert (figures.delivered, figures.commands_answered, audit.violations) == (1, 1, [])
    assert figures.delay_p95 < 0.5
    assert [status(end).handshakes for end in (pair.air, pair.ground)] == before
    assert {"replayed", "unauthentic"} <= set(status(pair.air).refused)


@pytest.mark.parametrize("side", ["air", "ground"])
@pytest.mark.parametrize("seed", range(20))
def test_replayed_hellos_do_not_lock_out_the_real_peer(side, seed):
    rng, pair = random.Random(seed), unlinked(seed=seed)
    tapes = recordings(pair, 2 * lib.MAVSEC_MAX_CANDIDATES + 4)

    def intrude():
        for radio, tape in zip((pair.radios.ground, pair.radios.air), tapes, strict=True):
            at = rng.randrange(len(tape))
            radio.inject(tape[at : at + 300])

    pair.clock.every(0.1, intrude)
    pair.run(2)
    other = pair.air if side == "ground" else pair.ground
    before = status(other).handshakes
    getattr(pair, side).reboot()
    assert pair.run_until(lambda: status(other).handshakes > before, 20) and pair.connect(10)
    assert crosses(pair)


@pytest.mark.parametrize("seed", range(5))
def test_a_session_heals_from_a_fade_while_both_ends_hear_replayed_hellos(seed):
    """They come so close together that each end must speak over them, and so might always do so with the other."""
    rng, pair = random.Random(seed), unlinked(seed=seed)
    tapes = recordings(pair, 4)

    def intrude():
        for radio, tape in zip((pair.radios.ground, pair.radios.air), tapes, strict=True):
            at = rng.randrange(len(tape))
            radio.inject(tape[at : at + 150])

    pair.clock.every(0.03, intrude)
    pair.radios.outage(5)
    assert crosses(pair)


def test_replies_to_replayed_hellos_are_rate_limited():
    pair = unlinked()
    tape = recordings(pair, 6)[1]
    pair.ground.reboot(1000)
    pair.air.reboot()
    pair.clock.every(len(tape) / 5000, lambda: pair.radios.air.inject(tape))
    before = pair.radios.air.counters.line_bytes
    pair.run(20)
    assert pair.radios.air.counters.line_bytes - before < 0.3 * 20 * pair.radios.profile.rate


@pytest.mark.parametrize(
    ("ground", "cause", "words"),
    [
        ({"cipher": "aes-256-gcm"}, "cipher_mismatch", ["aes-256-gcm", "chacha20-poly1305", "`cipher`"]),
        ({"fixed_rate": 500}, "mode_mismatch", ["`fixed_rate`"]),
    ],
)
def test_both_ends_name_a_mismatch_once(ground, cause, words):
    pair = unlinked(ground=ground)
    assert not pair.connect(20)
    for end in (pair.air, pair.ground):
        assert kinds(end) == [cause]
        assert all(word in status(end).problem.text for word in words)


@pytest.mark.parametrize(
    ("version", "words"), [(1, "an older mavsec.*upgrade the peer"), (4, "a newer.*upgrade this end")]
)
@pytest.mark.parametrize("side", [0, 1])
def test_an_end_of_another_version_is_named_and_told_ours(side, version, words):
    pair = unlinked()
    ours, other = [pair.air, pair.ground][:: -1 if side else 1]
    other.reboot(1000)
    heard = record_air(pair)
    ours.radio.inject(hello_of(pair.nodes[1 - side], version, version))
    pair.run(2)
    assert kinds(ours) == ["version_mismatch"] and re.search(words, status(ours).problem.text)
    assert offer_in(heard[ours.radio.name], pair.nodes[side])[:46] == bytes([3, 3]) + bytes(
        pair.nodes[side].certificate
    )


@pytest.fixture
def fleet():
    return Fleet.create(random.Random(1).randbytes)


def test_two_vehicles_do_not_link(fleet):
    air, _ = fleet.issue_pair()
    pair = unlinked(nodes=(air, fleet.issue("second", "air", peers=["ground"])))
    assert not pair.connect(5)
    assert kinds(pair.air) == ["same_role"]


def test_a_node_links_only_with_its_named_peers(fleet):
    air, _ = fleet.issue_pair()
    stranger = fleet.issue("stranger", "ground")
    pair = unlinked(nodes=(air, replace(stranger, peer_names={air.certificate.node_id: "air"})))
    assert not pair.connect(10)
    assert kinds(pair.air) == ["unnamed_peer"]


def test_revoking_the_peer_ends_its_session_for_good(fleet):
    pair = linked(nodes=fleet.issue_pair())
    fleet.revoke("air")
    pair.ground.link.update_node(replace(pair.nodes[1], revoked=frozenset(pair.nodes[1].peers)), pair.ground.now)
    pair.air.reboot()
    assert not pair.connect(10)
    assert kinds(pair.ground) == ["up", "down", "revoked_peer"]


def test_another_named_peer_takes_over_only_from_a_silent_one(fleet):
    air, ground = fleet.issue_pair()
    spare = fleet.issue("spare", "ground", peers=["air"])
    pair = linked(nodes=(air.updated(fleet.update()), ground))
    pair.ground.boot = lambda end: Link(pair.settings, spare, random=random.Random(5).randbytes)
    assert crosses(pair)
    pair.ground.reboot()
    pair.run(HOLD_PEER - 1)
    assert status(pair.air).peer == bytes(ground.certificate)
    pair.run(6)
    assert status(pair.air).peer == bytes(spare.certificate)


def test_a_silent_peer_is_reported_and_keeps_its_session():
    pair = linked()
    pair.radios.outage(100)
    pair.run(12)
    assert status(pair.air).state == status(pair.ground).state == "stalled"
    pair.run(70)
    assert kinds(pair.air) == kinds(pair.ground) == ["up", "stalled"]
    assert pair.connect(18 + 3)
    assert status(pair.air).handshakes == 1


class Chip:
    """A handshaker that answers late, and can be unplugged."""

    def __init__(self, clock, node):
        self.clock, self.inner, self.plugged = clock, node.handshaker(), True

    def _answer(self, future):
        return late(self.clock, 3.1, future if self.plugged else ready(None))

    def initiate(self, terms, entropy):
        return self._answer(self.inner.initiate(terms, entropy))

    def respond(self, terms, entropy, message):
        return self._answer(self.inner.respond(terms, entropy, message))


@pytest.mark.parametrize(("model", "baud"), [("srf", 9600), ("serial", 921600)])
def test_a_slow_chip_links_and_losing_it_costs_no_session(model, baud):
    pair = unlinked(on=radios(baud, model=model), rekey_seconds=10)
    chips = [Chip(pair.clock, node) for node in pair.nodes]
    for end, node, chip in zip((pair.air, pair.ground), pair.nodes, chips, strict=True):
        end.boot = lambda end, node=node, chip=chip: Link(pair.settings, node, handshaker=chip, wake=end.wake)
        end.reboot()
    pair.run(0.01)
    assert pair.connect(10)
    chips[0].plugged = False
    pair.run(100)
    assert crosses(pair)
    assert status(pair.air).rekeys == 0
    chips[0].plugged = True
    pair.run(40)
    assert status(pair.air).rekeys > 0
    assert status(pair.air).handshakes == 1


@pytest.mark.parametrize("model", ["srf", "serial"])
def test_a_long_one_way_outage_does_not_run_the_counter_away(model):
    pair, vehicle = linked(on=radios(460800, model=model)), Speaker(1, 1)
    pair.clock.every(0.05, lambda: pair.air.send(vehicle.unknown(250)))
    pair.clock.every(0.2, lambda: pair.ground.send(vehicle.unknown()))
    pair.radios.air.outage(55)
    pair.run(57)
    assert kinds(pair.air) == ["up", "stalled", "up"]
    assert pair.ground.frames


@pytest.mark.parametrize("cut_at", [0.1, 0.2, 0.3, 0.5])
def test_a_handshake_that_was_long_held_up_is_not_taken_for_a_round_trip(cut_at):
    pair, unheard = unlinked(on=radios(model="sik")), Faults(loss=1, only="air")
    pair.run(cut_at)
    pair.radios.faults = unheard
    pair.run(40)
    pair.radios.faults = Faults()
    while status(pair.air).state == "searching" and pair.now < 60:
        pair.run(0.005)
    pair.radios.faults = unheard
    pair.run(12)
    assert status(pair.air).state == "stalled"
    pair.radios.faults = Faults()
    pair.run(15)  # the radios may have to find each other again
    assert crosses(pair)
