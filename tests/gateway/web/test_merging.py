"""Edits from two tabs meet on the right entry."""

import pytest

from mavsec.web.merging import merge


def endpoints(*entries):
    return {"endpoint": [{"url": f"udpin:127.0.0.1:{port}", **more} for port, more in entries]}


@pytest.mark.parametrize("swap", [False, True], ids=["mine moves", "theirs moves"])
def test_a_changed_port_beside_a_new_entry_keeps_the_others_change(swap):
    base, moved = endpoints((14550, {})), endpoints((14660, {}), (14551, {}))
    sides = moved, endpoints((14550, {"read_only": True}))
    assert merge(base, *sides[:: -1 if swap else 1]) == endpoints((14660, {"read_only": True}), (14551, {}))


def test_an_entry_is_known_by_its_other_values_when_one_before_it_goes():
    base = endpoints((1, {}), (2, {"name": "tablet"}))
    theirs = endpoints((1, {}), (2, {"name": "tablet", "read_only": True}))
    merged = merge(base, endpoints((3, {"name": "tablet"}), (4, {})), theirs)
    assert merged["endpoint"][1] == endpoints((3, {"name": "tablet", "read_only": True}))["endpoint"][0]
