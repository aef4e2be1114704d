"""The codec and the parser fit a Cortex-M33, and need nothing that it lacks."""

import re
import subprocess
from functools import cache
from pathlib import Path

import pytest

from mavsec._engine import lib

ROOT = Path(__file__).parents[3]
INTEGER_HELPERS = r"__aeabi_u?ldivmod|__(clz|ctz)di2"


@pytest.fixture(scope="module")
def built():
    subprocess.run(["make", "--silent", "build/codec/chip/.built"], cwd=ROOT, check=True)
    return ROOT / "build/codec/chip"


def test_both_directions_take_290_kib_at_most():
    assert lib.mvc_memory(lib.MVC_DOWNLINK) + lib.mvc_memory(lib.MVC_UPLINK) <= 290 * 1024


def test_there_is_no_state_and_no_call_but_to_copy_and_compare(built):
    listing = subprocess.run(["arm-none-eabi-nm", *built.glob("*.o")], capture_output=True, text=True, check=True)
    symbols = re.findall(r" (\w) (\S+)$", listing.stdout, re.MULTILINE)
    assert {kind for kind, _ in symbols} <= set("TtRrU")
    outside = {name for kind, name in symbols if kind == "U"} - {name for kind, name in symbols if kind != "U"}
    assert [name for name in outside if not re.fullmatch(f"mem(cpy|move|set|cmp)|{INTEGER_HELPERS}", name)] == []


@pytest.mark.parametrize("entry", ["mvc_put", "mvc_get", "mavlink_scan"])
def test_the_deepest_calls_take_6_kb_of_stack_at_most(built, entry):
    graph = "".join(path.read_text() for path in built.glob("*.ci"))
    own = {name: int(size) for name, size in re.findall(r'title: "(\S+)" label: "[^"]*\\n(\d+) bytes', graph)}
    calls = re.findall(r'sourcename: "(\S+)" targetname: "(\S+)"', graph)
    assert "__indirect_call" not in graph

    @cache
    def depth(name):
        return own.get(name, 0) + max((depth(callee) for caller, callee in calls if caller == name), default=0)

    assert own[entry] < depth(entry) <= 6000
