"""What this end offers, and whether it may link with the sender of another offer."""

from mavsec.ciphers import NAMES
from mavsec.codec import VERSION as CODEC_VERSION
from mavsec.keys import Certificate, Node
from mavsec.keys.certificate import fingerprint
from mavsec.link.handshake.messages import FOURQ, Offer
from mavsec.link.limits import HANDSHAKE_VERSION
from mavsec.link.medium.fixed import highest_total
from mavsec.link.settings import Settings
from mavsec.link.status import Event

FOREIGN = Event(
    "foreign_fleet",
    "a mavsec gateway of another fleet or key epoch is on this channel: "
    "apply the fleet's newest update at the ground end, or give both ends keys from one `mavsec pair`",
)
TWIN_OF_OURS = Event(
    "twin", "another gateway runs with a copy of this one's keys: switch it off, or give each gateway keys of its own"
)
TWIN_OF_PEER = Event(
    "twin", "a second gateway holds the peer's keys and was refused: switch it off, or give it keys of its own"
)
PLACE_TAKEN = Event(
    "place_held", "the other end keeps its link with another node: land or switch off that one, or use another channel"
)
MISMATCHES = ("cipher_mismatch", "version_mismatch", "mode_mismatch")
"""A peer refused for these is told our offer, so that both ends can name the cause."""


def place_held(peer: Certificate, other: Certificate, armed: bool) -> Event:
    reason = "was last seen armed" if armed else "has this link"
    advice = "restart this gateway" if armed else "switch it off"
    return Event("place_held", f"refused {other.fingerprint}, since {peer.fingerprint} {reason}: to change, {advice}")


def behind(ground: bool, updates: bool) -> Event:
    """The vehicle is in an earlier epoch, or does not know this ground."""
    cure = {
        (True, True): "this end hands it over within a minute, but if this lasts, apply it on the vehicle itself",
        (True, False): "apply it at this end, which then hands it over",
        (False, True): "the ground hands it over if it holds it, so apply it there",
        (False, False): "apply it here, or disarm and set node.managed = true, so that the ground can hand it over",
    }[ground, updates]
    return Event("old_epoch", f"the air end lacks the fleet's newest update: {cure}")


def copied_challenge(one: bytes, other: bytes) -> Event:
    """Either may be the copier, and neither name is proven."""
    names = " and ".join(sorted({fingerprint("certificate", each) for each in (one, other)}))
    return Event(
        "copied_challenge", f"a node of this fleet repeats another's challenge ({names}): check who holds them"
    )


def make_offer(settings: Settings, node: Node, challenge: bytes) -> Offer:
    cipher, rate = NAMES.index(settings.cipher) + 1, settings.fixed_rate or 0
    version = HANDSHAKE_VERSION
    return Offer(version, version, bytes(node.certificate), challenge, FOURQ, cipher, CODEC_VERSION, rate)


def refuse_peer(node: Node, peer: Certificate) -> Event | None:
    if peer.node_id in node.revoked:
        return Event("revoked_peer", f"refused {peer.fingerprint}, which is revoked: issue that node a new key")
    if peer.role == node.certificate.role:
        other = "air" if peer.role == "ground" else "ground"
        return Event("same_role", f"both ends hold {peer.role} keys: give one of them the {other} node's")
    if peer.node_id not in node.peers or peer.use != "link":
        return Event("unnamed_peer", f"refused {peer.fingerprint}, of this fleet: name it as a peer to link with it")
    return None


def refuse(settings: Settings, node: Node, ours: Offer, theirs: Offer, update_only: bool = False) -> Event | None:
    """An update is signed by the fleet, so a vehicle takes it from any ground that is not revoked."""
    try:
        peer = Certificate.from_bytes(theirs.certificate)
    except ValueError:
        return Event(
            "version_mismatch", "the peer's certificate is of an unknown kind: install one version on both ends"
        )
    any_ground = update_only and peer.role == "ground" and peer.use == "link"
    if (problem := refuse_peer(node, peer)) and not (any_ground and problem.kind == "unnamed_peer"):
        return problem
    same_parts = (theirs.curve, theirs.codec) == (ours.curve, ours.codec)
    if not (theirs.lowest <= HANDSHAKE_VERSION <= theirs.highest and same_parts):
        return Event(
            "version_mismatch",
            f"the peer speaks wire versions {theirs.lowest} to {theirs.highest} with codec {theirs.codec} and curve "
            f"{theirs.curve}, this end {ours.highest} with {ours.codec} and {ours.curve}: install one version on both",
        )
    if theirs.cipher != ours.cipher:
        name = NAMES[theirs.cipher - 1] if 1 <= theirs.cipher <= len(NAMES) else "an unknown cipher"
        return Event(
            "cipher_mismatch", f"the peer uses {name}, this end {settings.cipher}: set the same `cipher` on both ends"
        )
    if bool(theirs.fixed_rate) != bool(ours.fixed_rate):
        return Event(
            "mode_mismatch", "only one end sends at a fixed rate: set `fixed_rate` on both ends, or on neither"
        )
    if ours.fixed_rate and theirs.fixed_rate + ours.fixed_rate > (limit := highest_total(settings.radio)):
        return Event("mode_mismatch", f"the two ends' `fixed_rate` add up to more than the radio's {limit}: lower one")
    return None
