"""Handshakes on a channel that vehicles share. Each hello of the ground's names one, and the others ignore it."""

from mavsec.keys import Certificate
from mavsec.link.context import Context
from mavsec.link.handshake.messages import Flag, Hello, Offer
from mavsec.link.handshake.problems import Problems
from mavsec.link.medium.medium import Medium
from mavsec.link.status import Event

_ADDRESS_SIZE = 3

OLDER_VEHICLE = Event(
    "version_mismatch",
    "this vehicle's mavsec cannot share a radio with others: update it, or give it a radio of its own",
)


def address(node_id: int) -> bytes:
    return node_id.to_bytes(4, "little")[:_ADDRESS_SIZE]


def is_call(offer: Offer) -> bool:
    return bool(offer.extension[:_ADDRESS_SIZE])


def concerns(context: Context, medium: Medium, problems: Problems, hello: Hello, fresh: bool) -> bool:
    """Whether an authentic hello is meant for this link. A vehicle learns from it that the channel is shared."""
    try:
        sender = Certificate.from_bytes(hello.offer.certificate)
    except ValueError:
        return not medium.shared(context.now)
    if seat := context.seat:
        if sender.node_id == seat.node_id and medium.seated and fresh and not hello.flags & Flag.CALLED:
            problems.refused(OLDER_VEHICLE)
            return False
        return sender.node_id == seat.node_id
    if sender.role != "ground" or context.initiates:
        return not medium.shared(context.now)
    called = hello.offer.extension[:_ADDRESS_SIZE]
    if called and sender.node_id in context.node.peers:
        medium.overheard_call(context.now)
    return called in (b"", address(context.node.certificate.node_id))
