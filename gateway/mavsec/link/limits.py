"""The link's limits. Times are seconds, sizes are bytes."""

HANDSHAKE_VERSION = 1
WIRE_VERSION = 2  # of records; the ends agree on it under the session's keys
NEVER = float("inf")

# Records
MAX_RECORD = 504  # on the line, with its framing
RECORD_OVERHEAD = 26  # framing 3, header 2, tag 16, flags 1, acknowledgement 2, offset 2
ACK_RECORD = 24
MIN_RECORD = 48
REPLAY_WINDOW = 64
STREAM_WINDOW = {1: 8192, 2: 30_000}  # by version
MAX_RANGES = 256  # separate parts of the stream held for reassembly
MAX_OPENING = 64  # records that may wait for a late cipher
MAX_FLIGHT = 1024  # records whose fate is awaited

# Flight safety: the receiver drops a frame that may be older than this
COMMAND_LIFETIME = 2.0
CONTROL_LIFETIME = 1.0
TELEMETRY_LIFETIME = 5.0
CLOCK_SLEW = 500e-6  # how fast a time service may move a clock,
MOST_SLEWED = 0.03  # and how far
CLOCK_DRIFT = 100e-6  # between two crystals
ECHO_INTERVAL = 3.0
FRAME_WINDOW = 8192  # a frame is dropped once one with a number this much higher has arrived

# Sessions
KEEPALIVE = 5.0
STALL = 3.0  # without an answer, the link reports itself stalled
HOLD_PEER = 15.0  # without an answer, another named peer may take over, unless this one is armed
REKEY_RETRY = 30.0
MAX_VEHICLES = 13  # on one radio
MAX_BONDS = 4  # that are remembered with no session left

# Handshakes
MAX_CANDIDATES = 8
HELLO_LINE_SIZE = 141

# The queue
MAX_QUEUED_FRAMES = 20_000  # beyond this, only heartbeats, commands and controls are taken
MAX_LANE_FRAMES = 4096
MAX_STREAM_FRAMES = 512
MAX_SENDER_FRAMES = 256  # commands and controls of one sender
MAX_SENDER_HEARTBEATS = 16
MAX_SENDERS = 256  # with frames waiting in a lane of their own
MAX_COSTED_IDS = 512
OTHER_LIFETIME = 10.0
BULK_LIFETIME = 120.0

# Messages between the gateways
MAX_MANAGEMENT_MESSAGE = 1024
MAX_MANAGEMENT_BACKLOG = 1 << 16
