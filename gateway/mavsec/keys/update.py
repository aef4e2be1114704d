"""A fleet's update: its signed roster, with a part for each node. Anyone may read it, and each ground keeps it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from mavsec.errors import MavsecError
from mavsec.keys import authority, document, epochs, part
from mavsec.keys.certificate import MAX_EPOCH
from mavsec.keys.document import Fields
from mavsec.keys.part import Part
from mavsec.keys.roster import Roster


@dataclass(frozen=True)
class Update:
    """Its signature has been checked. Whether `public_keys` are the right fleet's is for the caller to judge."""

    public_keys: tuple[bytes, bytes] = field(repr=False)
    serial: int
    epoch: int
    revoked: frozenset[int]
    roster: Roster | None = field(repr=False, hash=False)
    """Version 1 has none."""
    boxes: Mapping[int, bytes] = field(repr=False, compare=False)
    fields: Fields = field(repr=False, compare=False)

    @classmethod
    def from_bytes(cls, data: bytes, source: str = "the update") -> Self:
        with document.reading(document.UPDATE, data, source) as fields:
            return cls.from_fields(fields, source)

    @classmethod
    def from_fields(cls, fields: Fields, source: str) -> Self:
        public_keys = authority.signer(fields, source)
        roster = Roster.from_fields(fields) if fields.number("version") > 1 else None
        boxes = {row.number("id"): row.binary("sealed", None) for row in fields.rows("nodes")}
        serial, epoch = fields.number("serial"), fields.number("epoch", MAX_EPOCH)
        return cls(public_keys, serial, epoch, fields.ids("revoked"), roster, boxes, fields)

    def to_bytes(self) -> bytes:
        return document.write(document.UPDATE, self.fields.values)

    @property
    def fingerprint(self) -> str:
        return authority.fleet_fingerprint(*self.public_keys)

    def is_in(self, epoch: epochs.Epoch) -> bool:
        return self.roster.epoch == epoch if self.roster else self.epoch == epoch.number

    def part_for(self, node_id: int) -> bytes:
        """Empty if it has none. Version 1 is signed only as a whole, so it stands for each of its parts."""
        if not (box := self.boxes.get(node_id)):
            return b""
        if not self.roster:
            return self.to_bytes()
        return part.header(node_id, self.serial, self.epoch, self.revoked, len(box)) + box

    def open_part(self, node_id: int, update_secret: bytes, source: str) -> Part:
        if self.roster:
            shared = authority.shared_with_fleet(update_secret, self.public_keys[1])
            return next(Part.read_all(self.part_for(node_id), shared, source))
        try:
            secret = authority.unseal(self.boxes[node_id], update_secret)
            psk, names, earlier = secret.binary("psk"), secret.names("peers"), epochs.from_fields(secret)
        except ValueError as error:
            raise MavsecError(f"{source} is damaged ({error}); get it again") from None
        return Part(node_id, self.serial, self.epoch, self.revoked, psk, {}, names, earlier)


def newest(updates: Iterable[Update]) -> tuple[Update, ...]:
    """Those whose changes no other holds. Several remain if the fleet was changed in several places."""
    ordered = sorted(updates, key=lambda each: -each.serial)
    kept: list[tuple[Update, Roster]] = []
    for update in ordered:
        if (roster := update.roster) and not any(other.covers(roster) for _, other in kept):
            kept = [*((each, other) for each, other in kept if not roster.covers(other)), (update, roster)]
    return tuple(update for update, _ in kept) or tuple(ordered[:1])
