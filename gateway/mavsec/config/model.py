"""Every setting, with its limits and its default."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from mavsec import ciphers, link
from mavsec.config.address import HIGHEST_BAUD, LOWEST_BAUD, SCHEMES, Address, host_and_port, join_host
from mavsec.config.rtk import RtkConfig
from mavsec.config.values import LISTED, NUMBER, FilePath, Id, KeyProblem, MessageId, Name, Section, Text, one_of
from mavsec.radios import MODELS, REGIONS
from mavsec.system import ports

MAX_RADIOS = 8
MAX_ENDPOINTS = 32
RADIO_FACTS = ("baud", "packet_size", "packet_timeout_ms", "air_rate", "rate")
"""The settings that describe a radio, and that a probe or its model supplies when they are omitted."""

Messages = Annotated[tuple[MessageId, ...], LISTED]
Ids = Annotated[tuple[Id, ...], LISTED]


class FilterConfig(Section):
    """A frame passes if every `allow_` list that is given holds it, and no `block_` list does."""

    allow_messages: Messages | None = Field(default=None, description="Only these messages pass, by name or number.")
    block_messages: Messages = Field(default=(), description="These messages never pass.")
    allow_systems: Ids | None = Field(default=None, description="Only frames sent by these systems pass.")
    block_systems: Ids = Field(default=(), description="Frames sent by these systems never pass.")
    allow_components: Ids | None = Field(default=None, description="Only frames sent by these components pass.")
    block_components: Ids = Field(default=(), description="Frames sent by these components never pass.")
    max_hz: dict[MessageId, Annotated[float, Field(ge=0.001, le=10_000), NUMBER]] = Field(
        default_factory=dict, description="The most frames a second, by message, from each sender."
    )

    @property
    def closed(self) -> bool:
        """An `allow_` list is empty, so nothing passes."""
        return () in (self.allow_messages, self.allow_systems, self.allow_components)


class NodeConfig(Section):
    state: FilePath | None = Field(default=None, description="The folder of this node's keys. A radio needs it.")
    coprocessor: FilePath | None = Field(default=None, description="The serial device of the chip that holds the key.")
    control: FilePath | None = Field(
        default=None, description="A file for the control socket, which its group may use too."
    )
    managed: bool = Field(default=True, description="At an air end: let its ground peers run it over the link.")


class RadioConfig(Section):
    device: Text = Field(description="A serial device, or a udpin:, udpout:, tcpin: or tcp: address.")
    model: Annotated[str, one_of(MODELS)] = Field(description="The kind of radio.", examples=list(MODELS))
    name: Name | None = Field(default=None, description="What logs and status call it.")
    baud: Annotated[int, Field(ge=LOWEST_BAUD, le=HIGHEST_BAUD), NUMBER] | None = Field(
        default=None, description="The rate of the radio's serial line."
    )
    packet_size: Annotated[int, Field(ge=1, le=65_535), NUMBER] | None = Field(
        default=None, description="Bytes in one of the radio's packets."
    )
    packet_timeout_ms: Annotated[float, NUMBER] | None = Field(
        default=None, description="How long the radio waits before it sends a partial packet."
    )
    air_rate: Annotated[float, NUMBER] | None = Field(
        default=None, description="The radio's air rate, in bits a second."
    )
    rate: Annotated[float, NUMBER] | None = Field(
        default=None, description="Bytes a second that the radio really carries."
    )
    flow_control: bool = Field(default=False, description="Use RTS and CTS.")
    probe: bool = Field(default=True, description="Ask the radio once for the settings that are omitted here.")
    cipher: Annotated[str, one_of(ciphers.NAMES)] = Field(
        default="chacha20-poly1305", description="Both ends must choose the same.", examples=list(ciphers.NAMES)
    )
    padding: bool | None = Field(default=None, description="Fill partial packets so that they leave at once.")
    compression: bool = Field(default=True, description="Compress what this end sends.")
    region: Annotated[str, one_of(REGIONS)] | None = Field(
        default=None, description="The band, which gives the duty-cycle limit.", examples=list(REGIONS)
    )
    duty_cycle_percent: Annotated[float, Field(ge=0.01, le=100), NUMBER] | None = Field(
        default=None, description="The most of any hour that this transmitter may be on."
    )
    fixed_rate: Annotated[int, Field(ge=1, le=10_000_000), NUMBER] | None = Field(
        default=None, description="Send this many bytes a second whatever the traffic. Set it at both ends."
    )
    rekey_seconds: Annotated[float, Field(ge=5, le=86_400), NUMBER] = Field(
        default=900.0, description="How long one set of session keys is used."
    )
    standby: bool = Field(
        default=False,
        description="Carry only keepalives while another radio to the same peer works, as on a metered link.",
    )
    shared: bool = Field(default=False, description="On the ground: serve up to 13 vehicles on this radio at once.")
    systems: dict[Name, Id] = Field(
        default_factory=dict,
        max_length=13,
        description="With `shared`: the vehicles to serve, by name, with their system ids. Omitted: all of them.",
    )
    forward: bool = Field(default=False, description="Let frames heard on this radio go out on the other radios.")
    incoming: FilterConfig = Field(default_factory=FilterConfig, description="A filter on what it receives.")
    outgoing: FilterConfig = Field(default_factory=FilterConfig, description="A filter on what it sends.")

    @field_validator("device")
    @classmethod
    def _place(cls, device: str, info: ValidationInfo) -> str:
        scheme = device.partition(":")[0].lower()
        if scheme in ("serial", "udpbcast"):
            raise ValueError("must be a path such as /dev/ttyUSB0, or start with udpin:, udpout:, tcpin: or tcp:")
        if scheme in (*SCHEMES, "udp", "tcpout"):
            return str(Address.parse(device))
        return ports.locate(device, (info.context or {}).get("folder", Path()))

    @model_validator(mode="after")
    def _possible(self) -> Self:
        try:
            link.check(self.settings())
        except ValueError as error:
            key, _, rest = str(error).partition(" ")
            if key in type(self).model_fields:
                raise KeyProblem(rest, key) from None
            raise KeyProblem(str(error), *(["fixed_rate"] if self.fixed_rate else [])) from None
        if self.flow_control and self.address().scheme != "serial":
            raise KeyProblem("applies only to a serial device", "flow_control")
        if self.shared and self.fixed_rate:
            raise KeyProblem("cannot be set on a radio that vehicles share", "fixed_rate")
        if self.systems and not self.shared:
            raise KeyProblem("applies only with shared = true", "systems")
        if len(set(self.systems.values())) < len(self.systems):
            raise KeyProblem("gives two vehicles one system id", "systems")
        return self

    @property
    def label(self) -> str:
        return self.name or self.device

    @property
    def duty_cycle(self) -> float | None:
        if self.duty_cycle_percent is not None:
            return self.duty_cycle_percent / 100
        return REGIONS[self.region].duty_cycle if self.region else None

    def settings(self, probed: Mapping[str, Any] | None = None) -> link.Settings:
        """The link's settings. What the file omits comes from `probed`, else from the model."""
        model = MODELS[self.model]
        stated = {key: getattr(self, key) for key in RADIO_FACTS if getattr(self, key) is not None}
        radio = model.profile(**{**(probed or {}), **stated})
        socket = self.device.partition(":")[0] in set(SCHEMES) - {"serial"}
        return link.Settings(
            radio=replace(radio, network=socket and radio.duplex and not radio.reads_mavlink),
            cipher=self.cipher,
            padding=model.padding if self.padding is None else self.padding,
            compression=self.compression,
            duty_cycle=self.duty_cycle,
            fixed_rate=self.fixed_rate,
            rekey_seconds=self.rekey_seconds,
            standby=self.standby,
        )

    def address(self, probed: Mapping[str, Any] | None = None) -> Address:
        if self.device.partition(":")[0] in SCHEMES:
            return Address.parse(self.device)
        return Address("serial", self.device, self.settings(probed).radio.baud)


