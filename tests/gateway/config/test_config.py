import random
import re
from pathlib import Path

import pytest

from mavsec.config import Address, Config, ConfigError, load_config, parse_config, validate_config
from mavsec.config.values import Section
from mavsec.toml import MAX_SIZE

FILE = Path("/etc/mavsec/mavsec.toml")
TEXT = """\
[node]
state = "air"

[[radio]]
device = "/dev/ttyAMA0"
model = "srf"
baud = 115200

[[endpoint]]
url = "udpin:127.0.0.1:14550"

[[endpoint]]
url = "serial:/dev/ttyACM0:115200"
[endpoint.outgoing]
block_messages = ["ATTITUDE", 33]
"""


def refusal(text):
    with pytest.raises(ConfigError) as caught:
        parse_config(text, FILE)
    return str(caught.value)


def test_omitted_values_come_from_the_probe_and_else_from_the_model():
    radio = parse_config(TEXT, FILE).radio[0]
    profile = radio.settings().radio
    assert (profile.baud, profile.packet_size, profile.packet_timeout) == (115200, 12, 0.1)
    profile = radio.settings({"baud": 9600, "packet_timeout_ms": 16}).radio
    assert (profile.baud, profile.packet_size, profile.packet_timeout) == (115200, 12, 0.016)


@pytest.mark.parametrize(
    ("lines", "field", "value"),
    [
        ('cipher = "AES_256_GCM"', "cipher", "aes-256-gcm"),
        ("padding = false", "padding", False),
        ("", "padding", True),
        ("compression = false", "compression", False),
        ("duty_cycle_percent = 10", "duty_cycle", 0.1),
        ('region = "EU868"', "duty_cycle", 0.01),
        ('region = "eu868"\nduty_cycle_percent = 50', "duty_cycle", 0.5),
        ("fixed_rate = 1000", "fixed_rate", 1000),
        ("rekey_seconds = 60", "rekey_seconds", 60),
    ],
)
def test_the_links_options_reach_it(lines, field, value):
    config = parse_config(TEXT.replace("baud = 115200", f"baud = 115200\n{lines}"), FILE)
    assert getattr(config.radio[0].settings(), field) == value


def test_by_default_nothing_listens():
    config = parse_config("", FILE)
    assert (config.endpoint, config.web.enabled, config.web.listen) == ((), False, "127.0.0.1:8080")


def test_paths_start_at_the_files_folder_or_at_home():
    assert parse_config(TEXT, FILE).node.state == Path("/etc/mavsec/air")
    assert parse_config(TEXT.replace('"air"', '"~/air"'), FILE).node.state == Path.home() / "air"


