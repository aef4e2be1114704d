import json
import os
from pathlib import Path

from mavsec.handshake import Terms
from mavsec.keys import document

SAMPLES = Path(__file__).parent / "samples"


def edited(kind, data, **changes):
    """A file with other values and a right checksum, as someone who means harm would write it."""
    values = json.loads(data) | changes
    del values["checksum"]
    return document.write(kind, values)


def can_handshake(air, ground):
    def terms(node, peer):
        return Terms(bytes(peer.certificate), node.psk, b"prologue")

    initiation = ground.handshaker().initiate(terms(ground, air), os.urandom(32)).result()
    response = air.handshaker().respond(terms(air, ground), os.urandom(32), initiation.message).result()
    return response is not None and initiation.finish(response[0]).result().send == response[1].receive


def links(air, ground):
    """Each admits the other, and their keys fit."""
    admitted = all(
        peer.certificate.node_id in node.peers - node.revoked for node, peer in ((air, ground), (ground, air))
    )
    return admitted and can_handshake(air, ground)
