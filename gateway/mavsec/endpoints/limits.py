"""Every limit on input and output. docs/reference/routing.md lists them for users."""

RETRY = 0.5
"""Seconds between tries to open what is absent, and between checks that it is still there."""

LOOK = 0.1
"""Seconds between looks at a quiet source, from which the age of its input is known."""

TELEMETRY_DOZE, DATAGRAM_DOZE, RADIO_DOZE = 0.04, 0.008, 0.006
"""The most seconds between readings of a busy source: an autopilot that only links hear, any other UDP sender, and a
ground's radio. For a second after any addressed frame, such as a command, none is put off."""

MAX_PEERS = 32
"""Clients of one TCP server, or senders to one UDP port."""
PEER_ACTIVE = 5.0
"""Seconds. A peer that was heard within this time never loses its place to a new one."""
PEER_LIFETIME = 60.0
"""A UDP sender that is silent for this long is forgotten, unless it was the last one heard or is a vehicle."""

TURN_BYTES = 2048
TURN_DATAGRAMS = 32
"""What is read from one source before every other source, and the radio's timer, has had its turn."""
BUSY_DATAGRAMS = 500
BUSY_BYTES = 250_000
"""A sender to a UDP port that passes either within a second gets a buffer of its own, which only it can overflow."""

OUTBOX_BYTES = 65_536
OUTBOX_AGE = 2.0
"""What waits for a slow stream, and for how many seconds. The oldest goes first."""
TCP_STALL = 10.0
"""A TCP peer that takes nothing for this long is disconnected."""
TCP_CONNECT = 3.0
