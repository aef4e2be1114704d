"""A SiK's reports of signal, noise and buffer: how to draw one, and how it reaches the link."""

from mavsec.link.medium import framing
from mavsec.link.status import Signal

PROMPT = framing.stuff(b"\xfe\x09\x02\x02\x02")[1:] + bytes(11)
"""To the radio it holds a heartbeat, which it answers with a report. To a gateway of any version it is a fragment
that belongs to no message, and padding."""

PROMPT_INTERVAL = 1.0


class Received(bytes):
    """Bytes from the air, with the reports that were taken out from among them."""

    signals: list[Signal]
