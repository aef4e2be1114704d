import contextlib
import json

import pytest

from mavsec.radios import MODELS, probe, probe_once, setup, stored
from rfbench.sim import PtyRadios, RadioPair, VirtualPort

SETTINGS = {"baud": 115_200, "packet_size": 48, "packet_timeout_ms": 16, "air_rate": 250_000}


@pytest.fixture
def plug(monkeypatch):
    """Puts a radio in virtual time behind the device `air-radio`."""

    def plug(model, **settings):
        radios = RadioPair(model, MODELS[model].profile(**settings))
        monkeypatch.setattr(setup, "SerialPort", lambda device: contextlib.nullcontext(VirtualPort(radios.air)))
        return radios.air

    return plug


def test_a_radio_is_asked_once(tmp_path, plug):
    radio = plug("srf", **SETTINGS)
    assert stored(tmp_path, "air-radio", "srf") == {}
    assert probe_once(tmp_path, "air-radio", "srf") == SETTINGS
    written = radio.counters.line_bytes
    assert probe_once(tmp_path, "air-radio", "srf") == stored(tmp_path, "air-radio", "srf") == SETTINGS
    assert radio.counters.line_bytes == written
    assert stored(tmp_path, "air-radio", "sik") == stored(tmp_path, "other", "srf") == {}


@pytest.mark.parametrize(("really", "message"), [("e32", "no SRF or SiK radio answers"), ("sik", 'set model = "sik"')])
def test_a_failed_probe_is_logged_and_not_repeated(tmp_path, plug, caplog, really, message):
    radio = plug(really)
    assert probe_once(tmp_path, "air-radio", "srf") == {}
    assert message in caplog.text
    written = radio.counters.line_bytes
    assert probe_once(tmp_path, "air-radio", "srf") == {}
    assert radio.counters.line_bytes == written > 0


def test_a_model_without_a_command_mode_is_left_alone(tmp_path):
    assert probe_once(tmp_path, str(tmp_path / "absent"), "e22") == {}


def test_an_absent_device_is_not_remembered(tmp_path):
    with pytest.raises(OSError, match="absent"):
        probe_once(tmp_path, str(tmp_path / "absent"), "srf")
    assert not list(tmp_path.iterdir())


def test_a_folder_that_cannot_be_written_costs_only_a_warning(tmp_path, plug, caplog):
    plug("srf", **SETTINGS)
    assert probe_once(tmp_path / "absent", "air-radio", "srf") == SETTINGS
    assert "probed at every start" in caplog.text


def document(settings, version=1):
    return json.dumps({"version": version, "radios": [{"device": "d", "model": "srf", "settings": settings}]})


def test_the_first_stored_format_opens(tmp_path):
    (tmp_path / "radios.json").write_text(document(SETTINGS), encoding="utf-8-sig")
    assert stored(tmp_path, "d", "srf") == SETTINGS


@pytest.mark.parametrize("text", ["", "[]", document({"packet_size": 5}), document([]), document(SETTINGS, version=2)])
def test_a_damaged_file_is_ignored_with_a_warning(tmp_path, caplog, text):
    (tmp_path / "radios.json").write_text(text)
    assert stored(tmp_path, "d", "srf") == {}
    assert "ignoring" in caplog.text


def test_a_probe_through_a_real_serial_port(tmp_path):
    with PtyRadios(RadioPair("srf", MODELS["srf"].profile(**SETTINGS))) as ptys:
        assert probe_once(tmp_path, str(ptys.air), "srf", baud=115_200) == SETTINGS


@pytest.mark.parametrize("model", ["srf", "sik"])
def test_a_quick_probe_of_an_idle_radio_takes_two_seconds(tmp_path, plug, model):
    port = VirtualPort(plug(model))
    port.read(1.0)
    start = port.now()
    assert probe.probe_quickly(tmp_path, "air-radio", model, None, idle=True)["baud"] == MODELS[model].baud
    assert port.now() - start < 2.2
    assert probe.was_asked(tmp_path, "air-radio", model)


def test_a_quick_probe_at_the_wrong_baud_leaves_the_search_for_later(tmp_path, plug):
    plug("srf", **SETTINGS)
    assert probe.probe_quickly(tmp_path, "air-radio", "srf", None, idle=True) is None
    assert probe_once(tmp_path, "air-radio", "srf") == SETTINGS
