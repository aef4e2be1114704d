"""The catalogue is C, so it is checked against the message definitions. Its comments name what to check."""

import re
from pathlib import Path

import pymavlink
import pytest
from pymavlink.generator import mavparse

LINK = Path(__file__).parents[3] / "core" / "link"
ROW = re.compile(r"^\{(\d+), (\w+), [^{]*\{(.*)\}\}, /\* (\w+)(?:: (.*))? \*/$", re.MULTILINE)
ROWS = ROW.findall((LINK / "catalogue.inc").read_text())


@pytest.fixture(scope="module")
def messages():
    folder = Path(pymavlink.__file__).parent / "dialects" / "v20"
    names = "minimal", "standard", "common", "ardupilotmega", "development", "uAvionix", "cubepilot"
    return {each.id: each for name in names for each in mavparse.MAVXML(str(folder / f"{name}.xml"), "2.0").message}


def places(fields):
    return {place for field in fields for place in range(field.wire_offset, field.wire_offset + field.wire_length)}


def test_it_is_in_order_for_its_search():
    ids = [int(row[0]) for row in ROWS]
    assert ids == sorted(set(ids)) and len(ids) == (LINK / "catalogue.inc").read_text().count("\n{")


def test_ids_and_spans_agree_with_the_definitions_and_no_instance_or_target_is_left_out(messages):
    known = [row for row in ROWS if int(row[0]) in messages]
    assert len(known) > 200
    for number, kind, spans, name, named in known:
        message = messages[int(number)]
        assert message.name == name
        pairs = re.findall(r"(\d+), (\d+)", spans)
        covered = {place for at, size in pairs for place in range(int(at), int(at) + int(size))}
        assert covered == places(field for field in message.fields if field.name in named.split(", ")), name
        parting = (
            x for x in message.fields if x.instance or x.name.startswith(("target_sys", "target_com", "id_or_mac"))
        )
        assert kind not in ("STATE", "CONTROL") or covered >= places(parting), name


def test_optional_runs_lie_on_fields_of_their_type(messages):
    runs = re.findall(r"\{(\d+), (\d+), (\d+), (NOT_A_NUMBER|LARGEST\w*)\}", (LINK / "catalogue.c").read_text())
    assert len(runs) == 11
    for number, at, count, blank in runs:
        kind, size = {"NOT_A_NUMBER": ("float", 4), "LARGEST_SIGNED": ("int16_t", 2)}.get(blank, ("uint16_t", 2))
        of_type = places(field for field in messages[int(number)].fields if field.type == kind)
        assert of_type >= set(range(int(at), int(at) + int(count) * size)), number
