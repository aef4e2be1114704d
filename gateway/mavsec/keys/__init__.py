"""A fleet's keys and their files. Whatever a user can mend raises MavsecError."""

from mavsec.keys.certificate import Certificate, Role, Use
from mavsec.keys.credentials import Key, PublicFleet, Recipient
from mavsec.keys.document import MAX_FILE_SIZE
from mavsec.keys.enrolment import Pending, Request, answering_fleet
from mavsec.keys.fleet import Fleet, make_pair
from mavsec.keys.fleet_folder import pair
from mavsec.keys.node import Node
from mavsec.keys.passphrase import PassphraseError
from mavsec.keys.store import (
    drop_pending,
    load_node,
    load_pending,
    load_public_fleet,
    read_key_file,
    save_node,
    save_pending,
    update_node,
)

__all__ = [
    "MAX_FILE_SIZE",
    "Certificate",
    "Fleet",
    "Key",
    "Node",
    "PassphraseError",
    "Pending",
    "PublicFleet",
    "Recipient",
    "Request",
    "Role",
    "Use",
    "answering_fleet",
    "drop_pending",
    "load_node",
    "load_pending",
    "load_public_fleet",
    "make_pair",
    "pair",
    "read_key_file",
    "save_node",
    "save_pending",
    "update_node",
]
