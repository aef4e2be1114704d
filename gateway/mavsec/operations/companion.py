"""Choosing where corrections come from, and storing a caster's password and the MAVLink signing key."""

import asyncio
import hashlib
import re
from pathlib import Path
from typing import TYPE_CHECKING

from mavsec.config import editing, validate_config
from mavsec.config.rtk import Caster
from mavsec.config.secrets import Secrets
from mavsec.errors import MavsecError
from mavsec.operations.running import connected
from mavsec.operations.settings import Plan, Settings
from mavsec.rtk.position import Position

if TYPE_CHECKING:
    from mavsec.rtk.ntrip import Mount

MAX_SECRET = 256
MAX_PASSWORDS = 16

_DEGREES = r"([+-]?\d{1,3}(?:\.\d+)?)\s*°?"


def use_source(
    settings: Settings, source: str | None, user: str | None, password: str | None, send_position: bool, on_trial: bool
) -> Plan:
    """No `source` switches corrections off. No `password` keeps the one that is stored for this user and caster."""
    saved = settings.file.read()
    table = {"source": source, "user": user, "send_position": send_position or None} if source else {}
    account = validate_config({"rtk": editing.without_nulls(table)}, settings.file.path).rtk.account
    text = settings.text_for(saved.revision, (saved.tables or {}) | {"rtk": table})
    if password and source:
        if account is None:
            raise MavsecError("a password needs a caster and a user name; give both")
        settings.require_settled()
        stored = Secrets.load(settings.file.path)
        others = [each for each in stored.passwords.items() if each[0] != account][1 - MAX_PASSWORDS :]
        stored.model_copy(update={"passwords": dict([*others, (account, _checked(password))])}).save(settings.file.path)
    return settings.save(saved.revision, text, force=False, on_trial=on_trial)


def set_signing_key(config: Path, passphrase: str | None) -> None:
    """As Mission Planner and MAVProxy make one: SHA-256 of the passphrase. 64 hexadecimal digits are the key itself."""
    key = None
    if passphrase is not None:
        is_key = re.fullmatch("[0-9a-fA-F]{64}", passphrase.strip())
        key = passphrase.strip().lower() if is_key else hashlib.sha256(_checked(passphrase).encode()).hexdigest()
    Secrets.load(config).model_copy(update={"signing_key": key}).save(config)
    with connected(config) as gateway:
        if gateway:
            gateway.reload()


def list_mounts(config: Path, caster: str, near: str | None) -> list["Mount"]:
    """Nearest first to `near`, or else to the vehicle if its position is known."""
    from mavsec.rtk import ntrip

    try:
        place = Caster.parse(caster)
    except ValueError as error:
        raise MavsecError(f"the caster's address {error}") from None
    return asyncio.run(ntrip.list_mounts(place, _typed(near) if near else _of_vehicle(config)))


def _of_vehicle(config: Path) -> Position | None:
    with connected(config) as gateway:
        found = gateway.call("position") if gateway else None
    return Position(found["latitude"], found["longitude"]) if found else None


def _typed(text: str) -> Position:
    match = re.fullmatch(rf"{_DEGREES}\s*[,;\s]\s*{_DEGREES}", text.strip().replace("\u2212", "-"))
    if not match or abs(float(match[1])) > 90 or abs(float(match[2])) > 180:
        raise MavsecError("a place is its latitude and longitude in degrees; write it as 47.39, -8.54")
    return Position(float(match[1]), float(match[2]))


def _checked(secret: str) -> str:
    if not secret or len(secret) > MAX_SECRET or not secret.isprintable():
        raise MavsecError(f"that must be 1 to {MAX_SECRET} printable characters; type it again")
    return secret
