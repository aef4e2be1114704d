"""Joining a fleet by request and answer, so that a node's private key never leaves it.

Neither the request nor the answer is secret. Each is trusted by comparing a fingerprint: the request's at the
fleet, the fleet's at the node.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

from mavsec import crypto
from mavsec.errors import MavsecError
from mavsec.keys import authority, document
from mavsec.keys.certificate import ROLES, Role, fingerprint
from mavsec.keys.document import KEY_SIZE, Fields
from mavsec.keys.names import clean_name
from mavsec.keys.node import Node, standing

Random = Callable[[int], bytes]
Enrol = Callable[[bytes, bytes, bytes], object]


@dataclass(frozen=True)
class Request:
    """`point` is [u]G, the node's share of its future key."""

    name: str
    role: Role
    point: bytes
    update_key: bytes

    @property
    def fingerprint(self) -> str:
        return fingerprint("request", document.canonical(vars(self)))

    def to_bytes(self) -> bytes:
        return document.write(document.REQUEST, vars(self))

    @classmethod
    def from_bytes(cls, data: bytes, source: str = "the request") -> Self:
        with document.reading(document.REQUEST, data, source) as fields:
            return cls._from_fields(fields)

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        for role in ROLES:
            if role == fields.text("role"):
                return cls(fields.name(), role, fields.binary("point"), fields.binary("update_key"))
        raise ValueError("its role is unknown")


@dataclass(frozen=True)
class Pending:
    """What a node keeps until the answer comes. `secret` is u, or None when a coprocessor holds it."""

    request: Request
    secret: bytes | None = field(repr=False)
    update_secret: bytes = field(repr=False)

    @classmethod
    def create(cls, name: str, role: Role, *, point: bytes | None = None, random: Random = os.urandom) -> Self:
        """With `point`, the request is for a key that a coprocessor has begun."""
        if role not in ROLES:
            raise MavsecError(f"a node's role cannot be {role!r}; use air or ground")
        secret = None
        if point is None:
            secret, point = crypto.generate_key(random(KEY_SIZE))
        update_secret = random(KEY_SIZE)
        request = Request(clean_name(name), role, point, authority.public_update_key(update_secret))
        return cls(request, secret, update_secret)

    def to_bytes(self) -> bytes:
        secrets = {"secret": self.secret, "update_secret": self.update_secret}
        return document.write(document.PENDING, vars(self.request) | secrets)

    @classmethod
    def from_bytes(cls, data: bytes, source: str = "the pending request") -> Self:
        with document.reading(document.PENDING, data, source) as fields:
            secret = fields.binary("secret") if "secret" in fields else None
            return cls(Request._from_fields(fields), secret, fields.binary("update_secret"))

    def accept(self, data: bytes, source: str = "the answer", *, enrol: Enrol | None = None) -> Node:
        """The node that the answer completes. Any fleet can answer: have the user compare `answering_fleet` first.

        For a coprocessor, `enrol(fleet_key, certificate, r)` is called last, when all else is checked. It has the
        chip derive, check and store the private key, and raises MavsecError if that fails.
        """
        with document.reading(document.ANSWER, data, source) as fields:
            fleet_key, authority_key = authority.signer(fields, source)
            if fields.text("request") != self.request.fingerprint:
                raise MavsecError(f"{source} is not for this node's request {self.request.fingerprint}; send it again")
            sealed = authority.unseal(fields.binary("sealed", None), self.update_secret)
            certificate, share = fields.certificate(), sealed.binary("r")
            if (certificate.role, certificate.use) != (self.request.role, "link"):
                raise ValueError("its certificate is not the kind that was asked for")
            node = Node(
                name=fields.name(),
                certificate=certificate,
                fleet_key=fleet_key,
                authority=authority_key,
                private_key=self.secret and crypto.accept(fleet_key, bytes(certificate), self.secret, share),
                update_secret=self.update_secret,
                **standing(fields, sealed, source),
            )
        if self.secret is None:
            if enrol is None:
                raise MavsecError("this request was made on a coprocessor; finish it with `mavsec mcu enroll`")
            enrol(fleet_key, bytes(certificate), share)
        return node


def answering_fleet(data: bytes, source: str = "the answer") -> str:
    """The fingerprint of the fleet that signed an answer."""
    with document.reading(document.ANSWER, data, source) as fields:
        return authority.fleet_fingerprint(*authority.signer(fields, source))
