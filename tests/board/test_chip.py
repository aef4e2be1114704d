"""The file that people flash, on an emulated RP2350: the boot ROM, USB, the registers, and the figures."""

import json
import random
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from mavsec.board.provision import board_file
from rfbench import logs
from rfbench.board import Board
from rfbench.board.process import Flags
from rfbench.frames import Talker
from tests.board.rig import long

ROOT = Path(__file__).parents[2]
INSTRUCTIONS_A_SECOND, RAM = 150e6 / 1.5, 520 * 1024
REAL_LOGS = "copter-v1-dronekit", "px4-v2", "copter-v2-ground", "sub-v2"


def test_two_boards_boot_through_the_rom_and_the_ground_is_a_usb_port(bench):
    b = bench("rp2350", "rp2350")
    assert b.links(6)
    found = json.loads(Path(f"{b.ground.board.flash}.usb.json").read_text())
    assert found["strings"][1].endswith("USB UART") and found["device"][4] == 2
    rows, rest = [], found["configuration"]
    while rest:
        rows, rest = [*rows, rest[: rest[0]]], rest[rest[0] :]
    assert [(row[2], row[5]) for row in rows if row[1] == 4] == [(0, 2), (1, 10)]
    assert [row[2] for row in rows if row[1] == 5] == [0x81, 0x02, 0x82]


def test_the_first_hello_leaves_within_half_a_second(bench):
    board, now = bench("rp2350", "pi").air.board, 0.0
    while now < 0.5 and not board.step(now, now := now + 0.001, b"", b"")[0]:
        continue
    print(f"\nfrom reset to the first hello: {1000 * now:.0f} ms")
    assert now < 0.5


@pytest.mark.parametrize(("model", "on", "off"), [("pico2", 1, 2), ("xiao", 2, 1), ("zero", 4, 0)])
def test_each_model_has_its_own_kind_of_light(bench, model, on, off):
    b = bench("rp2350", "pi")
    board = b.air.board
    board.drop(board_file(b.nodes["air"], b.settings, model))
    assert [board.step(0, end, b"", b"") and board.figures.light for end in (0.4, 1.2)] == [on, off]


def test_the_emulator_computes_what_the_host_does(bench, tmp_path):
    """Both get the same bytes at the same times, so each of the link's choices in floating point must agree."""
    b, dice, talker, steps = bench("host", "pi", baud=57_600), random.Random(4), Talker(1, 1), []
    board = b.air.board
    board.drop(file := b.file("air"))
    step = board.step
    board.step = lambda *given: steps.append((given, step(*given))) or steps[-1][1]
    assert b.links()
    b.radios.faults = type(b.radios.faults)(loss=0.3)
    for at in range(120):
        talker.say.attitude_send(40 * at, *(dice.gauss(at / 50, 0.01) for _ in range(6)))
    b.play(logs.Send(at / 25, "air", frame) for at, frame in enumerate(talker.take()))
    b.run(6)
    with Board("rp2350", tmp_path / "chip", file) as chip:
        chip.flags |= Flags.INSTANT
        assert [chip.step(*given) for given, _ in steps] == [answer for _, answer in steps]
        assert chip.flash.read_bytes() == board.flash.read_bytes()
    assert sum(len(radio) for _, (radio, _) in steps) > 3000


@long
def test_the_registers_are_the_makers():
    svd, known = ElementTree.parse(ROOT / "build/board/RP2350.svd"), {}
    blocks = {block.findtext("name"): block for block in svd.iter("peripheral")}
    for name, block in blocks.items():
        for register in blocks[block.get("derivedFrom", name)].iter("register"):
            full = f"{name}_{register.findtext('name')}"
            known[full] = int(block.findtext("baseAddress"), 0) + int(register.findtext("addressOffset"), 0)
            for field in register.iter("field"):
                high, low = map(int, re.findall(r"\d+", field.findtext("bitRange")))
                known.setdefault(f"{full}_{field.findtext('name')}", (2 << high) - (1 << low))
    known |= {each.findtext("name"): int(each.findtext("value")) for each in svd.iter("interrupt")}
    header = (ROOT / "mcu-firmware/boards/rp2350/registers.h").read_text()
    ours = {name: int(value, 0) for name, value in re.findall(r"#define (\w+) (\w+?)u?\n", header)}
    assert len(ours) > 100 and ours == {name: known.get(name) for name in ours}