class EndpointConfig(Section):
    url: Text = Field(description="udpin:, udpout:, udpbcast:, tcpin: or tcp:HOST:PORT, or serial:DEVICE:BAUD.")
    name: Name | None = Field(default=None, description="What logs and status call it.")
    renumber: bool | None = Field(
        default=None,
        description="Number frames from a radio in order, so that only real loss shows. Omitted: for ground stations.",
    )
    read_only: bool = Field(default=False, description="It gets frames, and nothing that it sends is forwarded.")
    sniff: bool = Field(default=False, description="It also gets frames that are addressed to others.")
    group: Name | None = Field(
        default=None, description="Endpoints of one group are redundant paths to the same systems."
    )
    flow_control: bool = Field(default=False, description="Use RTS and CTS.")
    radio_status: bool | None = Field(
        default=None, description="Send it RADIO_STATUS. Omitted: if an autopilot or a ground station is there."
    )
    status_text: bool = Field(default=True, description="Tell ground stations there when the link goes up or down.")
    incoming: FilterConfig = Field(default_factory=FilterConfig, description="A filter on what it sends us.")
    outgoing: FilterConfig = Field(default_factory=FilterConfig, description="A filter on what we send it.")

    @field_validator("url")
    @classmethod
    def _place(cls, url: str, info: ValidationInfo) -> str:
        address = Address.parse(url)
        if address.scheme == "serial":
            device = ports.locate(address.host, (info.context or {}).get("folder", Path()))
            address = Address("serial", device, address.port)
        return str(address)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.flow_control and self.address().scheme != "serial":
            raise KeyProblem("applies only to a serial device", "flow_control")
        return self

    @property
    def label(self) -> str:
        return self.name or self.url

    def address(self) -> Address:
        return Address.parse(self.url)


