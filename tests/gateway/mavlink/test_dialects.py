from pathlib import Path

import pymavlink
import pytest

from mavsec.config import ConfigError
from mavsec.daemon.setup import Setup
from mavsec.errors import MavsecError
from mavsec.mavlink import Frame, Parser
from mavsec.mavlink.common import COMMON
from mavsec.mavlink.definitions import DEFINITIONS, load_dialects, message_name, use_dialects
from mavsec.mavlink.dialects import read_dialects
from rfbench import logs
from tests.gateway.frames import Voice, mavlink

OWN = """<?xml version="1.0"?>
<mavlink>
  <include>common.xml</include>
  <messages>
    <message id="54321" name="WINCH_ORDER">
      <description>Länge in m</description>
      <field type="uint8_t" name="target_system">System</field>
      <field type="uint8_t" name="target_component">Component</field>
      <field type="float[2]" name="lengths">Lengths</field>
      <extensions/>
      <field type="uint32_t" name="flags">Flags</field>
    </message>
  </messages>
</mavlink>
"""
EXTRA = 249  # as pymavlink's generator gives it


@pytest.fixture
def write(tmp_path):
    def write(text=OWN, name="own.xml", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    yield write
    use_dialects({})


def test_the_reader_and_the_table_agree_with_pymavlinks_generator():
    read = read_dialects([Path(pymavlink.__file__).parent / "dialects/v20/ardupilotmega.xml"])
    assert len(read) > 280
    for number, definition in read.items():
        kind, known = mavlink.mavlink_map[number], DEFINITIONS[number]
        assert (definition.name, definition.extra, definition.longest) == (
            kind.msgname,
            kind.crc_extra,
            kind.unpacker.size,
        )
        assert known[:2] == definition[:2]
        assert definition.target_system is None or known[2:4] == definition[2:4]


def test_todays_common_messages_are_known_with_their_targets():
    assert {8, 80, 290, 291, 300, 334, 336, 361, 371, 372, 380, 395, 396, 397, 400, 401, 411, 440} < COMMON.keys()
    for number, extra, before in (80, 14, 2), (111, 34, 16), (126, 220, 79), (400, 110, 4), (412, 33, 4):
        (frame,) = Parser().feed(Voice().raw(number, bytes(before) + b"\x07\x09", extra))
        assert frame.target() == (7, 9)


def test_every_frame_of_a_px4_flight_is_known_and_intact(shared):
    frames = [Frame(entry.frame) for entry in logs.read(shared("logs/px4-v2.tlog"))]
    assert {8, 380, 411} < {frame.message_id for frame in frames}
    assert all(frame.extra() == frame.definition.extra for frame in frames)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(OWN, "utf-8"), (OWN.replace("\n", "\r\n"), "utf-8-sig"), (OWN, "utf-16"), ("\n " + OWN, "utf-8")],
)
def test_a_users_message_is_checked_named_and_addressed_until_its_dialect_goes(write, text, encoding):
    use_dialects(load_dialects([write(text, encoding=encoding)]))
    payload = bytes(8) + b"\x07\x09"
    (frame,) = Parser().feed_datagram(Voice().raw(54321, payload, EXTRA))
    assert (frame.target(), message_name(54321)) == ((7, 9), "WINCH_ORDER")
    assert not Parser().feed_datagram(Voice().raw(54321, payload, EXTRA + 1))
    use_dialects({})
    assert (Frame(frame.raw).target(), message_name(54321)) == ((0, 0), "#54321")


def test_a_dialect_may_reuse_an_id_and_an_older_common_takes_no_target_away(write):
    older = '<message id="111" name="TIMESYNC"><field type="int64_t" name="tc1"/><field type="int64_t" name="ts1"/>'
    write(f"<mavlink><include>own.xml</include><messages>{older}</message></messages></mavlink>", "common.xml")
    use_dialects(load_dialects([write(OWN.replace("54321", "150"))]))
    assert (message_name(150), DEFINITIONS[111].target_system) == ("WINCH_ORDER", 16)
    use_dialects({})
    assert message_name(150) == "SENSOR_OFFSETS"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("</messages>", "", "not valid XML"),
        ("mavlink>", "html>", "no MAVLink dialect"),
        ("common.xml", "other.xml", "cannot read .*other.xml"),
        ("common.xml", "x" * 300 + "/common.xml\u00e9", "cannot read .*too long"),
        ("common.xml", "x" * 5000 + "/common.xml", "names of 1000 characters"),
        ("common.xml", ".", "is not a file"),
        ("float[2]", "string", "WINCH_ORDER has a field 'lengths' of type 'string'"),
        ("float[2]", "float[300]", "longer than the 255"),
        ("54321", "16777216", "needs an id"),
        ("54321", "0", "HEARTBEAT"),
        ("WINCH_ORDER", "a b", "letters"),
        ("</messages>", '<message id="54321" name="B"/></messages>', "gives B the id 54321"),
        ("<mavlink>", '<!DOCTYPE a [<!ENTITY b "c">]><mavlink>', "entities"),
    ],
)
def test_a_mistake_is_named(write, old, new, words):
    with pytest.raises(MavsecError, match=words):
        load_dialects([write(OWN.replace(old, new))])


def test_an_include_that_is_a_loop_of_links_is_named(write):
    path = write(OWN.replace("common.xml", "loop.xml"))
    path.with_name("loop.xml").symlink_to("loop.xml")
    with pytest.raises(MavsecError, match=r"cannot read .*loop\.xml"):
        load_dialects([path])


def test_the_setting_is_read_beside_its_file_and_a_missing_dialect_names_it(write):
    config = write('[routing]\ndialects = "own.xml"\n', "gateway.toml")
    with pytest.raises(ConfigError, match=r"dialects.*own\.xml"):
        Setup.load(config)
    write()
    assert list(Setup.load(config).dialects) == [54321]
