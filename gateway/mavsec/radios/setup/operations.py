"""Finding a radio on a port, reading its settings, and changing them so that it stays reachable."""

import contextlib
import difflib
import errno
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from mavsec.errors import MavsecError
from mavsec.radios.model import choices
from mavsec.radios.setup.console import GUARD, Console
from mavsec.radios.setup.dialect import Dialect, Report
from mavsec.radios.setup.port import Port
from mavsec.radios.setup.sik import SikDialect
from mavsec.radios.setup.srf import SrfDialect
from mavsec.system import ports

DIALECTS: dict[str, Dialect] = {dialect.model: dialect for dialect in (SrfDialect(), SikDialect())}
BAUDS = (9600, 57_600, 115_200, 38_400, 19_200, 230_400, 460_800, 1_000_000, 4800, 2400, 1200)
"""Every baud that `change` can set, the likeliest first. Each takes 3 s to try."""
_REBOOT_BAUD = 1200
"""On a USB CDC port it sends many autopilots, and other boards, into their bootloader."""
LEAST_AIR_RATE = 8000
"""Bits a second. On a simulated SiK at 4,000 and an SRF at 1,200, every command expires before it has crossed."""
_SIK_BANDS = ((414_000, 460_000), (450_000, 490_000), (849_000, 889_000), (868_000, 935_000))
"""In kHz, of the boards for 433, 470, 868 and 915 MHz. The firmware moves any other frequency to its band's edge."""

Listener = Callable[[int, bytes], object]
"""Is given each baud and what was heard at it, before anything is written. It may raise to stop the search."""


class NoAnswer(MavsecError):
    """No radio with a known command mode answered."""


@dataclass(frozen=True)
class _Found:
    dialect: Dialect
    version: str


def show(port: Port, bauds: Iterable[int] = BAUDS, listener: Listener | None = None, *, idle: bool = False) -> Report:
    """Reads a radio's settings, and leaves it carrying data.

    `idle` says that nothing was written to it for a second, which saves that wait, and leaves nothing to listen to.
    """
    console = Console(port)
    with _command_mode(console, bauds, listener, idle) as found:
        return found.dialect.read(console, found.version)


def change(
    port: Port, changes: Mapping[str, int], bauds: Iterable[int] = BAUDS, listener: Listener | None = None
) -> Report:
    """Changes and saves settings, and returns them as read back, since a radio may round a value.

    If that fails or is interrupted, the old settings are put back before the exception goes on.
    """
    check_names(changes, {key for dialect in DIALECTS.values() for key in dialect.allowed}, "a radio")
    console = Console(port)
    with _command_mode(console, bauds, listener) as found:
        before = found.dialect.read(console, found.version)
        check(changes, before)
        if (baud := changes.get("baud", console.baud)) != console.baud:
            _check_port_follows(console, baud)
        # The baud is always written: an earlier program may have set another without applying it.
        keep = {"baud": before.baud} if "baud" in before.settings else {}
        old = {**{key: before.settings[key] for key in changes}, **keep}
        try:
            found.dialect.write(console, {**keep, **changes})
            return found.dialect.read(console, found.version)
        except BaseException as error:
            _restore(console, old, (before.baud, changes.get("baud", before.baud)), error)
            if isinstance(error, MavsecError):
                raise MavsecError(f"{error}; its settings are as they were") from error
            raise


def check_names(names: Iterable[str], known: set[str], owner: str) -> None:
    for name in names:
        if name not in known:
            nearest = difflib.get_close_matches(name, known, n=1)
            hint = f"did you mean {nearest[0]}?" if nearest else f"it has {', '.join(sorted(known))}"
            raise MavsecError(f"{owner} has no setting {name!r}: {hint}")


def check(changes: Mapping[str, int], present: Report) -> None:
    known = DIALECTS[present.model].allowed.keys() & present.settings.keys()
    check_names(changes, known, f"the {present.model} on {present.device}")
    for key, cause in objections(changes, present).items():
        raise MavsecError(f"{key} {cause}")


