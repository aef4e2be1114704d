"""What the doctor makes of a board's answers. tests/board has the real firmware give them."""

import struct

import pytest

from mavsec.doctor import far
from mavsec.management.board import AnyExchange
from mavsec.management.exchange import FarError, Message
from mavsec.management.status import FarStatus


def answered(reply):
    exchange = AnyExchange(lambda message: None, Message, "scout")
    answer = exchange.ask(Message({"kind": "status"}), 0)
    for body in b"\x05", reply:
        exchange.receive(b"\x81\x01\x01\x00" + body, 0)
    return FarStatus.model_validate(answer.result(0).fields)


def status(version=b"0.1.0", cause=0, load=10, speaks=1, noise_fails=0):
    return struct.pack("<x16s40xH5Bx", version, 1, cause, load, 0, speaks, noise_fails)


@pytest.mark.parametrize(
    ("state", "found"),
    [
        ({}, []),
        ({"speaks": 0}, [("no_autopilot", "fault")]),
        ({"noise_fails": 1}, [("board", "fault")]),
        ({"cause": 1}, [("undervoltage", "warning")]),
        ({"cause": 2}, [("board", "warning")]),
        ({"load": 95}, [("board", "warning")]),
    ],
)
def test_a_boards_troubles_are_findings(state, found):
    assert [(each.code, each.level) for each in far.check(answered(status(**state)), 1)] == found


def test_a_later_board_may_say_more_and_its_words_stay_text():
    assert "\x1b" not in answered(status(b"\x1b[2J\xff") + b"more").version


@pytest.mark.parametrize("reply", [b"\x00", status()[:-1], b"\x05", b"\xee"])
def test_an_answer_that_makes_no_sense_is_refused(reply):
    with pytest.raises(FarError, match="another version"):
        answered(reply)
