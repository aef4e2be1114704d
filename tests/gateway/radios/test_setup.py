import random

import pytest

from mavsec.errors import MavsecError
from mavsec.radios import MODELS, setup
from rfbench.sim import RadioPair, VirtualPort

CHANGES = {
    "srf": {"baud": 115_200, "packet_size": 48, "packet_timeout_ms": 16, "channel": 2, "power_dbm": -5},
    "sik": {"baud": 115_200, "air_rate": 128_000, "network_id": 7, "power_dbm": 11, "mavlink": 0},
}
each_model = pytest.mark.parametrize("model", ["srf", "sik"])


def pair(model, **settings):
    return RadioPair(model, MODELS[model].profile(**settings))


def carries_data(radios):
    radios.clock.run(2)
    heard = bytearray()
    radios.ground.on_receive = heard.extend
    radios.air.host_baud = radios.ground.host_baud = None
    radios.air.write(b"hello")
    radios.clock.run(1)
    return heard == b"hello"


class Troubled(VirtualPort):
    """Calls `trouble` in place of the write of that number, or just after it."""

    def __init__(self, radio, number=None, trouble=None, after=False):
        super().__init__(radio)
        self.writes, self.number, self.trouble, self.after = 0, number, trouble, after

    def write(self, data):
        self.writes += 1
        if self.writes != self.number or self.after:
            super().write(data)
        if self.writes == self.number:
            self.trouble()


def writes_of_a_change(model):
    port = Troubled(pair(model).air)
    setup.change(port, CHANGES[model], bauds=[MODELS[model].baud])
    return range(1, port.writes + 1)


def test_an_srf_is_read_in_decimal_and_its_key_is_never_asked_for():
    radios = pair("srf", packet_timeout_ms=16)
    report = setup.show(VirtualPort(radios.air))
    assert (report.model, report.version, report.band_khz) == ("srf", "0.95 UARTSRF", (868_300, 868_300))
    assert report.profile_settings == {"baud": 9600, "packet_size": 12, "packet_timeout_ms": 16, "air_rate": 250_000}
    assert (report.settings["power_dbm"], report.settings["network_id"]) == (10, 0x5AA5)
    assert not {"ATEK", "ATEA", "ATPG", "ATWR"} & set(radios.air.commands)


def test_a_sik_with_ecc_is_described_as_the_model_wants_and_gets_advice():
    radios = pair("sik", packet_size=118)
    report = setup.show(VirtualPort(radios.air))
    assert MODELS["sik"].profile(**report.profile_settings) == radios.profile
    assert ["ecc=0" in line for line in report.advice] == [True]


@each_model
@pytest.mark.parametrize("baud", [1200, 9600, 57_600, 115_200])
def test_a_radio_is_found_at_any_baud_amid_traffic_and_left_carrying_data(model, baud):
    radios, rng = pair(model, baud=baud), random.Random(baud)
    radios.clock.every(0.3, lambda: radios.ground.write(rng.randbytes(24)))
    report = setup.show(VirtualPort(radios.air))
    assert (report.model, report.baud, report.settings["baud"]) == (model, baud, baud)
    radios.clock.run(0.5)
    assert not radios.air.in_command_mode


@each_model
def test_a_change_lasts_and_the_pair_works_once_both_have_it(model):
    radios = pair(model)
    report = setup.change(VirtualPort(radios.air), CHANGES[model])
    assert report.settings.items() >= CHANGES[model].items()
    assert not carries_data(radios)
    setup.change(VirtualPort(radios.ground), CHANGES[model])
    assert carries_data(radios)
    radios.air.power_cycle()
    assert setup.show(VirtualPort(radios.air)).settings == report.settings


def test_a_usb_srf_has_no_baud_to_set():
    radios = pair("srf")
    radios.air.usb = True
    assert setup.change(VirtualPort(radios.air), {"packet_size": 24}).settings["packet_size"] == 24
    with pytest.raises(MavsecError, match="has no setting 'baud'"):
        setup.change(VirtualPort(radios.air), {"baud": 57_600})


def test_sik_registers_are_found_by_name_and_rounded_values_are_reported():
    radio = pair("sik").air
    radio.registers = {"FORMAT": 42, **dict(reversed(radio.registers.items()))}
    report = setup.change(VirtualPort(radio), {"network_id": 9, "air_rate": 100_000})
    assert (radio.saved["NETID"], report.settings["air_rate"]) == (9, 128_000)


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        ("srf", {"packetsize": 24}, "no setting 'packetsize': did you mean packet_size"),
        ("srf", {"baud": 57_600, "packet_size": 241}, "packet_size must be 12 to 240 on a srf, not 241"),
        ("sik", {"packet_size": 24}, "the sik on air-radio has no setting 'packet_size'"),
        ("sik", {"min_khz": 930_000}, "must be below max_khz"),
        ("sik", {"baud": 115_200, "power_dbm": 30}, "refused ATS4=30; its settings are as they were"),
    ],
)
def test_a_refused_change_changes_nothing(model, changes, message):
    radios = pair(model)
    with pytest.raises(MavsecError, match=message):
        setup.change(VirtualPort(radios.air), changes)
    assert radios.air.registers == radios.air.active == radios.air.saved == radios.ground.saved
    assert carries_data(radios)


@each_model
@pytest.mark.parametrize("after", [False, True])
def test_ctrl_c_at_any_step_leaves_the_old_settings_or_all_the_new(model, after):
    def interrupt():
        raise KeyboardInterrupt

    steps = writes_of_a_change(model)
    for number in steps:
        radios = pair(model)
        with pytest.raises(KeyboardInterrupt):
            setup.change(Troubled(radios.air, number, interrupt, after), CHANGES[model], bauds=[MODELS[model].baud])
        radios.clock.run(2)
        assert not radios.air.in_command_mode, number
        assert radios.air.registers == radios.air.active == radios.air.saved, number
        assert carries_data(radios) == (number != steps[-1]), number


@each_model
def test_a_command_lost_on_the_wire_never_leaves_half_a_change(model):
    wanted = setup.change(VirtualPort(pair(model).air), CHANGES[model]).settings
    factory = setup.show(VirtualPort(pair(model).air)).settings
    for number in writes_of_a_change(model):
        radios = pair(model)
        try:
            setup.change(Troubled(radios.air, number, lambda: None), CHANGES[model], bauds=[MODELS[model].baud])
            expected = wanted
        except MavsecError:
            expected = factory
        radios.air.power_cycle()
        assert setup.show(VirtualPort(radios.air)).settings == expected, number


@each_model
def test_after_a_kill_at_any_step_the_radio_is_found_and_can_be_set(model):
    for number in writes_of_a_change(model):
        radios = pair(model)
        port = Troubled(radios.air, number, after=True)

        def die(port=port):
            port.write = port.set_baud = lambda *_: None
            raise SystemExit

        port.trouble = die
        with pytest.raises((SystemExit, MavsecError)):
            setup.change(port, CHANGES[model], bauds=[MODELS[model].baud])
        baud = setup.show(VirtualPort(radios.air)).baud
        report = setup.change(VirtualPort(radios.air), {"network_id": 3})
        assert (report.baud, report.settings["network_id"]) == (baud, 3), number


def test_a_radio_without_a_command_mode_gets_one_line():
    with pytest.raises(setup.NoAnswer, match="no SRF or SiK radio answers on air-radio at 9600 or 57600 baud"):
        setup.show(VirtualPort(RadioPair("e32").air), bauds=[57_600, 9600])
