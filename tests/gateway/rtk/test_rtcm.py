import random

import pytest

from mavsec.mavlink import Frame
from mavsec.mavlink.definitions import IDS
from mavsec.mavlink.signing import Signer
from mavsec.mavlink.voice import Voice
from mavsec.rtk.position import Position
from mavsec.rtk.receipts import Arrivals, Ledger, Receipt
from mavsec.rtk.rtcm import Fragmenter, Framer, number
from rfbench.frames import decode
from rfbench.vehicle import Vehicle
from rfbench.vehicle.rtk import Base, Rover, rtcm

STANDARDS_EXAMPLE = bytes.fromhex("D300133ED7D30202980EDEEF34B4BD62AC0941986F33360B98")
RTCM = IDS["GPS_RTCM_DATA"]


def test_the_standards_example_passes_and_no_change_of_one_bit_does():
    assert Framer().feed(STANDARDS_EXAMPLE) == [STANDARDS_EXAMPLE] and number(STANDARDS_EXAMPLE) == 1005
    for bit in range(8 * len(STANDARDS_EXAMPLE)):
        assert Framer().feed((int.from_bytes(STANDARDS_EXAMPLE) ^ 1 << bit).to_bytes(len(STANDARDS_EXAMPLE))) == []


@pytest.mark.parametrize("seed", range(5))
def test_damage_and_noise_neither_cost_nor_delay_an_intact_message(seed):
    chance, framer = random.Random(seed), Framer()
    for _ in range(100):
        good, bad = (rtcm(1074, chance.randint(8, 1029), chance) for _ in range(2))
        noise = chance.choice((b"", b"$GNGGA,,*00\r\n", b"\xd3\x03\xff", b"\xd3\0\0\x47\xea\x4b", bad[:-3], bad[:9]))
        data, found = noise + good, []
        while data:
            size = chance.randint(1, 600)
            found, data = found + framer.feed(data[:size]), data[size:]
        assert found == [good]


def test_damaged_messages_are_counted_however_the_stream_is_cut():
    good = STANDARDS_EXAMPLE
    data = good + good[:-1] + b"\0" + good + b"$GNGGA,,*00\r\n" + good
    for size in (1, 7, 1000):
        framer = Framer()
        found = [each for at in range(0, len(data), size) for each in framer.feed(data[at : at + size])]
        assert (found, framer.damaged) == ([good] * 3, 1)


def test_a_message_of_any_size_reaches_the_receiver_whole():
    chance, fragmenter, voice, rover, arrivals = random.Random(0), Fragmenter(), Voice(255, 99), Rover(), Arrivals()
    sizes = [8, 1029, *(edge + step for edge in range(180, 901, 180) for step in (-1, 0, 1))]
    messages = [rtcm(1077, size, chance) for size in sizes * 2]
    for payload in (payload for message in messages for payload in fragmenter.payloads(message)):
        rover.receive(decode(frame := voice.say(RTCM, payload)), 0.0)
        arrivals.hear(Frame(frame).payload, 0.0)
    assert [message for _, message in rover.messages] == messages
    assert arrivals.receipt == Receipt(len(messages), messages[-1][-3:])


def test_receipts_give_the_age_however_late_they_are_and_the_share_that_arrives():
    base, ledger, fragmenter, arrivals = Base(), Ledger(), Fragmenter(), Arrivals()
    for second in range(30):
        for message in base.epoch():
            ledger.add(message, second)
            for payload in fragmenter.payloads(message) if second % 2 == 0 else ():
                arrivals.hear(payload, second)
        ledger.confirm(1, Receipt.read(arrivals.receipt.payload((255, 99))))
    assert ledger.age(1, 35.0) == 7 and ledger.age(2, 35.0) is None
    assert ledger.arriving(1) == pytest.approx(0.5, abs=0.02)
    rates, epochs = ledger.rates(29.5)
    assert sum(rates.values()) == pytest.approx(605, rel=0.1) and epochs == 1


def test_gga_is_valid_in_every_hemisphere():
    sentence = Position(-33.99999999, -70.5, 520.04, 0.8, 17).gga().decode()
    assert sentence[17:-5] == "3400.0000,S,07030.0000,W,1,17,0.8,520.0,M,0.0,M,,"
    check = 0
    for letter in sentence[1:-5]:
        check ^= ord(letter)
    assert sentence.endswith(f"*{check:02X}\r\n")
    assert ",0507.5000,N,17900.0000,E," in Position(5.125, 179).gga().decode()


@pytest.mark.parametrize(("key", "state"), [(None, "no_key"), (bytes(32), "wrong_key"), (b"k" * 32, "signed")])
def test_an_autopilot_that_signs_takes_corrections_only_under_its_key(key, state):
    vehicle = Vehicle(rate=0, key=b"k" * 32)
    for second in (1.0, 2.0):  # the gateway restarts, and has no clock
        signer = Signer()
        signer.key = key
        signer.hear(Frame(*vehicle.poll(second)))
        for _ in range(20):
            vehicle.receive(Voice(255, 99, signer).say(RTCM, *Fragmenter().payloads(STANDARDS_EXAMPLE)), second)
    assert (signer.vehicles, len(vehicle.rover.messages)) == ({1: state}, 40 * (state == "signed"))
