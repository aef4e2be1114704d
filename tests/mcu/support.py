import itertools
import random
import struct

from mavsec import crypto
from mavsec.handshake import Secrets, Terms
from mavsec.mcu.protocol import REPLY, Command, Decoder, Message, Status
from tools.probe.targets import ROOT, Process, build

NOTHING, EVERYTHING, SOME = range(3)
FLASH, EEPROM = 4, 1
BLANK, REQUESTED, ENROLLED = range(3)
STUCK_ENTROPY = bytes(32)

_RANDOM = random.Random(1).randbytes
FLEET_SECRET, FLEET_KEY = crypto.generate_key(_RANDOM(32))
PSK = _RANDOM(32)


def certify(point, use=1):
    return crypto.issue(FLEET_SECRET, struct.pack("<IBBHI", 1, 1, use, 1, 0), point, bytes(32))


_SECRET, _POINT = crypto.generate_key(_RANDOM(32))
PEER, _ANSWER = certify(_POINT)
SOFTWARE = crypto.SoftwareHandshaker(crypto.accept(FLEET_KEY, PEER, _SECRET, _ANSWER), FLEET_KEY)
TERMS = STUCK_ENTROPY + PEER + PSK


class PowerCutError(Exception):
    pass


class Commands:
    """The protocol, for anything with `feed(bytes) -> bytes`."""

    _ids = itertools.count(1)

    def send(self, data):
        return Decoder().feed(self.feed(data))

    def call(self, code, body=b""):
        request = Message(code, next(self._ids), body)
        (reply,) = self.send(bytes(request))
        assert (reply.id, reply.code & REPLY) == (request.id, REPLY)
        return Status(reply.code & ~REPLY), reply.body

    def ok(self, code, body=b""):
        status, reply = self.call(code, body)
        assert status is Status.OK
        return reply

    def stage(self):
        return self.ok(Command.INFO)[1]

    def enrol(self):
        certificate, answer = certify(self.ok(Command.REQUEST, STUCK_ENTROPY))
        self.ok(Command.ACCEPT, FLEET_KEY + certificate + answer)
        return certificate

    def handshake(self, certificate):
        """Proves that it holds this certificate's key, and gives the ephemeral that it used."""
        first = self.ok(Command.INITIATE, TERMS)
        answer = SOFTWARE.respond(Terms(certificate, PSK, b""), STUCK_ENTROPY, first).result()
        assert answer
        receive, send, transcript = struct.unpack("32s32s32s", self.ok(Command.FINISH, answer[0]))
        assert Secrets(send, receive, transcript) == answer[1]
        return first[:32]


class HostChip(Commands):
    def __init__(self, variant, unit=FLASH, root=ROOT):
        self._process = Process([build("tests/mcu/host.mk", f"host-chip/{variant}", root)])
        self._unit = unit
        self.boot()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        assert failure or self._process.close() == ""

    def _ask(self, kind, data=b""):
        (size,) = struct.unpack("<H", self._process.exchange(kind + struct.pack("<H", len(data)) + data, 2))
        return self._process.exchange(b"", size)

    def boot(self, cut_at=0, tear=NOTHING, weak_ones=SOME, entropy_works=True, worn_out=False):
        self._ask(b"P", struct.pack("<H5B", cut_at, tear, weak_ones, self._unit, 3 * entropy_works, worn_out))

    def feed(self, data):
        reply = self._ask(b"B", data)
        if not reply[0]:
            raise PowerCutError
        return reply[1:]

    @property
    def storage(self):
        """Two banks of 256 bytes, and then which of their bits are weak."""
        return self._ask(b"G")

    @storage.setter
    def storage(self, data):
        self._ask(b"S", data)

    @property
    def secret(self):
        storage = self.storage
        (secret,) = {storage[at + 40 : at + 72] for at in (0, 256) if storage[at : at + 2] == b"ms"}
        return secret
