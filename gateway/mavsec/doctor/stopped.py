"""With no gateway running: whether one could start, and reach its devices."""

from collections.abc import Iterator
from pathlib import Path

from mavsec.config import Config, RadioConfig
from mavsec.doctor import gateway
from mavsec.doctor.finding import Code, Finding, of_port
from mavsec.doctor.settings import serial_entries
from mavsec.endpoints import faults
from mavsec.endpoints.serial_port import open_serial
from mavsec.errors import MavsecError
from mavsec.radios import MODELS, setup, stored
from mavsec.radios.probe import was_asked
from mavsec.radios.setup.scan import Armed, refuse_if_armed


def check(config: Config, ask_radios: bool) -> Iterator[Finding]:
    state = config.node.state
    for entry in serial_entries(config):
        address = entry.address()
        try:
            open_serial(address).close()
            if ask_radios and state and isinstance(entry, RadioConfig) and entry.probe and entry.model in setup.MODELS:
                yield from _ask(entry, state)
        except OSError as error:
            yield of_port(entry.label, *faults.explain(error, address))
    yield from gateway.stopped(config)


def _ask(radio: RadioConfig, state: Path) -> Iterator[Finding]:
    assumed = radio.settings(stored(state, radio.device, radio.model)).radio
    try:
        with setup.SerialPort(radio.device) as port:
            report = setup.show(port, (assumed.baud, *setup.BAUDS), refuse_if_armed)
    except Armed:
        cause = "the radio carries an armed vehicle's plain MAVLink, so it was not asked for its settings"
        yield Finding("plain_mavlink", radio.label, cause, "land, and put a mavsec gateway at the vehicle's radio")
        return
    except MavsecError as error:
        yield Finding.from_line("silent_radio", radio.label, str(error))
        return
    if report.model != radio.model:
        cause = f"the configuration says {radio.model}, but the radio is a {report.model}"
        yield Finding("wrong_setting", radio.label, cause, f'set model = "{report.model}"')
        return
    stated = {key for key in report.profile_settings if getattr(radio, key) is not None}
    # What the file omits, the gateway's first probe will find.
    fixed = report.profile_settings.keys() if was_asked(state, radio.device, radio.model) else stated
    real = MODELS[radio.model].profile(**report.profile_settings)
    for key, value in report.profile_settings.items():
        attribute = key.removesuffix("_ms")
        if key in fixed and getattr(real, attribute) != getattr(assumed, attribute):
            code: Code = "wrong_baud" if key == "baud" else "wrong_setting"
            cure = f"set {key} = {value}" if key in stated else "run `mavsec radio show`, which stores it"
            yield Finding(code, radio.label, f"the radio has {key} = {value}, and the gateway would use another", cure)
