"""The catalogue is frozen, so it is checked against the message definitions. Its comments name what to check."""

import re
import struct
from pathlib import Path

from mavsec.link.queue import catalogue
from rfbench.frames import mavlink

ROWS = re.findall(r"^    (\d+)(?:: (.*))?,  # (\w+)(?:: (.*))?$", Path(catalogue.__file__).read_text(), re.MULTILINE)


def places(message, names):
    sizes = [struct.calcsize("<" + code) for code in re.findall(r"\d*[a-zA-Z]", message.unpacker.format[1:])]
    starts = [sum(sizes[:index]) for index in range(len(sizes))]
    fields = zip(message.ordered_fieldnames, starts, sizes, strict=True)
    return [place for name, start, size in fields if name in names for place in range(start, start + size)]


def test_ids_and_spans_agree_with_the_definitions():
    known = [row for row in ROWS if int(row[0]) in mavlink.mavlink_map]
    assert len(known) > 150
    for number, has_spans, name, fields in known:
        message = mavlink.mavlink_map[int(number)]
        spans = (catalogue.STATES | catalogue.CONTROLS).get(int(number), ())
        assert message.msgname == name
        if has_spans and '"' not in has_spans:
            assert [place for span in spans for place in range(*span)] == places(message, fields.split(", ")), name


def test_optional_runs_lie_on_fields_of_their_type():
    for number, runs in catalogue.OPTIONAL.items():
        codes = "".join(code * int(count or 1) for count, code in re.findall(r"(\d*)(\D)", layout(number)))
        at = {struct.calcsize("<" + codes[:index]): index for index in range(len(codes))}
        for start, form, _ in runs:
            assert codes[at[start] :].startswith(form[-1] * int(form[1:-1])), number


def layout(number):
    return mavlink.mavlink_map[number].unpacker.format[1:]


def test_no_message_is_of_two_kinds():
    groups = [catalogue.COMMANDS, catalogue.ANSWERS, catalogue.CONTROLS, catalogue.WRITES, catalogue.DIALOGUE]
    ids = [number for group in (*groups, catalogue.BULK, catalogue.STATES) for number in group]
    assert len(ids) == len(set(ids))
