"""Where an endpoint or a radio is: `udpin:127.0.0.1:14550`, `serial:/dev/ttyACM0:115200`."""

import ipaddress
import re
from dataclasses import dataclass

from mavsec.errors import is_plain

SCHEMES = ("udpin", "udpout", "udpbcast", "tcpin", "tcp", "serial")
LOWEST_BAUD, HIGHEST_BAUD = 300, 20_000_000

_ALIASES = {"tcpout": "tcp"}
_HOST_NAME = re.compile(r"(?!-)[\w-]{1,63}(\.(?!-)[\w-]{1,63})*\.?", re.ASCII)


@dataclass(frozen=True)
class Address:
    """For `serial`, `host` is the device's path and `port` its baud rate."""

    scheme: str
    host: str
    port: int

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Raises ValueError with a line for the user. MAVSDK's `udpin://host:port` is read too."""
        scheme, _, rest = url.strip().partition(":")
        scheme = _ALIASES.get(scheme.lower(), scheme.lower())
        rest = rest.strip().removeprefix("//")
        if scheme == "udp":
            raise ValueError("udp: could mean either way; write udpin: to listen, or udpout: to send to that address")
        if scheme not in SCHEMES:
            raise ValueError(
                "must start with udpin:, udpout:, udpbcast:, tcpin:, tcp: or serial:, "
                f"as in udpin:127.0.0.1:14550 or serial:/dev/ttyACM0:115200, not {url!r}"
            )
        if scheme != "serial":
            return cls(scheme, *host_and_port(rest))
        path, _, baud = rest.rpartition(":")
        if not path or not is_plain(path) or not _number_within(baud, LOWEST_BAUD, HIGHEST_BAUD):
            raise ValueError(
                f"must name a device and a baud rate of {LOWEST_BAUD} to {HIGHEST_BAUD}, "
                f"as in serial:/dev/ttyACM0:115200, not {url!r}"
            )
        return cls(scheme, path, int(baud))

    @property
    def listens(self) -> bool:
        return self.scheme in ("udpin", "tcpin")

    @property
    def exposed(self) -> bool:
        """Whether other machines may reach it. Any name but `localhost` counts, since what it means can change."""
        return self.scheme != "serial" and not is_loopback(self.host)

    def __str__(self) -> str:
        place = f"{self.host}:{self.port}" if self.scheme == "serial" else join_host(self.host, self.port)
        return f"{self.scheme}:{place}"


def host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.strip().rpartition(":")
    if not _number_within(port, 1, 65535):
        raise ValueError(f"must end with a host and a port of 1 to 65535, as in 127.0.0.1:14550, not {text!r}")
    if not host:
        raise ValueError("needs a host before the port: 127.0.0.1 for this machine, or 0.0.0.0 for every network")
    if ":" in host and host[0] + host[-1] != "[]":
        raise ValueError(f"an IPv6 address goes in brackets, as in [::1]:14550, not {text!r}")
    host = host.removeprefix("[").removesuffix("]")
    try:
        return str(ipaddress.ip_address(host)), int(port)
    except ValueError:
        if len(host) > 253 or not _HOST_NAME.fullmatch(host) or host.replace(".", "").isdigit():
            raise ValueError(f"{host!r} is neither an IP address nor a host name") from None
    return host.lower(), int(port)


def join_host(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _number_within(text: str, lowest: int, highest: int) -> bool:
    return re.fullmatch(r"[0-9]{1,9}", text.strip()) is not None and lowest <= int(text) <= highest