@pytest.mark.parametrize(
    "typed",
    [
        b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace('"srf"', '" SRF "'),
        TEXT.replace("= 115200", '= "115200"'),
        TEXT.replace("udpin:127.0.0.1:14550", "UDPIN://127.0.0.1:14550 "),
        TEXT.replace("serial:/dev", "serial:///dev"),
        TEXT.replace('["ATTITUDE", 33]', '["attitude", "MAVLINK_MSG_ID_GLOBAL_POSITION_INT"]'),
        TEXT.replace(" = ", "\t=\t").rstrip() + "  # größer",
        "version = 1\n" + TEXT,
    ],
)
def test_a_file_as_people_save_it_means_the_same(typed):
    assert parse_config(typed, FILE) == parse_config(TEXT, FILE)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("baud =", "buad =", ":7: buad in radio 1: unknown key; did you mean baud?"),
        ("baud =", "zzz =", ":7: zzz in radio 1: unknown key; the keys here are device, model, "),
        (
            "baud = 115200",
            "renumber = true",
            ":7: renumber in radio 1: does not belong here; move it into the endpoint",
        ),
        ("[[radio]]", "[[radios]]", ":4: radios: unknown key; did you mean radio?"),
        ("[[radio]]", "[radio]", ":4: radio: each one starts with [[radio]], in double brackets"),
        ("[node]", "[[node]]", ":1: node: must be one table that starts with [node]"),
        ('"srf"', '"xrf"', ":6: model in radio 1: must be one of srf, sik, e32, e22, hc12, xbee, serial, not 'xrf'"),
        ('model = "srf"', "", ":4: model in radio 1: is required: srf, sik"),
        ("= 115200", "= 5", ":7: baud in radio 1: must be at least 300, not 5"),
        ("= 115200", '= "fast"', ':7: baud in radio 1: must be a whole number, not "fast"'),
        ("= 115200", "= true", ":7: baud in radio 1: must be a number, not true"),
        ("= 115200", "= 115.200", ":7: baud in radio 1: must be a whole number, not 115.2"),
        ("baud = 115200", "packet_size = 5", ":7: packet_size in radio 1: must be 12 to 240 for model srf, not 5"),
        ("baud = 115200", "packet_size = 1" + "0" * 400, ":7: packet_size in radio 1: must be at most"),
        ("baud = 115200", "packet_timeout_ms = nan", ":7: packet_timeout_ms in radio 1: must be a number"),
        ("baud = 115200", "fixed_rate = 100000", ":7: fixed_rate in radio 1: "),
        ("baud = 115200", 'cipher = "none"', ":7: cipher in radio 1: must be one of chacha20-poly1305, aes-256-gcm,"),
        ("baud = 115200", 'probe = "maybe"', ':7: probe in radio 1: must be true or false, not "maybe"'),
        ('state = "air"', "", ":1: node.state: is required with a radio"),
        ('"air"', '""', ":2: node.state: must be a path, not empty"),
        ('"air"', '"keys\\table"', ":2: node.state: must not hold control characters"),
        ("udpin:", "udp:", ":10: url in endpoint 1: udp: could mean either way"),
        ("udpin:", "", ":10: url in endpoint 1: must start with udpin:, udpout:"),
        ("14550", "99999", ":10: url in endpoint 1: must end with a host and a port of 1 to 65535"),
        ("127.0.0.1", "", ":10: url in endpoint 1: needs a host before the port"),
        ("127.0.0.1", "127.0.0.256", "'127.0.0.256' is neither an IP address nor a host name"),
        ("127.0.0.1", "::1", "an IPv6 address goes in brackets"),
        ('14550"', '14550"\nflow_control = true', ":11: flow_control in endpoint 1: applies only to a serial device"),
        ("ttyACM0:115200", "ttyACM0", ":13: url in endpoint 2: must name a device and a baud rate"),
        ("ttyACM0", "ttyAMA0", ":13: url in endpoint 2: /dev/ttyAMA0 is already used by radio 1"),
        ("ATTITUDE", "ATITUDE", ":15: outgoing.block_messages in endpoint 2: 'ATITUDE' is no MAVLink message that "),
        ("[node]", "```toml\n[node]", ":1: not valid TOML (invalid statement): remove the lines of backticks"),
        ("[node]", "version = 2\n[node]", ":1: version: this mavsec reads version 1, not 2"),
        ('"srf"', "srf", ':6: not valid TOML (invalid value): write key = value, with text in "quotes"'),
        ('"srf"', "\u201csrf\u201d", ':6: not valid TOML (invalid value): write plain "quotes"'),
        ("[node]", "# mine\r[node]", "LF or CRLF line ends"),
        ("baud =", "baud\u00a0=", "remove or retype the character U+00A0"),
        ('"air"', '"C:\\Users\\me"', "text with a backslash goes in 'single quotes'"),
        (
            "baud = 115200",
            "baud = 1\nbaud = 2",
            ":8: not valid TOML (cannot overwrite a value): a key or table is given",
        ),
    ],
)
def test_a_mistake_gets_one_line_with_the_file_the_line_the_key_and_the_cure(old, new, expected):
    assert old in TEXT
    message = refusal(TEXT.replace(old, new, 1))
    assert message.startswith(str(FILE))
    assert expected in message
    assert "\n" not in message


def test_a_form_gets_every_problem_beside_its_field():
    data = {"radio": [{"device": "/dev/x", "model": "srf", "baud": "x"}], "web": {"listen": "8080", "enabled": "on"}}
    with pytest.raises(ConfigError) as caught:
        validate_config(data, FILE)
    assert [problem.path for problem in caught.value.problems] == [("radio", 0, "baud"), ("web", "listen")]


