import random

import pytest
from pymavlink.generator.mavcrc import x25crc

from mavsec.mavlink import Frame, Parser
from mavsec.mavlink.checksum import checksum, find_extra
from mavsec.mavlink.definitions import DEFINITIONS
from mavsec.mavlink.frame import MAX_SIZE
from mavsec.mavlink.parser import MAX_LEARNED
from tests.gateway.frames import Voice, decode, mavlink, traffic

STRAY_HEADER = b"\xfd\xff\x00\x00\x00\x01\x01\x00\x00\x00"


def raws(frames):
    return [frame.raw for frame in frames]


def through(data, rng, datagrams=False, parser=None):
    """The frames of `data`, fed in pieces of random sizes, after which the line goes quiet."""
    parser, frames, at = parser or Parser(), [], 0
    while at < len(data):
        size = rng.choice((1, 2, 7, 64, 300, 1500))
        frames += (parser.feed_datagram if datagrams else parser.feed)(data[at : at + size])
        assert parser.held < 2 * MAX_SIZE
        at += size
    return raws(frames + parser.release())


def test_the_checksum_is_pymavlinks_and_gives_its_extra_byte_away():
    rng = random.Random(1)
    for extra in range(256):
        data = rng.randbytes(rng.randrange(5, 265))
        assert checksum(data, extra) == x25crc(data + bytes([extra])).crc.to_bytes(2, "little")
        assert find_extra(data + checksum(data, extra)) == extra
    assert sum(find_extra(b"abcde" + number.to_bytes(2, "big")) is not None for number in range(65536)) == 256


