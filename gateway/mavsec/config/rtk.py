"""The `[rtk]` table: where corrections come from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote, urlsplit

from pydantic import Field, ValidationInfo, field_validator, model_validator

from mavsec.config.address import Address, host_and_port, join_host
from mavsec.config.values import KeyProblem, Name, Section, Text
from mavsec.system import ports

_DEFAULT_PORTS = {"ntrip": 2101, "http": 80, "ntrips": 443, "https": 443}
_FORM = "must look like ntrip://caster.example.org:2101/MOUNT, or ntrips://... for TLS"
_WHERE_PASSWORDS_GO = "enter the password with `mavsec rtk use`"


@dataclass(frozen=True)
class Caster:
    host: str
    port: int
    mount: str
    tls: bool

    @classmethod
    def parse(cls, url: str) -> Self:
        """Raises ValueError with a line for the user, which never quotes a login. A bare host means `ntrip://`."""
        if "@" in url:
            raise ValueError(f"must not hold a login; set `user`, and {_WHERE_PASSWORDS_GO}")
        parts = urlsplit(url.strip() if "://" in url else f"ntrip://{url.strip()}")
        if parts.scheme not in _DEFAULT_PORTS or not parts.netloc or parts.query or parts.fragment:
            raise ValueError(_FORM)
        has_port = ":" in parts.netloc.rpartition("]")[2]
        try:
            place = host_and_port(parts.netloc if has_port else f"{parts.netloc}:{_DEFAULT_PORTS[parts.scheme]}")
        except ValueError:
            raise ValueError(_FORM) from None
        return cls(*place, unquote(parts.path).strip("/ "), parts.scheme.endswith("s"))

    @property
    def place(self) -> str:
        return join_host(self.host, self.port)

    @property
    def path(self) -> str:
        return f"/{quote(self.mount)}"

    def __str__(self) -> str:
        return f"ntrip{'s' * self.tls}://{self.place}{self.path}"


class RtkConfig(Section):
    source: Text | None = Field(
        default=None,
        description="A caster as ntrip://HOST:PORT/MOUNT (ntrips: for TLS), or a base at serial: or tcp:.",
    )
    user: Name | None = Field(default=None, description="The user name at the caster. Its password is set apart.")
    send_position: bool = Field(
        default=False, description="Tell the caster where the vehicle is, as network (VRS) mount points need."
    )

    @model_validator(mode="before")
    @classmethod
    def _no_password(cls, table: object) -> object:
        if isinstance(table, dict) and "password" in table:
            raise KeyProblem(f"must not be in this file, which is shared in backups; {_WHERE_PASSWORDS_GO}", "password")
        return table

    @field_validator("source")
    @classmethod
    def _place(cls, source: str | None, info: ValidationInfo) -> str | None:
        found = _parse(source) if source else None
        if isinstance(found, Caster) and not found.mount:
            raise ValueError(
                "must end with a mount point, as in ntrip://HOST:2101/MOUNT; `mavsec rtk mounts` lists them"
            )
        if isinstance(found, Address) and found.scheme == "serial":
            found = Address("serial", ports.locate(found.host, (info.context or {}).get("folder", Path())), found.port)
        return str(found) if found else None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.user and ":" in self.user:
            raise KeyProblem(f"must be the name alone, without a colon; {_WHERE_PASSWORDS_GO}", "user")
        for key in ("user", "send_position"):
            if getattr(self, key) and isinstance(self.origin(), Address):
                raise KeyProblem("applies only to a caster", key)
        return self

    def origin(self) -> Caster | Address | None:
        return _parse(self.source) if self.source else None

    @property
    def device(self) -> str | None:
        origin = self.origin()
        return origin.host if isinstance(origin, Address) and origin.scheme == "serial" else None

    @property
    def account(self) -> str | None:
        """What a password belongs to. It goes to no other host or port, and never without TLS if it was set with."""
        caster = self.origin()
        if not (self.user and isinstance(caster, Caster)):
            return None
        return f"ntrip{'s' * caster.tls}://{self.user}@{caster.place}"


def _parse(source: str) -> Caster | Address:
    is_base = source.partition(":")[0].lower() in ("serial", "tcp", "tcpout") and "@" not in source
    if source.startswith("/") or (source.upper().startswith("COM") and source[3:4].isdigit()):
        raise ValueError("must name a base's device with its baud rate, as in serial:/dev/ttyACM0:115200")
    if source.lower().startswith(("udp:", "udpin:", "udpout:", "tcpin:")):
        raise ValueError("must be a caster, or a base at serial:DEVICE:BAUD or tcp:HOST:PORT")
    return Address.parse(source) if is_base else Caster.parse(source)