def test_a_configuration_survives_being_dumped():
    config = parse_config(TEXT + "max_hz = { VFR_HUD = 2 }", FILE)
    assert validate_config(config.model_dump(mode="json"), Path("/elsewhere/x.toml")) == config


def test_files_that_are_no_configuration(tmp_path):
    for content, expected in (
        (TEXT.encode("utf-16"), "is not UTF-8 text"),
        (b"#" * (MAX_SIZE + 1), "is larger than 256 kB"),
        (b"a = " + b"[" * 5000, "nested too deeply"),
        (b'[[endpoint]]\nurl = "udpin:localhost:1"\n' * 33, "may be given at most 32 times"),
    ):
        assert expected in refusal(content)
    for path, expected in ((tmp_path / "absent.toml", "no such file"), (tmp_path, "cannot be read: Is a directory")):
        with pytest.raises(ConfigError, match=expected):
            load_config(path)


def sections(model=Config, path=()):
    yield path, model
    for key, field in model.model_fields.items():
        for kind in (field.annotation, *getattr(field.annotation, "__args__", ())):
            if hasattr(kind, "model_fields") and issubclass(kind, Section):
                yield from sections(kind, (*path, key))


def test_no_value_of_any_key_gives_anything_but_a_configuration_or_its_error():
    values = [
        '""',
        '"\\u0000"',
        '"²"',
        "-1",
        "0",
        "1e308",
        "1e-300",
        "inf",
        "9" * 500,
        "true",
        "[]",
        "[[1]]",
        "{a=1}",
        "1979-05-27",
    ]
    outcomes = set()
    for path, model in sections():
        for key in model.model_fields:
            for value in values:
                table = path[0] if path else None
                setting = f"{'.'.join((*path[1:], key))} = {value}\n"
                lines = {"radio": 'device = "/dev/x"\nmodel = "srf"\n', "endpoint": 'url = "tcp:localhost:1"\n'}
                header = f"[[{table}]]\n" if table in lines else f"[{table}]\n" if table else ""
                given = re.sub(f"(?m)^{key} = .*\n", "", lines.get(table, ""))
                try:
                    parse_config(f"{header}{given}{setting}", FILE)
                    outcomes.add("read")
                except ConfigError as error:
                    assert all(problem.message for problem in error.problems)
                    outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_damaged_files_give_nothing_but_a_configuration_or_its_error():
    rng, refused = random.Random(1), 0
    for _ in range(1500):
        data = bytearray(TEXT.encode())
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(3)] = bytes([rng.choice(b'[]"=.:\n\r\\#0a\xff\0')])
        try:
            parse_config(bytes(data), FILE)
        except ConfigError:
            refused += 1
    assert 1000 < refused < 1500


@pytest.mark.parametrize(
    ("url", "address", "exposed"),
    [
        ("tcpin:[::1]:5760", ("tcpin", "::1", 5760), False),
        ("tcpout://LocalHost:5760", ("tcp", "localhost", 5760), False),
        ("udpin:0.0.0.0:14550", ("udpin", "0.0.0.0", 14550), True),
        ("udpout:laptop.example:14550", ("udpout", "laptop.example", 14550), True),
        ("serial:/dev/serial/by-path/usb-0:1:1.0:57600", ("serial", "/dev/serial/by-path/usb-0:1:1.0", 57600), False),
    ],
)
def test_addresses(url, address, exposed):
    parsed = Address.parse(url)
    assert (parsed, parsed.exposed, Address.parse(str(parsed))) == (Address(*address), exposed, parsed)


@pytest.mark.parametrize("page", ["reference/configuration.md", "guide/first-link.md", "reference/autopilots.md"])
def test_the_manuals_examples_are_valid(page):
    examples = re.findall(r"```toml\n(.*?)```", (Path(__file__).parents[3] / "docs" / page).read_text(), re.DOTALL)
    assert examples
    for example in examples:
        parse_config(example, FILE)
