"""The page's password, and the one-time code that stands in for it until there is one.

`folder` is the page's own: `default_folder(config)`, unless the page runs with --state. A running page follows every
change at once.
"""

import hmac
import re
import secrets
import unicodedata
from pathlib import Path

from nacl.exceptions import CryptoError
from nacl.pwhash import argon2id

from mavsec.errors import MavsecError
from mavsec.operations import store

MIN_LENGTH, MAX_LENGTH = 10, 256
# OWASP lists this among its equally strong settings. More memory would not fit the page's 80 MB.
MEMORY, PASSES = 7 << 20, 5

PASSWORD_FILE, CODE_FILE, TOKENS_FILE = "password.json", "code.json", "tokens.json"
ADDRESS_FILE = "address.json"
"""Where the page of `mavsec ground` listens, which is not `web.listen` if that was taken."""
_CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"


def default_folder(config: Path) -> Path:
    return config.with_name(config.name.removesuffix(".toml") + ".web")


def validate_password(password: str) -> None:
    """Raises MavsecError if it cannot be the page's password."""
    typed = _normal(password)
    if not MIN_LENGTH <= len(typed) <= MAX_LENGTH:
        raise MavsecError(f"a password needs {MIN_LENGTH} to {MAX_LENGTH} characters; a few unrelated words do well")
    if any(unicodedata.category(char) in ("Cc", "Cs") for char in typed):
        raise MavsecError("a password cannot hold tabs, line ends or broken characters; retype it")


def set_password(folder: Path, password: str) -> None:
    """Also ends every login, revokes every token, and voids the one-time code."""
    validate_password(password)
    hashed = argon2id.str(_normal(password).encode(), opslimit=PASSES, memlimit=MEMORY)
    store.remove(folder / TOKENS_FILE)
    store.write(folder / PASSWORD_FILE, {"hash": hashed.decode()})
    store.remove(folder / CODE_FILE)


def has_password(folder: Path) -> bool:
    return password_hash(folder) is not None


def password_hash(folder: Path) -> str | None:
    content = store.read(folder / PASSWORD_FILE, hash=str)
    return content["hash"] if content else None


def password_matches(hashed: str | None, password: str) -> bool:
    try:
        return hashed is not None and argon2id.verify(hashed.encode(), _normal(password).encode())
    except (CryptoError, ValueError):
        return False


def new_code(folder: Path) -> str:
    """Removes the password and the tokens. Whoever has the returned code may choose the next password."""
    code = "-".join("".join(secrets.choice(_CODE_LETTERS) for _ in range(4)) for _ in range(3))
    store.write(folder / CODE_FILE, {"code": code})
    store.remove(folder / TOKENS_FILE)
    store.remove(folder / PASSWORD_FILE)
    return code


def stored_code(folder: Path) -> str | None:
    content = store.read(folder / CODE_FILE, code=str)
    return content["code"] if content else None


def code_matches(folder: Path, typed: str) -> bool:
    code = _bare(stored_code(folder) or "")
    return bool(code) and not has_password(folder) and hmac.compare_digest(code, _bare(typed))


def _bare(code: str) -> str:
    return re.sub("[^0-9A-Z]", "", unicodedata.normalize("NFKC", code).upper())


def _normal(password: str) -> str:
    # Keyboards differ in how they compose an accent, and phones add a space after a word.
    return unicodedata.normalize("NFKC", password).strip()
