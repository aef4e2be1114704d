"""Sessions of wire version 1, as one end heard them. Today's code must still understand each.

To add recordings for a new wire version, run this file as a module. Never replace those of a released one.
"""

import hashlib
import json
from pathlib import Path

import pytest

from mavsec.ciphers import NAMES
from mavsec.keys import Node
from mavsec.link import Link, Settings
from mavsec.link.limits import WIRE_VERSION
from mavsec.radios import MODELS
from rfbench.vehicle import traffic
from tests.gateway.link.rig import Speaker, unlinked

FOLDER = Path(__file__).parent / "sessions"
RADIO = MODELS["srf"].profile(baud=115200)


def make_link(node, cipher):
    """Its randomness depends on nothing but the size asked for, so a recording does not pin the order of calls."""
    return Link(Settings(RADIO, cipher, rekey_seconds=2), node, random=hashlib.shake_128(node.name.encode()).digest)


@pytest.mark.parametrize(
    "name", [f"v{n}-{side}-{name}" for n in (1, 2) for side in ("air", "ground") for name in NAMES]
)
def test_a_recorded_session_is_understood(name):
    recording = json.loads((FOLDER / f"{name}.json").read_text())
    link = make_link(Node.from_bytes(recording["node"].encode(), name), recording["cipher"])
    frames, deadline = [], 0.0
    for at, data in recording["heard"]:
        while deadline < at:
            deadline = link.poll(deadline).deadline + 1e-9
        link.receive(bytes.fromhex(data), at)
        output = link.poll(at)
        frames += output.frames
        deadline = output.deadline
    assert [frame.hex() for frame in frames] == recording["frames"]
    assert link.status(deadline).rekeys == 1


def record(side, cipher):
    """A handshake, frames of every kind, a rekey, and enough loss for retransmissions and shards."""
    pair = unlinked()
    for end, node in zip((pair.air, pair.ground), pair.nodes, strict=True):
        end.boot = lambda end, node=node: make_link(node, cipher)
        end.reboot(0.05 * (node.name == "air"))
    listener, talker = (pair.air, pair.ground) if side == "air" else (pair.ground, pair.air)
    heard, deliver = [], listener.radio.on_receive
    listener.radio.on_receive = lambda data: (
        listener.running and heard.append([listener.now, data.hex()]),
        deliver(data),
    )
    pair.run(0.6)
    speaker = Speaker()
    frames = [speaker.command(), speaker.stick(), speaker.unknown(), Speaker(7, signed=True).write()]
    for number, frame in enumerate(frames + [send.frame for send in traffic(0.5)][:30]):
        talker.radio.faults.loss = 0.3 * (number > 3)
        talker.send(frame)
        pair.run(0.03)
    talker.radio.faults.loss = 0
    pair.run(2.5)
    talker.send(speaker.command(2))
    pair.run(0.1)
    node = pair.nodes[side == "ground"].to_bytes().decode()
    recording = {"node": node, "cipher": cipher, "heard": heard, "frames": [frame.hex() for frame in listener.frames]}
    with (FOLDER / f"v{WIRE_VERSION}-{side}-{cipher}.json").open("x") as file:
        json.dump(recording, file)


if __name__ == "__main__":
    for side in ("air", "ground"):
        for cipher in NAMES:
            record(side, cipher)
