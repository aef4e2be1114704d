"""Storage against a model of flash. The board's entropy and the host's are both stuck, which is the worst case."""

import itertools
import random
import zlib
from contextlib import suppress

import pytest

from mavsec.mcu.protocol import Command, Status
from tests.core.support import planted
from tests.mcu.support import (
    BLANK,
    EEPROM,
    ENROLLED,
    EVERYTHING,
    FLASH,
    FLEET_KEY,
    NOTHING,
    REQUESTED,
    SOME,
    STUCK_ENTROPY,
    TERMS,
    HostChip,
    PowerCutError,
    certify,
)

RECORD = 152


def steps_of_a_save(unit):
    """Firming the old record, erasing, and writing the new one: where each of them ends."""
    return list(itertools.accumulate([RECORD // unit, 1 if unit == FLASH else 256, RECORD // unit]))


def cut_during(chip, command, body=b"", **boot):
    chip.boot(**boot)
    with pytest.raises(PowerCutError):
        chip.call(command, body)


@pytest.mark.parametrize(("variant", "unit"), [("bpv", FLASH), ("comb", EEPROM)])
def test_a_cut_at_every_step_loses_no_key_and_repeats_no_ephemeral(variant, unit):
    with HostChip(variant, unit) as chip:
        certificate, seen = chip.enrol(), []
        for step, tear in itertools.product(range(1, steps_of_a_save(unit)[-1] + 1), (NOTHING, EVERYTHING, SOME)):
            cut_during(chip, Command.INITIATE, TERMS, cut_at=step, tear=tear)
            chip.boot(weak_ones=step % 3)
            seen.append(chip.handshake(certificate))
        assert len(set(seen)) == len(seen)


@pytest.mark.parametrize("boots", [0, 1, 2])
@pytest.mark.parametrize("bank", [0, 256])
def test_either_bank_may_fade_after_it_read_back_right(boots, bank):
    with HostChip("comb") as chip:
        certificate = chip.enrol()
        for _ in range(boots):
            chip.boot()
            chip.stage()
        chip.storage = chip.storage[: bank + 50] + b"\xff" * 8 + chip.storage[bank + 58 :]
        chip.boot()
        chip.handshake(certificate)
        assert chip.storage.count(certificate) == 2


def cut_twice(chip):
    """The second cut comes while the first one's weak bits read as programmed, and then they read as erased."""
    certificate = chip.enrol()
    start, ends = chip.storage, steps_of_a_save(FLASH)
    # Also as they would lie without the firming, so that the planted fault meets the same cuts.
    edges = sorted({max(1, end + after - without) for end in ends for after in (0, 1) for without in (0, ends[0])})
    for first, second, tear, reading in itertools.product(edges, edges, (EVERYTHING, SOME), (NOTHING, EVERYTHING)):
        chip.storage = start
        chip.boot()
        seen = {chip.handshake(certificate)}
        for boot in ({"cut_at": first, "tear": EVERYTHING}, {"cut_at": second, "tear": tear, "weak_ones": reading}):
            chip.boot(**boot)
            with suppress(PowerCutError):
                chip.stage()
        chip.boot(weak_ones=EVERYTHING - reading)
        assert chip.stage() == ENROLLED, "the key is lost"
        assert chip.handshake(certificate) not in seen, "an ephemeral is repeated"


def test_two_cuts_in_a_row():
    with HostChip("comb") as chip:
        cut_twice(chip)


@pytest.mark.parametrize(
    ("path", "old", "new", "harm"),
    [
        ("store.c", "(!s->found || program(old, &s->current)) &&", "", "the key is lost"),
        ("randomness.c", "stir(next.seed, c,", "stir((uint8_t[32]){0}, c,", "an ephemeral is repeated"),
    ],
    ids=["weak bits are not firmed", "the seed does not move"],
)
def test_the_model_finds_a_planted_fault(tmp_path, path, old, new, harm):
    root = planted(tmp_path, f"mcu-firmware/src/{path}", old, new)
    with HostChip("comb", root=root) as chip, pytest.raises(AssertionError, match=harm):
        cut_twice(chip)


@pytest.mark.parametrize("unit", [FLASH, EEPROM])
def test_a_long_life_of_random_cuts(unit):
    rng, seen = random.Random(unit), []
    with HostChip("comb", unit) as chip:
        certificate = chip.enrol()
        for _ in range(1500):
            cut_at = rng.randrange(1, steps_of_a_save(unit)[-1] * 5 // 4)
            chip.boot(cut_at=cut_at, tear=rng.randrange(3), weak_ones=rng.randrange(3))
            with suppress(PowerCutError):
                seen += [chip.handshake(certificate), chip.handshake(certificate)]
    assert len(set(seen)) == len(seen) > 400


def test_a_cut_at_any_step_of_enrolment_can_be_finished():
    with HostChip("comb") as chip:
        empty, stages = chip.storage, set()
        for step in itertools.count(1):
            chip.storage, point = empty, None
            chip.boot(cut_at=step, tear=step % 3)
            with suppress(PowerCutError):
                point = chip.ok(Command.REQUEST, STUCK_ENTROPY)
                chip.enrol()
                break
            chip.boot()
            stages.add(stage := chip.stage())
            assert stage != BLANK or point is None
            certificate, answer = certify(point or chip.ok(Command.REQUEST, STUCK_ENTROPY))
            chip.ok(Command.ACCEPT, FLEET_KEY + certificate + answer)
            chip.handshake(certificate)
        assert stages == {BLANK, REQUESTED, ENROLLED}


def test_erasing_leaves_no_copy_and_a_cut_leaves_the_key_whole_or_gone():
    with HostChip("comb") as chip:
        certificate = chip.enrol()
        start, secret, stages = chip.storage, chip.secret, set()
        for step in range(1, 2 * steps_of_a_save(FLASH)[-1] + 1):
            chip.storage = start
            cut_during(chip, Command.ERASE, b"erase", cut_at=step, tear=step % 3)
            chip.boot()
            stages.add(stage := chip.stage())
            if stage == ENROLLED:
                chip.handshake(certificate)
                chip.ok(Command.ERASE, b"erase")
            assert not any(secret[at : at + 8] in chip.storage for at in range(0, 32, 8))
        assert stages == {BLANK, ENROLLED}
        assert chip.enrol() != certificate


@pytest.mark.parametrize(("fault", "status"), [({"worn_out": True}, "STORAGE"), ({"entropy_works": False}, "ENTROPY")])
def test_no_ephemeral_comes_without_storage_or_entropy(fault, status):
    with HostChip("bpv") as chip:
        certificate = chip.enrol()
        chip.boot(**fault)
        for _ in range(2):
            assert chip.call(Command.INITIATE, TERMS) == (Status[status], b"")
        chip.boot()
        chip.handshake(certificate)


def stored(version, secret, certificate):
    record = b"ms" + bytes([version]) + b"\5\0\0\0" + bytes([ENROLLED]) + bytes(32) + secret + FLEET_KEY + certificate
    return (record + zlib.crc32(record).to_bytes(4, "little")).ljust(512, b"\xff") + bytes(512)


def test_the_documented_format_opens_and_a_newer_one_is_left_alone():
    with HostChip("comb") as chip:
        certificate = chip.enrol()
        secret = chip.secret
        chip.storage = stored(1, secret, certificate)
        chip.boot()
        chip.handshake(certificate)

        chip.storage = stored(2, secret, certificate)
        chip.boot()
        assert chip.call(Command.INFO)[0] is chip.call(Command.REQUEST, STUCK_ENTROPY)[0] is Status.FORMAT
        assert chip.storage == stored(2, secret, certificate)
        chip.ok(Command.ERASE, b"erase")
        chip.boot()
        assert chip.stage() == BLANK
