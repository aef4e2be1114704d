"""What the user chooses for a link."""

from dataclasses import dataclass

from mavsec.link.profile import Profile


@dataclass(frozen=True)
class Settings:
    radio: Profile
    cipher: str = "chacha20-poly1305"
    padding: bool = True
    compression: bool = True
    duty_cycle: float | None = None
    """The largest share of any hour, 0 to 1, that this end's transmitter may be on."""
    fixed_rate: int | None = None
    """Bytes a second that this end sends whatever the traffic. Both ends set one, or neither."""
    rekey_seconds: float = 900.0
    rekey_records: int = 1 << 20
    standby: bool = False
    """This path carries frames only while no other to the same peer works. One end's word is enough."""
