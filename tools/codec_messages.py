"""Writes core/mavlink/messages.inc, the messages that the C parser and the codec have built in, to the named file.

The table is the codec's wire format. Replace it only together with a new MVC_VERSION and a new prior.
"""

import json
import sys
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

import pymavlink
from pymavlink.generator import mavparse

from mavsec.mavlink.definitions import DEFINITIONS
from mavsec.mavlink.secrets import PARAMETER_MESSAGES, SECRET_MESSAGES, SECRET_WORDS

DIALECTS = [
    "minimal", "standard", "common", "ardupilotmega", "ASLUAV", "AVSSUAS", "csAirLink", "cubepilot", "development",
    "icarous", "loweheiser", "storm32", "uAvionix",
]  # fmt: skip
OUTSIDER = {"ADSB_VEHICLE", "AIS_VESSEL", "COLLISION"}
RELAYED_FROM = "id_or_mac"  # of remote identification: set only in what was received from another aircraft

# Fields that part a message's streams, beside those that the definitions mark.
INSTANCES = {
    "ADSB_VEHICLE": "ICAO_address",
    "AIS_VESSEL": "MMSI",
    "COLLISION": "id",
    "COMMAND_ACK": "command",
    "COMMAND_INT": "command",
    "COMMAND_LONG": "command",
}
FTP_PAYLOAD = [*"HBBBBBBI", "y239"]  # the header that the file transfer protocol puts in its payload
LETTERS = {
    "uint8_t": "B", "int8_t": "b", "uint16_t": "H", "int16_t": "h", "uint32_t": "I", "int32_t": "i", "uint64_t": "Q",
    "int64_t": "q", "float": "f", "double": "q", "char": "B",
}  # fmt: skip
TIMES = {("uint32_t", "[ms]"): "m", ("uint32_t", "[us]"): "u", ("uint64_t", "[us]"): "U"}
SHORTEST_RUN_OF_BYTES = 9
# The names under which messages report each quantity. The codec knows them by number, and their units too.
QUANTITIES = [
    "lat latitude lat_int", "lon lng longitude lon_int", "alt altitude altitude_amsl", "relative_alt altitude_relative",
    "x", "y", "z", "vx", "vy", "vz climb", "groundspeed vel",
    "roll nav_roll", "pitch nav_pitch", "yaw hdg heading nav_bearing",
    "rollspeed xgyro body_roll_rate", "pitchspeed ygyro body_pitch_rate", "yawspeed zgyro body_yaw_rate",
    "xacc", "yacc", "zacc", "xmag", "ymag", "zmag", "press_abs abs_pressure", "temperature", "current_battery",
]  # fmt: skip
UNITS = [
    "m m/s rad rad/s hPa gauss degC mG", "cm/s cdegC cA", "mm mrad/s mgauss", "deg", "compass-deg", "compass-cdeg",
    "degE7", "up-m/s",
]  # fmt: skip
SENSES = {"hdg": "compass-", "heading": "compass-", "climb": "up-"}


def meaning(field: Any) -> str:
    """The mark of a quantity and its unit, if the field has both."""
    wanted = (field.name, QUANTITIES), (SENSES.get(field.name, "") + field.units.strip("[]"), UNITS)
    found = [chr(ord("A") + at) for word, table in wanted for at, words in enumerate(table) if word in words.split()]
    return "=" + "".join(found) if len(found) == 2 and field.type != "double" and not field.array_length else ""


def letters(message: Any, field: Any) -> list[str]:
    """One entry for each field that the codec sees in this one."""
    if (message.name, field.name) == ("FILE_TRANSFER_PROTOCOL", "payload"):
        return FTP_PAYLOAD
    if (field.name, field.type, field.wire_offset) == ("param_value", "float", 0):
        return ["p"]
    if field.type == "float" and field.array_length == 4 and "quaternion" in field.description.lower():
        return [*"fffn"]
    if field.type == "float" and field.name == "q4":
        return ["n"]
    if field.type == "char" and field.array_length:
        return [f"s{field.array_length}"]
    if field.type_length == 1 and field.array_length >= SHORTEST_RUN_OF_BYTES:
        return [f"y{field.array_length}"]
    if field.name.startswith(("time_boot", "time_usec", "time_unix", "timestamp")) or field.name in ("time", "usec"):
        return [TIMES.get((field.type, field.units), LETTERS[field.type])]
    return [LETTERS[field.type] + meaning(field)] * max(field.array_length, 1)


def fields_of(message: Any) -> str:
    text = ""
    for entry, run in groupby(entry for field in message.ordered_fields for entry in letters(message, field)):
        count = len(list(run))
        text += f"{entry}{count}" if len(entry) == 1 and count > 1 else entry * count
    return text


def coding_of(message: Any) -> tuple[str, int, int, int, str]:
    """Its handling, the offset and size of what parts its streams, and the size and letters of its fields."""
    handling = "OUTSIDER" if message.name in OUTSIDER else "ORDINARY"
    instance = INSTANCES.get(message.name) or next((field.name for field in message.fields if field.instance), None)
    if RELAYED_FROM in message.fieldnames:
        handling, instance = "RELAYED", RELAYED_FROM
    offset, size = next(((f.wire_offset, f.wire_length) for f in message.fields if f.name == instance), (0, 0))
    return handling, offset, size, message.wire_length, fields_of(message)


def row(number: int, message: Any | None) -> str:
    """pymavlink lacks the fields of the newest messages, which the codec then guesses."""
    known = DEFINITIONS[number]
    handling, *places, fields = coding_of(message) if message else ("ORDINARY", 0, 0, 0, "")
    handling = "SECRET" if number in SECRET_MESSAGES else "PARAMETER" if number in PARAMETER_MESSAGES else handling
    targets = ("NONE" if target is None else target for target in (known.target_system, known.target_component))
    cells = [number, known.extra, known.shortest, known.longest, *targets]
    cells += [handling, *places, f'"{fields}"']
    return f"MESSAGE({', '.join(map(str, cells))}) /* {known.name} */"


def main() -> None:
    folder = Path(pymavlink.__file__).parent / "dialects" / "v20"
    files = [mavparse.MAVXML(str(folder / f"{name}.xml"), mavparse.PROTOCOL_2_0) for name in DIALECTS]
    messages = {message.id: message for file in files for message in file.message}
    if missing := (OUTSIDER | INSTANCES.keys()) - {message.name for message in messages.values()}:
        raise SystemExit(f"the definitions lack {', '.join(sorted(missing))}")
    if unknown := SECRET_MESSAGES.keys() - DEFINITIONS.keys():
        raise SystemExit(f"the definitions lack the secret messages {sorted(unknown)}")
    heading = [
        f"/* Made by tools/codec_messages.py from the MAVLink definitions (MIT) in pymavlink {version('pymavlink')}.",
        " * This is wire format: do not edit. A row has the members of a mavlink_definition, then of a layout. */",
        f"#define SECRET_WORDS {', '.join(map(json.dumps, SECRET_WORDS))}",
    ]
    rows = [row(number, messages.get(number)) for number in sorted(DEFINITIONS)]
    Path(sys.argv[1]).write_text("\n".join([*heading, *rows, ""]))


if __name__ == "__main__":
    main()
