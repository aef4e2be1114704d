"""Whom files are sealed for."""

from pathlib import Path

from mavsec.keys import Node, Recipient, read_key_file


def load_recipient(path: str | Path) -> Recipient:
    return read_key_file(path, Recipient.from_bytes)


def is_revoked(recipient: Recipient, node: Node) -> bool:
    return recipient.fleet_key == node.fleet_key and recipient.certificate.node_id in node.revoked


def recipient_fault(recipient: Recipient, node: Node) -> str | None:
    """Why nothing new should be sealed for this key."""
    if recipient.fleet_key == node.fleet_key and not is_revoked(recipient, node):
        return None
    cause = "is revoked" if is_revoked(recipient, node) else "is from another fleet"
    return f"the sealing key of {recipient.name} {cause}; make a new one with `mavsec fleet key --use seal`"


recipient_warning = recipient_fault