def objections(changes: Mapping[str, int], present: Report) -> dict[str, str]:
    """By setting, why the radio must not be given it. Each reads on from the setting's name. Nothing is asked."""
    dialect, found = DIALECTS[present.model], {}
    for key, value in changes.items():
        if objection := dialect.objection(key, value, present.version):
            found[key] = f"cannot be {value}: {objection}"
        elif key == "air_rate" and (cause := too_slow(present.model, value)):
            found[key] = cause
        elif key in ("min_khz", "max_khz") and (band := _band(present)) and value not in band:
            found[key] = f"must be {choices(band)}, the band of this radio, not {value}"
        elif value not in dialect.allowed[key]:
            found[key] = f"must be {choices(dialect.allowed[key])} on a {dialect.model}, not {value}"
    after = {**present.settings, **changes}
    if not found.keys() & {"min_khz", "max_khz"} and after.get("min_khz", 0) >= after.get("max_khz", 1):
        if "min_khz" in changes:
            found["min_khz"] = f"must be below max_khz ({after['max_khz']}), not {after['min_khz']}"
        elif "max_khz" in changes:
            found["max_khz"] = f"must be above min_khz ({after['min_khz']}), not {after['max_khz']}"
    return found


def possible(key: str, present: Report) -> Sequence[int]:
    allowed = DIALECTS[present.model].allowed[key]
    if key == "air_rate":
        return [rate for rate in allowed if not too_slow(present.model, rate)]
    return (key in ("min_khz", "max_khz") and _band(present)) or allowed


def too_slow(model: str, air_rate: float | None) -> str | None:
    if model in DIALECTS and air_rate is not None and air_rate < LEAST_AIR_RATE:
        return f"cannot be {air_rate:g}: a link at that rate carries no command in time; use {LEAST_AIR_RATE} or more"
    return None


def _band(present: Report) -> range | None:
    """A SiK's, as far as its present frequencies tell."""
    low, high = present.band_khz or (0, 0)
    fitting = [band for band in _SIK_BANDS if band[0] <= low and high <= band[1]]
    return range(fitting[0][0], fitting[-1][1] + 1) if fitting else None


def _check_port_follows(console: Console, baud: int) -> None:
    """A radio must not be left at a baud at which this port cannot reach it."""
    present = console.baud
    follows = _switch(console, baud)
    console.set_baud(present)
    if not follows:
        raise MavsecError(f"{console.port.name} cannot be used at {baud} baud; choose another baud")


def _switch(console: Console, baud: int) -> bool:
    """False if the port cannot, or must not, run at that baud."""
    if baud == _REBOOT_BAUD and ports.is_usb_cdc(console.port.name):
        return False
    try:
        console.set_baud(baud)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        return False
    return True


def _restore(console: Console, old: Mapping[str, int], bauds: tuple[int, int], cause: BaseException) -> None:
    try:
        console.listen(GUARD)  # a radio that was told to reboot needs this long
        _find(console, (console.baud, *bauds)).dialect.write(console, old)
    except (MavsecError, OSError) as error:
        raise MavsecError(
            f"{str(cause) or 'interrupted'}, and the old settings could not be put back; switch the radio off and on, "
            f"and `mavsec radio show` finds it at {choices(sorted(set(bauds)))} baud"
        ) from error


@contextlib.contextmanager
def _command_mode(
    console: Console, bauds: Iterable[int], listener: Listener | None, idle: bool = False
) -> Iterator[_Found]:
    found = _find(console, bauds, listener, idle)
    try:
        yield found
    finally:
        with contextlib.suppress(OSError):
            _leave(console, [found.dialect])


def _leave(console: Console, dialects: Iterable[Dialect], after: float = 0.0) -> None:
    try:
        console.listen(after)
        for dialect in dialects:
            dialect.leave(console)
    except KeyboardInterrupt:
        for dialect in dialects:  # a SiK would stay in command mode for good
            dialect.leave(console)
        raise


def _find(console: Console, bauds: Iterable[int], listener: Listener | None = None, idle: bool = False) -> _Found:
    """Leaves the radio in command mode."""
    tried: list[int] = []
    for baud in dict.fromkeys(bauds):
        if not _switch(console, baud):
            continue
        heard = console.listen(0 if idle and not tried else GUARD)
        tried.append(baud)
        if listener:
            listener(baud, heard)
        try:
            entered = console.enter()
            for dialect in DIALECTS.values() if entered else ():
                if version := dialect.identify(console):
                    return _Found(dialect, version)
        except KeyboardInterrupt:
            _leave(console, DIALECTS.values(), after=GUARD)  # the +++ may have been sent
            raise
        if entered:
            _leave(console, DIALECTS.values())
            raise NoAnswer(
                f"{console.port.name} answers at {baud} baud, but as no SRF or SiK does; use its maker's tool"
            )
    if not tried:
        raise NoAnswer(f"{console.port.name} cannot be used at the radio's baud; choose another baud")
    raise NoAnswer(
        f"no SRF or SiK radio answers on {console.port.name} at {choices(sorted(tried))} baud; "
        "check its power, and that TX and RX are crossed"
    )