class RoutingConfig(Section):
    duplicate_window_ms: Annotated[int, Field(ge=0, le=10_000), NUMBER] = Field(
        default=0, description="Drop a frame if the same bytes came within this time."
    )
    sniffer_system: Annotated[int, Field(ge=1, le=255), NUMBER] | None = Field(
        default=None, description="Wherever this system is seen gets every frame."
    )
    dialects: Annotated[tuple[FilePath, ...], LISTED] = Field(
        default=(), max_length=16, description="XML files of your own MAVLink messages."
    )


class TlogConfig(Section):
    folder: FilePath | None = Field(default=None, description="Where telemetry logs go. Omitted: none are kept.")
    when: Annotated[str, one_of(("always", "armed"))] = Field(
        default="always", description="Record always, or while a vehicle is armed.", examples=["always", "armed"]
    )
    per_vehicle: bool = Field(default=False, description="Keep each vehicle's frames in files of its own.")
    autopilot: Annotated[str, one_of(("armed", "always"))] | None = Field(
        default=None,
        description="On the vehicle: also record the autopilot's own log, for each flight or always.",
        examples=["armed", "always"],
    )
    file_mb: Annotated[float, Field(ge=0.01, le=100_000), NUMBER] = Field(
        default=50, description="The size of one telemetry log."
    )
    budget_mb: Annotated[float, Field(ge=0.01, le=10_000_000), NUMBER] = Field(
        default=500, description="The size of all files together. The oldest are deleted."
    )
    seal_to: FilePath | None = Field(
        default=None, description="A public sealing key. Only its holder can read the logs."
    )

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.autopilot and not self.folder:
            raise KeyProblem('needs a folder to keep the logs in, as in folder = "logs"', "autopilot")
        return self


class AcceleratorConfig(Section):
    device: FilePath | None = Field(
        default=None,
        description="The serial port of the FPGA's SoC, or the spidev of its core. aes-256-gcm records go through it.",
    )
    rate: Annotated[int, Field(ge=9600, le=50_000_000), NUMBER] | None = Field(
        default=None, description="Baud, or the SPI clock in Hz. Omitted: 3,000,000 or 4,000,000."
    )
    timeout_ms: Annotated[int, Field(ge=1, le=10_000), NUMBER] = Field(
        default=50, description="How late an answer may be before software takes over."
    )
    check_every: Annotated[int, Field(ge=1, le=1000), NUMBER] = Field(
        default=1, description="Compare one answer in this many with software. Above 1, a wrong answer can cost frames."
    )


class WebConfig(Section):
    enabled: bool = Field(default=False, description="Serve the web page.")
    listen: Annotated[Text, AfterValidator(lambda text: join_host(*host_and_port(text)))] = Field(
        default="127.0.0.1:8080", description="The host and port of the web page."
    )
    hosts: Annotated[tuple[Name, ...], LISTED] = Field(
        default=(), max_length=16, description="Further host names by which the page may be opened."
    )


class Config(Section):
    version: Annotated[int, NUMBER] = Field(default=1, description="The format of this file.")
    node: NodeConfig = Field(default_factory=NodeConfig)
    radio: tuple[RadioConfig, ...] = Field(default=(), max_length=MAX_RADIOS)
    endpoint: tuple[EndpointConfig, ...] = Field(default=(), max_length=MAX_ENDPOINTS)
    routing: RoutingConfig = Field(default_factory=RoutingConfig)
    tlog: TlogConfig = Field(default_factory=TlogConfig)
    rtk: RtkConfig = Field(default_factory=RtkConfig)
    accelerator: AcceleratorConfig = Field(default_factory=AcceleratorConfig)
    web: WebConfig = Field(default_factory=WebConfig)

    @field_validator("version")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version != 1:
            raise ValueError(f"this mavsec reads version 1, not {version}; upgrade mavsec")
        return version

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.radio and self.node.state is None:
            raise KeyProblem("is required with a radio: name a node's folder from `mavsec pair`", "node", "state")
        places: dict[object, str] = {}
        names: set[str] = set()
        tables: list[tuple[str, str, tuple[RadioConfig | EndpointConfig, ...]]]
        tables = [("radio", "device", self.radio), ("endpoint", "url", self.endpoint)]
        for table, key, entries in tables:
            for index, entry in enumerate(entries):
                address = entry.address()
                place = address.host if address.scheme == "serial" else address
                if place in places:
                    raise KeyProblem(f"{place} is already used by {places[place]}", table, index, key)
                if entry.label in names:
                    raise KeyProblem(f"{entry.label!r} is used twice", table, index, "name")
                places[place] = f"{table} {index + 1}"
                names.add(entry.label)
        for table, key, device in (
            ("node", "coprocessor", self.node.coprocessor),
            ("accelerator", "device", self.accelerator.device),
            ("rtk", "source", self.rtk.device),
        ):
            if device and (user := places.setdefault(str(device), f"{table}.{key}")) != f"{table}.{key}":
                raise KeyProblem(f"{device} is already used by {user}", table, key)
        return self
