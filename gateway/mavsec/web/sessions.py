"""Logins. They outlive a restart of the page, and count only the time that it runs: a Pi does not know the date."""

import asyncio
import logging
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mavsec.errors import MavsecError
from mavsec.operations import access, store
from mavsec.web.refusals import beside, invalid
from mavsec.web.throttle import Throttle
from mavsec.web.tokens import digest

log = logging.getLogger(__name__)

LIFETIME = 12 * 3600
MAX_SESSIONS = 64
SAVE_PERIOD = 300
"""The time left is stored this often, and in advance, so that no restart makes a login last longer."""


@dataclass(frozen=True)
class Session:
    csrf: str
    ends: float
    password: str
    """The digest of a password's hash. A session lasts only while that hash is the stored one."""


class Sessions:
    """Methods that let someone in return the new cookie. Only its digest is stored."""

    def __init__(self, folder: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self._folder, self._clock, self._path = folder, clock, folder / "logins.json"
        self._throttle = Throttle(clock)
        self._hashing = asyncio.Lock()
        """One hash at a time bounds the memory."""
        self._changing = threading.RLock()
        self._open = self._load()
        self._save_due = clock()

    def find(self, cookie: str) -> Session | None:
        session = self._open.get(digest(cookie))
        if session and self._clock() < session.ends and session.password == _mark(access.password_hash(self._folder)):
            return session
        return None

    def close(self, cookie: str) -> None:
        with self._changing:
            self._open.pop(digest(cookie), None)
            store.remove(self._path)  # which works on a full disk too, where the login would otherwise come back
            self._save()

    def age(self) -> None:
        """Call about once a second."""
        if self._open and self._clock() >= self._save_due:
            self._save()

    async def log_in(self, address: str, password: str) -> str:
        return self._begin(await self._check(address, password))

    async def claim(self, address: str, code: str, password: str) -> str:
        """Sets the first password."""
        await asyncio.sleep(self._throttle.admit(address))
        async with self._hashing:
            if not access.code_matches(self._folder, code):
                raise invalid("code", "that is not the one-time code")
            self._throttle.forgive(address)
            return await self._set(password, "password")

    async def change_password(self, address: str, password: str, new: str) -> str:
        await self._check(address, password)
        async with self._hashing:
            return await self._set(new, "new")

    async def _check(self, address: str, password: str) -> str | None:
        await asyncio.sleep(self._throttle.admit(address))
        async with self._hashing:
            hashed = access.password_hash(self._folder)
            if not await asyncio.to_thread(access.password_matches, hashed, password):
                raise invalid("password", "wrong password")
        self._throttle.forgive(address)
        return hashed

    async def _set(self, password: str, field: str) -> str:
        with beside(field):
            await asyncio.to_thread(access.set_password, self._folder, password)
        return self._begin(access.password_hash(self._folder))

    def _begin(self, password_hash: str | None) -> str:
        cookie = secrets.token_urlsafe(32)
        with self._changing:
            if len(self._open) >= MAX_SESSIONS:
                del self._open[next(iter(self._open))]
            self._open[digest(cookie)] = Session(
                secrets.token_urlsafe(32), self._clock() + LIFETIME, _mark(password_hash)
            )
            self._save()
        return cookie

    def _load(self) -> dict[str, Session]:
        """A damaged file costs only a login."""
        try:
            logins = (store.read(self._path, logins=dict) or {"logins": {}})["logins"]
            return {
                key: Session(str(each["csrf"]), self._clock() + each["left"], each["password"])
                for key, each in logins.items()
            }
        except (MavsecError, LookupError, TypeError):
            return {}

    def _save(self) -> None:
        """A card that cannot be written must not lock its owner out."""
        with self._changing:
            now = self._clock()
            self._save_due = now + SAVE_PERIOD
            self._open = {key: session for key, session in self._open.items() if session.ends > now}
            logins = {
                key: {"csrf": session.csrf, "left": session.ends - self._save_due, "password": session.password}
                for key, session in self._open.items()
            }
            try:
                store.write(self._path, {"logins": logins})
            except MavsecError as error:
                log.warning("logins will not outlive a restart: %s", error)


def _mark(password_hash: str | None) -> str:
    return digest(password_hash or "")
