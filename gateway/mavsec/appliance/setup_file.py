"""The first-boot file. Its radios, endpoints, routing and logs are the gateway's own tables."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from mavsec.appliance.layout import SETUP_FILE, Layout
from mavsec.appliance.settings import MAX_SSH_KEYS, FieldError, Wifi, clean_name, clean_ssh_key
from mavsec.config import Config, ConfigError, EndpointConfig, RadioConfig
from mavsec.config.loading import read_tables
from mavsec.config.model import MAX_ENDPOINTS, MAX_RADIOS, RoutingConfig, TlogConfig
from mavsec.config.problems import explain
from mavsec.config.values import NUMBER, KeyProblem, Section, one_of
from mavsec.errors import MavsecError
from mavsec.operations.access import validate_password

GATEWAY_TABLES = ("radio", "endpoint", "routing", "tlog")

Model = TypeVar("Model", bound=Section)


def _quoted(value: object) -> object:
    if not isinstance(value, str):
        raise ValueError('must be text in "quotes"')  # pydantic's own message would repeat the secret
    if not value.isprintable():
        raise ValueError("must not hold control characters; text with a backslash goes in 'single quotes'")
    return value


def _web_password(password: str) -> str:
    try:
        validate_password(password)
    except MavsecError as error:
        raise ValueError(str(error)) from None
    return password


def _key_lines(value: object) -> object:
    return [line for line in value.splitlines() if line.strip()] if isinstance(value, str) else value


def _version(version: int) -> int:
    if version != 1:
        raise ValueError(f"this mavsec reads version 1, not {version}")
    return version


Secret = Annotated[str, BeforeValidator(_quoted)]
SshKeys = Annotated[tuple[Annotated[str, AfterValidator(clean_ssh_key)], ...], BeforeValidator(_key_lines)]


class Verbatim(Section):
    """Spaces count in a password and in a network's name."""

    model_config = ConfigDict(str_strip_whitespace=False)


class DeviceTable(Section):
    name: Annotated[str, AfterValidator(clean_name)] | None = None


class WebTable(Verbatim):
    password: Annotated[Secret, AfterValidator(_web_password)] | None = Field(default=None, repr=False)


class WifiTable(Verbatim):
    mode: str = "client"
    ssid: str = ""
    password: Secret = Field(default="", repr=False)
    country: str = ""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        try:
            self.applied_to(Wifi())
        except FieldError as error:
            raise KeyProblem(error.cause, error.key) from None
        return self

    def applied_to(self, old: Wifi) -> Wifi:
        return Wifi.make(self.mode, self.ssid, self.password, self.country, old) if self.model_fields_set else old


class SshTable(Section):
    key: Annotated[SshKeys, Field(max_length=MAX_SSH_KEYS)] | None = None


class ResetTable(Section):
    what: Annotated[str, one_of(("password", "everything"))] | None = None


class Tables(Section):
    version: Annotated[int, NUMBER, AfterValidator(_version)] = 1
    device: DeviceTable = Field(default_factory=DeviceTable)
    web: WebTable = Field(default_factory=WebTable)
    wifi: WifiTable = Field(default_factory=WifiTable)
    ssh: SshTable = Field(default_factory=SshTable)
    reset: ResetTable = Field(default_factory=ResetTable)
    radio: tuple[RadioConfig, ...] = Field(default=(), max_length=MAX_RADIOS)
    endpoint: tuple[EndpointConfig, ...] = Field(default=(), max_length=MAX_ENDPOINTS)
    routing: RoutingConfig = Field(default_factory=RoutingConfig)
    tlog: TlogConfig = Field(default_factory=TlogConfig)

    @model_validator(mode="after")
    def _fits_the_appliance(self) -> Self:
        places = [(radio.address(), ("radio", index, "device")) for index, radio in enumerate(self.radio)]
        places += [(each.address(), ("endpoint", index, "url")) for index, each in enumerate(self.endpoint)]
        for address, path in places:
            if address.scheme == "serial" and not address.host.startswith("/dev/"):
                raise KeyProblem("must name the device as the Pi sees it, such as /dev/ttyAMA0", *path)
        if self.tlog.folder and not Path(os.path.normpath(self.tlog.folder)).is_relative_to(Layout().state):
            raise KeyProblem(f'must be inside {Layout().state}, as "logs" is', "tlog", "folder")
        return self


@dataclass(frozen=True)
class SetupFile:
    tables: Tables
    gateway: dict[str, Any]
    """The gateway's tables that the file gives, as it gives them. Each replaces the stored one."""
    text: str
    source: str

    @classmethod
    def parse(cls, content: bytes, source: str = SETUP_FILE) -> Self:
        """Raises ConfigError, which names each mistake's line."""
        data, text = read_tables(content, Path(source))
        tables = _checked(Tables, data, text, source)
        setup = cls(tables, {name: data[name] for name in GATEWAY_TABLES if name in data}, text, source)
        setup.laid_over({"node": {"state": str(Layout().state)}})
        return setup

    @property
    def empty(self) -> bool:
        tables = self.tables
        own = (tables.device, tables.web, tables.wifi, tables.ssh, tables.reset)
        return not self.gateway and not any(table.model_fields_set for table in own)

    def laid_over(self, stored: dict[str, Any]) -> Config:
        """The gateway's configuration as it would be. Raises ConfigError."""
        return _checked(Config, stored | self.gateway, self.text, self.source)


def _checked(model: type[Model], data: dict[str, Any], text: str, source: str) -> Model:
    try:
        return model.model_validate(data, context={"folder": Layout().state})
    except ValidationError as error:
        raise ConfigError(source, explain(error, model, text)) from None
