"""The stored result of asking a radio for its settings, so that a restart or a replug need not ask again."""

import json
import logging
from pathlib import Path

from mavsec import files
from mavsec.errors import MavsecError
from mavsec.radios import last_report, setup
from mavsec.radios.models import MODELS

FILE_NAME = "radios.json"
VERSION = 1
_LARGEST_FILE = 1 << 16
_KEYS = {"baud", "packet_size", "packet_timeout_ms", "air_rate"}
_USUAL_BAUDS = (9600, 57_600, 115_200)

log = logging.getLogger(__name__)


def stored(state: Path, device: str, model: str) -> dict[str, int]:
    """Keywords for `Model.profile` from the last probe of this device, or none."""
    return _load(state).get((device, model), {})


def was_asked(state: Path, device: str, model: str) -> bool:
    """Whether `probe_once` would leave the radio alone, also because it did not answer before."""
    return (device, model) in _load(state)


def probe_once(state: Path, device: str, model: str, baud: int | None = None) -> dict[str, int]:
    """As `stored`, but first asks a radio that was never asked, which takes 3 to 12 s.

    No answer is stored too, since a gateway that restarts in flight must not keep its link waiting.
    Raises OSError if the port cannot be opened, and then stores nothing.
    """
    return _probe(state, device, model, (baud or MODELS[model].baud, *_USUAL_BAUDS)) or {}


def probe_quickly(state: Path, device: str, model: str, baud: int | None, idle: bool) -> dict[str, int] | None:
    """As `probe_once`, but at the expected baud alone, which takes 2 s if the radio is `idle`, as `setup.show` has it.

    If there is no answer, it gives None and stores nothing. Follow that with `probe_once` or `keep`.
    """
    return _probe(state, device, model, (baud or MODELS[model].baud,), idle, final=False)


def keep(state: Path, device: str, model: str, found: dict[str, int]) -> None:
    try:
        _save(state, device, model, found)
    except MavsecError as error:
        log.warning("%s. The radio will be probed at every start", error)


def _probe(
    state: Path, device: str, model: str, bauds: tuple[int, ...], idle: bool = False, final: bool = True
) -> dict[str, int] | None:
    known = _load(state)
    if (device, model) in known or model not in setup.MODELS:
        return known.get((device, model), {})
    with setup.SerialPort(device) as port:
        try:
            found = _checked(model, report := setup.show(port, bauds, idle=idle))
            last_report.keep(state, report)
        except MavsecError as error:
            if isinstance(error, setup.NoAnswer) and not final:
                return None
            log.warning("%s. Going on without a probe; `mavsec radio show` tries again", error)
            found = {}
    keep(state, device, model, found)
    return found


def remember(state: Path, report: setup.Report) -> None:
    """Replaces what is stored for the report's device."""
    _save(state, report.device, report.model, _checked(report.model, report))
    last_report.keep(state, report)


def _checked(model: str, report: setup.Report) -> dict[str, int]:
    if report.model != model:
        raise MavsecError(f'{report.device} is not a {model} radio: set model = "{report.model}"')
    try:
        MODELS[model].profile(**report.profile_settings)
    except ValueError as error:
        raise MavsecError(f"{report.device} reports a setting that mavsec cannot use: {error}") from error
    return report.profile_settings


def _load(state: Path) -> dict[tuple[str, str], dict[str, int]]:
    path = state / FILE_NAME
    try:
        if not path.exists():
            return {}
        document = json.loads(files.read_limited(path, _LARGEST_FILE))
        if document["version"] != VERSION:
            raise ValueError(f"it has version {document['version']}")
        known = {}
        for radio in document["radios"]:
            settings = {key: int(value) for key, value in radio["settings"].items() if key in _KEYS}
            MODELS[radio["model"]].profile(**settings)
            known[radio["device"], radio["model"]] = settings
    except (MavsecError, OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        log.warning("ignoring %s (%s); `mavsec radio show` writes it again", path, error)
        return {}
    return known


def _save(state: Path, device: str, model: str, settings: dict[str, int]) -> None:
    with files.explained("write", state / FILE_NAME), files.locked(state):
        known = {key: value for key, value in _load(state).items() if key[0] != device}
        known[device, model] = settings
        radios = [{"device": key[0], "model": key[1], "settings": value} for key, value in known.items()]
        text = json.dumps({"version": VERSION, "radios": radios}, indent=2) + "\n"
        files.write_atomic(state / FILE_NAME, text.encode(), mode=files.PUBLIC)
