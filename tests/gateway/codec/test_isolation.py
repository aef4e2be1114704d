"""Coded lengths must not tell whether a secret, or the vehicle's own data, resembles anything else."""

import random
import struct

import pytest

from mavsec.codec import Decoder, Encoder
from tests.gateway.codec.support import block_of, frame, round_trip

KEY = b"correct horse battery staple 123"
SECRETS = {
    "CHANGE_OPERATOR_CONTROL": frame(5, b"\1\0\0" + KEY[:25]),
    "AUTH_KEY": frame(7, KEY, v2=False),
    "SERIAL_CONTROL": frame(126, bytes(8) + b"\x20" + KEY),
    "SETUP_SIGNING": frame(256, bytes(10) + KEY),
    "WIFI_CONFIG_AP": frame(299, b"field".ljust(32, b"\0") + KEY, signature=bytes(13)),
    "CELLULAR_CONFIG": frame(336, b"\1\1" + KEY),
    "SECURE_COMMAND": frame(11004, bytes(12) + KEY),
    "SECURE_COMMAND_REPLY": frame(11005, bytes(10) + KEY),
    "AIRLINK_AUTH": frame(52000, bytes(50) + KEY),
    "PARAM_SET": frame(23, KEY[:4] + b"\1\1WIFI_PASSWORD1\0\0\6"),
    "PARAM_VALUE": frame(22, KEY[:4] + b"\1\0\0\0WIFI_PWDSTA1"),
    "PARAM_EXT_SET": frame(323, b"\1\1" + b"STREAM_KEY".ljust(16, b"\0") + KEY),
}
OUTSIDERS = {"ADSB_VEHICLE": 246, "COLLISION": 247, "AIS_VESSEL": 301, "relayed remote identification": 12901}


@pytest.mark.parametrize("name", SECRETS)
def test_a_secret_uses_no_state(telemetry, name):
    trained = Encoder()
    block_of(trained, [*telemetry[:200], frame(253, b"\6" + KEY), SECRETS[name]])
    assert trained.add(SECRETS[name]) == Encoder().add(SECRETS[name]) >= len(SECRETS[name]) - 1


@pytest.mark.parametrize("name", SECRETS)
def test_a_secret_leaves_no_state(telemetry, name):
    told, untold = Encoder(), Encoder()
    assert block_of(told, telemetry[:100]) == block_of(untold, telemetry[:100])
    block_of(told, [SECRETS[name]])
    guesses = [frame(253, b"\6" + KEY), *telemetry[100:200]]
    assert block_of(told, guesses) == block_of(untold, guesses)


def test_secrets_cross_inside_coded_blocks(telemetry):
    assert round_trip([*telemetry[:1000], *(x for secret in SECRETS.values() for x in (secret, *telemetry[:40]))]) < 0.5


def costs_in_turn(own, outside):
    """Each frame has a block to itself, so that rounding in the range coder links none to another."""
    encoder, decoder, blocks = Encoder(), Decoder(), ([], [])
    for pair in zip(own, outside, strict=True):
        for kept, each in zip(blocks, pair, strict=True):
            kept.append(block_of(encoder, [each]))
            assert decoder.decode(kept[-1]) == [each]
    return blocks


@pytest.mark.parametrize("name", OUTSIDERS)
def test_outsiders_and_the_vehicle_share_no_model(name):
    def track(message, seed):
        rng = random.Random(seed)
        rows = [(7, rng.randrange(10**6), rng.randrange(10**6), b"\1" * 40) for _ in range(200)]
        return [frame(message, struct.pack("<Iii40s", *row), n) for n, row in enumerate(rows)]

    own, outside = costs_in_turn(track(33, 1), track(OUTSIDERS[name], 1))
    assert costs_in_turn(track(33, 1), track(OUTSIDERS[name], 2))[0] == own
    assert costs_in_turn(track(33, 2), track(OUTSIDERS[name], 1))[1] == outside
    assert len(outside[-1]) < 20
