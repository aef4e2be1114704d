"""Signing and sealing files with a fleet's keys."""

from mavsec.sealing.recipients import is_revoked, load_recipient, recipient_fault, recipient_warning
from mavsec.sealing.signatures import Purpose, Signer, sign, verify
from mavsec.sealing.stream import BrokenFileError, Writer, read_chunks

__all__ = [
    "BrokenFileError",
    "Purpose",
    "Signer",
    "Writer",
    "is_revoked",
    "load_recipient",
    "read_chunks",
    "recipient_fault",
    "recipient_warning",
    "sign",
    "verify",
]
