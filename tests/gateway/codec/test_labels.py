"""The link's labels cost little. The fuzzer checks that any label comes back exactly."""

import random

import pytest

from mavsec._engine import ffi, lib
from mavsec.mavlink import Frame


def bits_a_frame(frames, labels):
    memory, block = ffi.new("uint64_t[]", lib.mvc_memory(lib.MVC_DOWNLINK) // 8), ffi.new("uint8_t[]", 400)
    codec, total = lib.mvc_start(memory, lib.MVC_DOWNLINK), 0
    for frame, label in zip(frames, labels, strict=True):
        lib.mvc_encode(codec, block, len(block), True)
        total += lib.mvc_put(codec, frame, len(frame), label)
    return total / 256 / len(frames)


def cost_of_numbers(entries):
    places, frames = zip(*entries, strict=True)
    numbers = [(place - last - 1, 0) for place, last in zip(places, [-1, *places], strict=False)]
    return bits_a_frame(frames, numbers) - bits_a_frame(frames, [(0, 0)] * len(frames))


def test_skipped_frames_are_paid_for_once(telemetry):
    rng = random.Random(1)
    assert cost_of_numbers([entry for entry in enumerate(telemetry) if rng.random() > 0.3]) < 0.2  # alone, 1.3


@pytest.mark.parametrize("lag", [20, 1000])
def test_queues_that_take_turns_cost_little(telemetry, lag):
    entries = sorted(enumerate(telemetry), key=lambda entry: entry[0] + lag * (Frame(entry[1]).message_id % 3 == 0))
    assert cost_of_numbers(entries) < 1


def test_a_stamp_costs_no_more_than_its_place_and_size(telemetry):
    rng = random.Random(2)
    stamps = [(0, rng.randrange(4, 20) if n % 12 == 0 else 0) for n in range(len(telemetry))]
    assert 12 * (bits_a_frame(telemetry, stamps) - bits_a_frame(telemetry, [(0, 0)] * len(telemetry))) < 5 + 4
