"""What a record costs a gateway: its own CPU's time in software, against the serial line's time to the SoC."""

import time

from mavsec import slip
from mavsec.ciphers import software
from mavsec.offload import soc
from mavsec.offload.checks import KEY, NONCE

_RECORDS = 2000
_HEADER = bytes(2)


def in_software(plaintext: bytes) -> int:
    cipher = software("aes-256-gcm")(KEY)
    start = time.process_time()
    for counter in range(_RECORDS):
        cipher.seal(counter, _HEADER, plaintext)
    return round((time.process_time() - start) / _RECORDS * 1e6)


def on_the_line(plaintext: bytes) -> int:
    """Calculated from the bytes of both frames, at ten bits each."""
    request = slip.frame(bytes(4) + soc.record(NONCE, b"", _HEADER, plaintext))
    reply = slip.frame(bytes(4) + software("aes-256-gcm")(KEY).seal(0, _HEADER, plaintext).result())
    return round(10 * (len(request) + len(reply)) / soc.BAUD * 1e6)