@pytest.mark.parametrize("datagrams", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_mixed_frames_come_out_exactly_however_they_are_cut(seed, datagrams):
    rng, parser = random.Random(seed), Parser()
    frames = traffic(1000, rng, unknown=True)
    assert through(b"".join(frames), rng, datagrams, parser) == frames
    assert parser.skipped == parser.held == 0


@pytest.mark.parametrize("datagrams", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_noise_before_every_tenth_frame_costs_no_frame(seed, datagrams):
    rng, parser = random.Random(seed), Parser()
    frames = traffic(5000, rng, unknown=True)
    data = b"".join(rng.randbytes(32 * (index % 10 == 9)) + frame for index, frame in enumerate(frames))
    assert through(data, rng, datagrams, parser) == frames
    assert parser.skipped == 32 * 500


@pytest.mark.parametrize("datagrams", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_cut_frame_costs_no_other(seed, datagrams):
    rng = random.Random(seed)
    frames = traffic(5000, rng, unknown=True)
    sent = [
        frame[: rng.randrange(1, len(frame) - 2)] if index % 10 == 9 else frame for index, frame in enumerate(frames)
    ]
    # A frame that is cut inside its signature cannot be told from a whole one until later. Its receiver refuses it.
    unsigned = {frame[:-13] for frame in frames[9::10] if Frame(frame).signed}
    passed = [frame for frame in through(b"".join(sent), rng, datagrams) if frame[:-13] not in unsigned]
    assert passed == [frame for index, frame in enumerate(frames) if index % 10 != 9]


@pytest.mark.parametrize("kept", range(13))
def test_a_frame_cut_inside_its_signature_costs_no_other(kept):
    cut, after = Voice(key=bytes(32)).attitude()[: -13 + kept], [Voice().attitude(2), Voice().attitude(3)]
    assert raws(Parser().feed(cut + b"".join(after))) == after
    parser = Parser()
    assert raws(frame for datagram in (cut, *after) for frame in parser.feed_datagram(datagram)) == after
    parser = Parser()
    assert raws(frame for byte in cut + b"".join(after) for frame in parser.feed(bytes([byte])))[1:] == after


@pytest.mark.parametrize("datagrams", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_noise_gives_no_frame(seed, datagrams):
    rng = random.Random(seed)
    assert through(rng.randbytes(256_000), rng, datagrams) == []


@pytest.mark.parametrize("seed", range(3))
def test_fuzzed_input_gives_only_frames_with_a_right_checksum_and_in_order(seed):
    rng, parser = random.Random(seed), Parser()
    data = bytearray(b"".join(traffic(3000, rng, unknown=True)))
    for _ in range(1500):
        at = rng.randrange(len(data))
        new = rng.choice((b"", b"\xfd", b"\xfe", b"\xfd\x05\x00", b"\xfe" * 9, rng.randbytes(1), rng.randbytes(40)))
        data[at : at + rng.choice((0, 1, 1, 30))] = new
    frames = through(bytes(data), rng, bool(seed % 2), parser)
    assert len(frames) > 1000
    at = 0
    for frame in frames:
        at = data.index(frame, at) + len(frame) - 13 * Frame(frame).signed
        decode(frame)  # raises if the checksum is wrong


def test_frames_behind_a_stray_header_are_released():
    parser, frames = Parser(), [Voice().autopilot(), Voice().command()]
    assert parser.feed(STRAY_HEADER + b"".join(frames)) == []
    assert raws(parser.release()) == frames
    assert (parser.held, parser.skipped) == (0, len(STRAY_HEADER))


def test_a_slow_frame_survives_release():
    parser, frame = Parser(), Voice().attitude()
    assert parser.feed(frame[:20]) + parser.release() == []
    assert raws(parser.feed(frame[20:])) == [frame]


def test_a_datagram_does_not_wait_for_the_cut_one_before_it():
    parser, frame = Parser(), Voice().command()
    assert parser.feed_datagram(STRAY_HEADER) == []
    assert raws(parser.feed_datagram(frame)) == [frame]


@pytest.mark.parametrize("feed", ["feed", "feed_datagram"])
def test_a_frame_inside_a_payload_stays_there(feed):
    outer = Voice().carrying(Voice(255, 190).command())
    for cut in range(1, len(outer)):
        parser = Parser()
        assert raws(getattr(parser, feed)(outer[:cut]) + getattr(parser, feed)(outer[cut:])) == [outer]


def test_an_unknown_incompatibility_flag_drops_the_frame():
    voice = Voice()
    flagged = voice.raw(30, bytes(range(1, 29)), mavlink.MAVLink_attitude_message.crc_extra, flags=2)
    after = voice.attitude()
    assert raws(Parser().feed_datagram(flagged + after)) == [after]


def test_a_payload_longer_than_its_definition_passes():
    frame = Voice().raw(30, bytes(range(1, 41)), mavlink.MAVLink_attitude_message.crc_extra)
    assert raws(Parser().feed(frame)) == [frame]


def test_an_unknown_message_waits_for_sure_boundaries_only_once():
    parser, voice = Parser(), Voice()
    first, known, second = voice.raw(), voice.attitude(), voice.raw()
    assert parser.feed(first) == []
    assert raws(parser.feed(known)) == [first, known]
    assert raws(parser.feed(second)) == [second]


def test_an_unknown_message_passes_at_the_end_of_a_datagram_or_before_silence_and_not_before_noise():
    frame, parser = Voice().raw(), Parser()
    assert raws(Parser().feed_datagram(frame)) == [frame]
    assert raws(parser.feed(frame) + parser.release()) == [frame]
    assert Parser().feed_datagram(frame + b"noise") == []


def test_an_impossible_checksum_passes_only_where_a_datagram_delimits_it():
    frame = Voice().raw()[:-2] + b"\0\0"
    assert Frame(frame).extra() is None
    assert raws(Parser().feed_datagram(frame)) == [frame]
    assert through(frame + Voice().attitude(), random.Random(1)) == [Voice().attitude()]


def test_thousands_of_unknown_messages_take_bounded_memory():
    parser, voice = Parser(), Voice()
    frames = [voice.raw(100_000 + number) for number in range(3000)]
    assert through(b"".join(frames), random.Random(1), parser=parser) == frames
    assert raws(parser.feed(frames[-MAX_LEARNED])) == [frames[-MAX_LEARNED]]
    assert parser.feed(frames[-MAX_LEARNED - 1]) == []


def test_targets_agree_with_pymavlink_for_every_message():
    rng = random.Random(1)
    for number, message in mavlink.mavlink_map.items():
        payload = bytes(rng.randrange(1, 127) for _ in range(message.unpacker.size))
        raw = Voice().raw(number, payload, message.crc_extra)
        fields = decode(raw).to_dict()
        expected = fields.get("target_system", fields.get("target", 0)), fields.get("target_component", 0)
        assert Frame(raw).target() == expected, message.msgname


def test_every_mavlink_1_message_is_found_after_noise():
    from pymavlink.dialects.v10 import all as old

    for number, message in old.mavlink_map.items():
        body = bytes([message.unpacker.size, 0, 1, 1, number]) + bytes(message.unpacker.size)
        frame = b"\xfe" + body + checksum(body, message.crc_extra)
        assert raws(Parser().feed(b"noise" + frame)) == [frame], message.msgname
        assert DEFINITIONS[number].shortest > 0


def test_a_target_past_the_end_of_the_payload_is_zero():
    assert Frame(Voice().command(7, 0)).target() == (7, 0)
    assert Frame(Voice().command(0, 0)).target() == (0, 0)


@pytest.mark.parametrize("name", ["px4-v2", "sub-v2", "copter-v1-dronekit", "sitl-copter-v2-signed"])
def test_a_real_log_passes_exactly(shared, name):
    from rfbench import logs

    frames = [entry.frame for entry in logs.read(shared(f"logs/{name}.tlog"), logs.Tally())][:40_000]
    assert through(b"".join(frames), random.Random(1)) == frames