def load_of(b, seconds):
    """Of each board: its share of the core by instruction count, and the share that it waits for the flash."""
    boards = [end.board for end in (b.air, b.ground) if hasattr(end, "board")]
    before = [board.figures for board in boards]
    b.run(seconds)
    return [
        (
            (new.instructions - old.instructions) / INSTRUCTIONS_A_SECOND / seconds,
            (new.stalls - old.stalls) / 150e6 / seconds,
        )
        for old, new in zip(before, (board.figures for board in boards), strict=True)
    ]


def full_port(shared, name, seconds):
    """The autopilot's side of a log, as fast as 115,200 baud carries it."""
    sends, size = [], 0
    for send in logs.looped(shared(f"logs/{name}.tlog"), skip=3000):
        if size > 11_520 * seconds:
            return sends
        if send.side == "air":
            sends.append(send._replace(time=size / 11_520))
            size += len(send.frame)


@long
@pytest.mark.parametrize("name", REAL_LOGS)
def test_a_full_port_of_real_telemetry_takes_at_most_half_of_a_core(bench, shared, name):
    b = bench("rp2350", "pi", baud=115_200)
    assert b.links()
    b.beating, before = False, len(b.ground.frames)
    b.air.board.flags |= Flags.COUNT_CACHE
    b.play(sends := full_port(shared, name, 5))
    [(load, stalled)] = load_of(b, 5)
    b.run(1)
    far, share = b.ask("status")["board"], (len(b.ground.frames) - before) / len(sends)
    cost = f"{load:.0%} of a core, and {stalled:.0%} waiting for flash"
    print(f"\n{name}: {cost}; {share:.0%} of {len(sends)} frames crossed")
    assert load + stalled <= 0.5 and far["overruns"] == 0


@long
@pytest.mark.parametrize("side", ["air", "ground"])
def test_incompressible_data_at_the_radios_full_rate_overruns_nothing(bench, side):
    b, dice, talker = bench("rp2350", "rp2350", baud=921_600), random.Random(5), Talker(1 if side == "air" else 255, 1)
    assert b.links()
    for at in range(200):
        talker.say.encapsulated_data_send(at, dice.randbytes(253))
    sends, receiver = talker.take(), b.ground if side == "air" else b.air
    b.play(logs.Send(at / 25, side, frame) for at, frame in enumerate(sends))
    skipped, loads = receiver.parser.skipped, load_of(b, 8)
    crossed = [frame for frame in receiver.frames if len(frame) > 200]
    figures = b.air.board.figures, b.ground.board.figures
    rate, stack = sum(map(len, crossed)) / 8, max(each.stack for each in figures)
    print(f"\nfrom the {side}: {rate:.0f} B/s; air {loads[0][0]:.0%}, ground {loads[1][0]:.0%}; stack {stack} bytes")
    assert rate > 2500 and set(crossed) <= set(sends) and receiver.parser.skipped == skipped
    assert [each.overruns for each in figures] == [0, 0] and stack < 8192


@long
def test_a_uart_that_overruns_costs_only_the_frames_concerned(bench):
    """The erasure for a second update holds the interrupts off for 45 ms."""
    b, talker = bench("rp2350", "pi", baud=115_200), Talker(1, 7)
    assert b.links()
    for at in range(600):
        talker.say.statustext_send(6, f"text {at:20}".encode())
    sends = talker.take()
    b.play(logs.Send(at / 100, "air", frame) for at, frame in enumerate(sends))
    b.fleet.issue("spare", "air")
    assert b.ask("update", b.follow_fleet()) == {"news": True}
    b.run(8)
    assert b.ask("status")["board"]["overruns"] > 0
    assert 0 < len(set(sends) - set(b.ground.frames)) <= 7


def test_48_kib_of_ram_stay_unused():
    symbols = subprocess.check_output(["arm-none-eabi-nm", ROOT / "build/board/mavsec-rp2350.elf"], text=True)
    unused = 0x2000_0000 + RAM - int(re.search(r"(\w+) . zeros_end", symbols)[1], 16)
    print(f"\nunused RAM: {unused} bytes")
    assert unused >= 48 * 1024
