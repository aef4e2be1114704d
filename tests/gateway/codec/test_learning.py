"""Each kind of regularity that the codec knows makes frames cheap. Costs are in bytes a frame."""

import math
import random
import struct

import pytest

from mavsec.codec import Encoder
from tests.gateway.codec.support import UNKNOWN_ID, frame, late_costs

COUNT = 400


@pytest.fixture
def rng():
    return random.Random(1)


def stream(message, form, rows, **options):
    return [frame(message, struct.pack(form, *row), n, **options) for n, row in enumerate(rows)]


def test_an_unknown_message_learns_its_seed_and_fields(rng):
    rows = [(n * 200_000, math.sin(n / 200), rng.randrange(4), -rng.randrange(4), n % 2, 9) for n in range(COUNT)]
    assert late_costs(stream(UNKNOWN_ID, "<QfhhBB", rows, seed=201)) < 2


def test_a_known_message_learns_another_seed():
    assert late_costs(stream(0, "<IB", [(5, 1)] * COUNT, seed=3)) < 0.05


def test_a_quantity_is_paid_for_once_whatever_its_unit(rng):
    frames = []
    for n in range(COUNT):
        millimetres = rng.randrange(-(2**15), 2**15)
        frames.append(frame(33, struct.pack("<4i", 0, 0, 0, millimetres), 2 * n))
        frames.append(frame(74, struct.pack("<3f", 0, 0, millimetres / 1000), 2 * n + 1))
    assert 2 * late_costs(frames) < 2.6  # the height alone takes 2


def test_short_decimals_cost_their_digits(rng):
    assert late_costs(stream(74, "<f", [(rng.randrange(16) / 100,) for _ in range(COUNT)])) < 0.7


def test_integers_cost_their_steps(rng):
    assert late_costs(stream(33, "<2i", [(0, 1000 * rng.randrange(256)) for _ in range(COUNT)])) < 1.25


def test_instances_are_streams_of_their_own():
    names = [b"Depth", b"Lights", b"Tilt"]
    rows = [(n // 3 * 100, [1.7, -220.3, 9e5][n % 3], names[n % 3]) for n in range(COUNT)]
    assert late_costs(stream(251, "<If10s", rows)) < 0.1


def test_a_quaternion_costs_three_parts(rng):
    parts = [[rng.gauss(0.5, 0.05) for _ in range(4)] for _ in range(COUNT)]
    unit = [(0, *(part / math.hypot(*q) for part in q)) for q in parts]
    assert late_costs(stream(83, "<I4f", unit)) < late_costs(stream(83, "<I4f", [(0, *q) for q in parts])) - 2


def test_angles_follow_from_the_quaternion_before_them(rng):
    def flight(related):
        for n in range(COUNT):
            roll, pitch, yaw = angles = [rng.uniform(-limit, limit) for limit in (3, 1.2, 3)]
            (cr, sr), (cp, sp), (cy, sy) = ((math.cos(angle / 2), math.sin(angle / 2)) for angle in angles)
            q = (
                cr * cp * cy + sr * sp * sy,
                sr * cp * cy - cr * sp * sy,
                cr * sp * cy + sr * cp * sy,
                cr * cp * sy - sr * sp * cy,
            )
            yield frame(31, struct.pack("<I4f", 100 * n, *q), 2 * n)
            yield frame(30, struct.pack("<I3f", 100 * n, *(angles if related else (yaw, pitch / 2, roll))), 2 * n + 1)

    assert 2 * late_costs(list(flight(True))) < 2 * late_costs(list(flight(False))) - 6


def test_a_copy_of_the_same_moment_is_cheap_among_other_moments(rng):
    def flight(share):
        for n in range(COUNT):
            angles = [rng.uniform(-1, 1) for _ in range(6)]
            yield frame(30, struct.pack("<I6f", 100 * n, *angles), 2 * n)
            late = rng.random() >= share
            rates = [rng.uniform(-1, 1) for _ in range(3)] if late else angles[3:]
            yield frame(31, struct.pack("<I7f", 100 * n + 50 * late, 1, 0, 0, 0, *rates), 2 * n + 1)

    assert 2 * late_costs(list(flight(0.5))) < 2 * late_costs(list(flight(0))) - 3.5  # the rates take 9


def test_a_first_frame_leans_on_other_messages_of_its_quantities():
    position = frame(33, struct.pack("<Iii", 5000, -337_654_321, 1_512_345_678))

    def cost(latitude, longitude):
        encoder = Encoder()
        encoder.add(position)
        return encoder.add(frame(24, struct.pack("<Qii", 5_000_000, latitude, longitude), 1))

    assert cost(-337_654_300, 1_512_345_600) < cost(437_654_300, -912_345_600) - 4


def test_more_changing_fields_than_channels_cost_little_more(rng):
    def crowd(senders):
        rows = [[rng.getrandbits(24) for _ in range(7)] for _ in range(senders)]
        for n in range(40):
            for system, row in enumerate(rows):
                row[1:] = [value + rng.randrange(-50_000, 50_000) for value in row[1:]]
                yield frame(UNKNOWN_ID + system, struct.pack("<7i", *row), n * senders + system)

    assert late_costs(list(crowd(60))) < 1.15 * late_costs(list(crowd(10)))


def test_modelling_resumes_when_noise_ends(rng):
    noise = [frame(233, b"\0\xb4" + rng.randbytes(180), n) for n in range(100)]
    text = [frame(233, b"\0\xb4" + f"{n:018}".encode() * 10, n) for n in range(100, 300)]
    assert late_costs(noise) < 180.5
    assert late_costs(noise + text) < 20


def test_a_second_copy_is_nearly_free(rng):
    frames = stream(33, "<2i", [(n, rng.getrandbits(31)) for n in range(COUNT)])
    assert 2 * late_costs([each for each in frames for _ in range(2)]) < late_costs(frames) + 0.1


def test_a_signature_costs_its_tag_alone(rng):
    signatures = [b"\1" + (2**44 + 1000 * n).to_bytes(6, "little") + rng.randbytes(6) for n in range(COUNT)]
    assert late_costs([frame(0, b"\1", n, signature=each) for n, each in enumerate(signatures)]) < 6.1


def test_parameter_names_share_their_words():
    ends = "MIN", "MAX", "TRIM", "REVERSED", "FUNCTION"
    names = [f"SERVO{number}_{end}".encode() for number in range(1, 81) for end in ends]
    assert late_costs(stream(22, "<fHH16sB", [(1500, 400, n, name, 4) for n, name in enumerate(names)])) < 1.5
