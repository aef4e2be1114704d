"""When this end may use the channel. A turn is a run of records, of which the last is marked."""

from enum import Enum
from typing import Protocol

from mavsec.link.medium.framing import Arrival


class Contact(Enum):
    TWO_WAY = "the peer acknowledges what we send"
    UNHEARD = "we hear the peer, but it acknowledges nothing"
    SILENT = "we hear nothing, though the peer may hear us"


class Access(Protocol):
    @property
    def timeout(self) -> float:
        """By when a record's acknowledgement should be here, counted from when it was sealed."""

    @property
    def wait(self) -> float:
        """From one of our turns to the next, where other vehicles have theirs between."""

    def addressed(self, now: float) -> None:
        """An authentic handshake message was meant for this end."""

    def heard(self, now: float) -> None:
        """Bytes came from the radio, authentic or not."""

    def received(self, arrival: Arrival, ends_turn: bool, elicits: bool) -> None:
        """An authentic record."""

    def start(self, wanted: float, retries: int, contact: Contact) -> float:
        """The first time, from `wanted` on, at which a turn may begin."""

    def turn_size(self, contact: Contact) -> int:
        """Bytes on the line."""

    def interrupted(self, began: float, now: float) -> bool:
        """Whether a turn that began then should stop short."""

    def sent(self, until: float, elicits: bool) -> None:
        """A turn ended; its last byte leaves at `until`."""

    def answer_at(self, owed_since: float) -> float:
        """When an acknowledgement should go, if nothing else does."""

    def retry_at(self, elicited_at: float, retries: int) -> float:
        """When to try again for an acknowledgement of the record that left then."""

    def settled(self, ack_at: float) -> float:
        """An acknowledgement that arrived then knows of all that left by this time."""
