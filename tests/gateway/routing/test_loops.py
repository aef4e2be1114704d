"""Loops end, and what a sender really sent twice still arrives twice."""

import random
import tracemalloc

import pytest

from mavsec.routing import loops
from tests.gateway.frames import Voice, kind
from tests.gateway.routing.board import Board


def settle(wires, rng=None):
    """Carries frames along the wires until none is left. With `rng` the cable loses some, so that routes take turns."""
    for _ in range(100):
        waiting = [(wire, frame) for wire in wires for frame in wire[0].got[wire[1]]]
        if not waiting:
            return
        for board, port, *_ in wires:
            board.got[port].clear()
        for (_, port, board, far_port), frame in waiting:
            if not (rng and port == "cable" and rng.random() < 0.4):
                board.send(far_port, frame)
    pytest.fail("the frames go round for ever")


@pytest.mark.parametrize("renumber", [False, None, True])
def test_two_routes_between_two_gateways_deliver_each_frame_once(renumber):
    air, ground = (Board().add("radio", radio=True).add("cable", renumber=renumber).add("host") for _ in range(2))
    wires = [(a, port, b, port) for a, b in ((air, ground), (ground, air)) for port in ("cable", "radio")]
    vehicle, station, rng = Voice(), Voice(255, 190), random.Random(1)
    for step in range(100):
        air.send("host", vehicle.autopilot())
        vehicle.attitude()  # lost on the way, so that renumbering has a gap to close
        ground.send("host", station.command() if step % 2 else station.station())
        settle(wires, rng if step else None)
        air.now = ground.now = step / 10
    assert len(ground.got["host"]) == len(air.got["host"]) == 100
    assert ground.ports["radio"].counts.looped > 0


@pytest.mark.parametrize("renumber", [False, True])
def test_a_station_that_sends_back_what_it_gets_reaches_no_radio(renumber):
    board, vehicle = Board().add("radio", radio=True).add("echo", renumber=renumber).add("station"), Voice()
    frames = [vehicle.attitude(number) for number in range(20)]
    random.Random(1).shuffle(frames)
    for frame in frames:
        board.send("radio", frame)
        settle([(board, "echo", board, "echo")])
    assert (board.got["radio"], board.got["station"], board.ports["echo"].counts.looped) == ([], frames, 20)


def test_a_frame_that_returns_at_a_new_port_goes_round_once():
    board = Board().add("autopilot", "out", "station")
    board.send("autopilot", Voice().autopilot())
    settle([(board.add("in"), "out", board, "in")])
    assert list(map(kind, board.got["station"])) == ["HEARTBEAT"] * 2


def test_equal_bytes_pass_from_their_own_source_and_from_a_scripts_second_run():
    board, frame = Board().add("autopilot", "script"), Voice(255, 190).command(0, 0)
    assert board.send("script", frame) == board.send("script", frame) == {"autopilot"}
    assert "autopilot" in board.add("second run").send("second run", frame)


def test_paths_to_one_peer_share_their_routes_and_pass_a_frame_that_was_sent_twice():
    board, frame = Board().add("sik", "lte", radio=True, forward=True).add("station"), Voice().autopilot()
    board.ports["sik"].party = board.ports["lte"].party = "one peer"
    assert board.send("lte", frame) == {"station"}
    assert board.send("station", Voice(255, 190).command()) == {"sik", "lte"}
    assert board.send("sik", frame) == {"station"}


def test_exactly_the_newest_frames_are_remembered_in_under_half_a_megabyte():
    frames = [str(number).encode() for number in range(3 * loops.MAX_FRAMES)]
    tracemalloc.start()
    recent = loops.Loops()
    for frame in frames:
        recent.note(frame, loops.Passage(0, "vehicle", False, ["station"]))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 500_000
    looped = [frame for frame in frames if recent.judge(frame, "station", False, 1) == "loop"]
    assert looped == frames[-loops.MAX_FRAMES :]
    assert recent.judge(frames[-1], "station", False, loops.LOOP_WINDOW) != "loop"
