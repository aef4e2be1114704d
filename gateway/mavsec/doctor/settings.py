"""What the configuration shows by itself."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from mavsec.config import Config, EndpointConfig, RadioConfig
from mavsec.doctor.finding import Code, Finding
from mavsec.radios import last_report, stored, sustained_rate
from mavsec.radios.regions import region_at

ORDINARY_TELEMETRY = 450
"""Bytes a second of duty-cycle budget that carry 1,500 of MAVLink, a usual rate for a ground station to ask for."""


def serial_entries(config: Config) -> list[RadioConfig | EndpointConfig]:
    entries: list[RadioConfig | EndpointConfig] = [*config.radio, *config.endpoint]
    return [entry for entry in entries if entry.address().scheme == "serial"]


def check(config: Config) -> Iterator[Finding]:
    for radio in config.radio:
        probed = stored(config.node.state, radio.device, radio.model) if config.node.state else {}
        yield from _differences(radio, probed)
        if config.node.state and radio.region is None and radio.duty_cycle_percent is None:
            yield from _no_region(radio, config.node.state)
        settings = radio.settings(probed)
        rate = sustained_rate(settings.radio, settings.duty_cycle)
        if settings.duty_cycle and rate < min(ORDINARY_TELEMETRY, settings.radio.rate):
            yield Finding(
                "duty_cycle",
                radio.label,
                f"a duty cycle of {settings.duty_cycle * 100:g}% leaves {rate:.0f} bytes a second, "
                f"and ordinary telemetry needs about {ORDINARY_TELEMETRY} even when compressed",
                "lower the stream rates, raise the air rate or packet size, or move to a band that allows more",
                "warning",
            )
    for endpoint in config.endpoint:
        if endpoint.address().exposed and not endpoint.read_only:
            yield Finding(
                "open_endpoint",
                endpoint.label,
                f"whoever can reach {endpoint.url} can command the vehicle, without any key",
                "use 127.0.0.1, set read_only = true, or keep strangers off that network",
                "warning",
            )


def _no_region(radio: RadioConfig, state: Path) -> Iterator[Finding]:
    """The band does not tell the country, so only the pilot can say whether its limit applies."""
    report = last_report.load(state, radio.device)
    if report and report.band_khz and (region := region_at(*report.band_khz)) and region.duty_cycle:
        cause = (
            f"the radio sends on {report.band_khz[0] / 1000:g} MHz, where Europe allows a transmitter to be on for "
            f"{region.duty_cycle * 100:g}% of the time, and no limit is set"
        )
        cure = f'set region = "{region.name}" to keep to it, or region = "unlimited" where no such rule applies'
        yield Finding("no_region", radio.label, cause, cure, "warning")


def _differences(radio: RadioConfig, real: Mapping[str, int]) -> Iterator[Finding]:
    """Settings that the file states, and that the radio itself reported otherwise.

    They are warnings, since the radio may have been replaced since. If not, the link's own findings follow.
    """
    for key, value in real.items():
        if (stated := getattr(radio, key)) not in (None, value):
            code: Code = "wrong_baud" if key == "baud" else "wrong_setting"
            cause = f"the configuration says {key} = {stated:g}, but the radio had {value} when last asked"
            cure = f"set {key} = {value}, or run `mavsec radio show` if the radio has changed"
            yield Finding(code, radio.label, cause, cure, "warning")
