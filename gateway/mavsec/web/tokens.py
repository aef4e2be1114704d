"""Tokens for programs. Only their hashes are stored."""

import hashlib
import secrets
import threading
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from mavsec.errors import MavsecError
from mavsec.operations import store
from mavsec.operations.access import TOKENS_FILE
from mavsec.web.refusals import Refusal, invalid

MAX_TOKENS = 32

Scope = Literal["read", "full"]


class Token(BaseModel):
    id: str
    name: str
    scope: Scope


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Tokens:
    def __init__(self, folder: Path) -> None:
        self._path = folder / TOKENS_FILE
        self._lock = threading.Lock()

    def all(self) -> list[Token]:
        return list(self._load().values())

    def find(self, secret: str) -> Token | None:
        return self._load().get(digest(secret))

    def create(self, name: str, scope: Scope) -> tuple[Token, str]:
        with self._lock:
            tokens = self._load()
            if any(token.name == name for token in tokens.values()):
                raise invalid("name", "a token has this name already; choose another")
            if len(tokens) >= MAX_TOKENS:
                raise Refusal("full", f"there are {MAX_TOKENS} tokens already; revoke one")
            token, secret = Token(id=secrets.token_hex(6), name=name, scope=scope), f"mavsec_{secrets.token_hex(24)}"
            self._save(tokens | {digest(secret): token})
            return token, secret

    def revoke(self, token_id: str) -> Token:
        with self._lock:
            tokens = self._load()
            if not (key := next((key for key, token in tokens.items() if token.id == token_id), None)):
                raise Refusal("not_found", "there is no such token")
            revoked = tokens.pop(key)
            self._save(tokens)
            return revoked

    def _load(self) -> dict[str, Token]:
        content = store.read(self._path, tokens=dict) or {"tokens": {}}
        try:
            return {key: Token.model_validate(row) for key, row in content["tokens"].items()}
        except ValidationError:
            raise MavsecError(f"{self._path} is damaged; remove it") from None

    def _save(self, tokens: dict[str, Token]) -> None:
        store.write(self._path, {"tokens": {key: token.model_dump() for key, token in tokens.items()}})
