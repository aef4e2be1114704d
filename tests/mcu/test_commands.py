"""The firmware's parser and commands, under ASan and UBSan."""

import random
from collections import Counter

import pytest

from mavsec import crypto
from mavsec.handshake import Terms
from mavsec.mcu.protocol import MAX_BODY, REPLY, Command, Message, Operation, Status
from tests.mcu.support import ENROLLED, FLEET_KEY, PEER, PSK, REQUESTED, SOFTWARE, TERMS, HostChip, certify

POINT = crypto.public_key(b"\7" * 32)
IDENTITY = b"\1" + bytes(31)


@pytest.fixture
def chip():
    with HostChip("sanitized") as chip:
        yield chip


def test_commands_out_of_order(chip):
    handshakes = [(Command.INITIATE, TERMS), (Command.FINISH, bytes(48)), (Command.RESPOND, TERMS + bytes(48))]
    for call in (*handshakes, (Command.ACCEPT, bytes(108))):
        assert chip.call(*call) == (Status.ORDER, b"")
    point = chip.ok(Command.REQUEST, bytes(32))
    assert chip.ok(Command.REQUEST, b"\1" * 32) == point
    assert all(chip.call(*call)[0] is Status.ORDER for call in handshakes)
    certificate = chip.enrol()
    for call in ((Command.REQUEST, bytes(32)), handshakes[1], (Command.ACCEPT, FLEET_KEY + b"".join(certify(POINT)))):
        assert chip.call(*call) == (Status.ORDER, b"")
    chip.handshake(certificate)
    assert chip.call(*handshakes[1])[0] is Status.ORDER


def test_a_wrong_answer_keeps_the_request(chip):
    point = chip.ok(Command.REQUEST, bytes(32))
    right = b"".join(certify(point))
    for body in (FLEET_KEY + b"".join(certify(POINT)), FLEET_KEY + b"".join(certify(point, use=2)), IDENTITY + right):
        assert chip.call(Command.ACCEPT, body)[0] is Status.REFUSED
        assert chip.stage() == REQUESTED
    chip.ok(Command.ACCEPT, FLEET_KEY + right)
    assert chip.call(Command.ERASE, b"ERASE")[0] is Status.REFUSED
    assert chip.stage() == ENROLLED


def test_bad_points_and_other_uses_are_refused(chip):
    certificate = chip.enrol()
    for peer in (PEER[:12] + IDENTITY, PEER[:12] + b"\xff" * 32, certify(POINT, use=4)[0], bytes(44)):
        assert chip.call(Command.INITIATE, bytes(32) + peer + PSK) == (Status.REFUSED, b"")
    first = chip.ok(Command.INITIATE, TERMS)
    reply, secrets = SOFTWARE.respond(Terms(certificate, PSK, b""), bytes(32), first).result()
    for point in (IDENTITY, b"\xff" * 32, POINT):
        assert chip.call(Command.RESPOND, TERMS + point + bytes(16)) == (Status.REFUSED, b"")
        assert chip.call(Command.FINISH, point + reply[32:]) == (Status.REFUSED, b"")
    assert chip.ok(Command.FINISH, reply)[64:] == secrets.transcript


def test_a_message_cut_anywhere_gets_an_error_and_the_next_one_works(chip):
    whole = bytes(Message(Command.CALCULATE, 0xC0DBC0DB, bytes([Operation.BASE]) + b"\xc0\xdb" * 16))
    for size in range(2, len(whole) - 1):
        error, reply = chip.send(whole[:size] + whole)
        assert (error.code, error.id) == (REPLY | Status.DAMAGED, 0)
        assert reply.body == crypto.public_key(b"\xc0\xdb" * 16)


def test_limits_versions_and_echoes(chip):
    chip.enrol()
    assert chip.call(Command.INITIATE, TERMS.ljust(MAX_BODY))[0] is Status.OK
    assert chip.call(Command.INITIATE, TERMS[:-1])[0] is Status.LENGTH
    assert chip.call(0)[0] is chip.call(len(Command) + 1)[0] is Status.COMMAND
    assert chip.send(bytes(Message(Command.INITIATE, 1, TERMS.ljust(MAX_BODY + 1))))[0].code == REPLY | Status.DAMAGED
    assert chip.send(bytes(Message(Command.INFO, 1, version=2))) == [Message(REPLY | Status.VERSION, 1)]
    assert chip.send(bytes(Message(REPLY, 1))) == []


def test_a_repeat_gets_the_same_reply_without_new_work(chip):
    chip.enrol()
    request = bytes(Message(Command.INITIATE, 7, TERMS))
    first, damaged, again = chip.send(request + b"noise" + request)
    assert first == again != damaged
    assert chip.send(bytes(Message(Command.INITIATE, 7, TERMS + b"other")))[0].body[:32] != first.body[:32]


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(data))
        data[at : at + rng.choice([0, 1, 1, 32, 600])] = rng.choice(
            [b"", b"\xc0", b"\xdb", b"\xff" * 32, IDENTITY, rng.randbytes(1), rng.randbytes(rng.randrange(600))]
        )
    return bytes(data)


@pytest.mark.parametrize("seed", [1, 2])
def test_fuzzing(chip, seed):
    """Valid commands with changes inside their frames and outside, from every stage. No reply holds the secret."""
    rng, statuses = random.Random(seed), Counter()
    certificate, answer, reply = PEER, bytes(32), bytes(48)
    for number in range(6000):
        first = SOFTWARE.initiate(Terms(certificate, PSK, b""), bytes(32)).result().message
        operands = b"".join(rng.choices([POINT, IDENTITY, rng.randbytes(32)], k=rng.randint(1, 4)))
        bodies = [b"", bytes(32), FLEET_KEY + certificate + answer, b"erase", TERMS, reply, TERMS + first]
        code = rng.choices(list(Command), [1, 2, 2, 0.1, 3, 3, 3, 4, 0.5])[0]
        body = [*bodies, bytes([rng.randrange(9)]) + operands, b"lock\2"][code - 1]
        choice = rng.randrange(4)
        if choice == 0:
            replies = chip.send(mutated(rng, bytes(Message(code, number, body))) + b"\xc0")
            statuses.update(Status(each.code & ~REPLY) for each in replies)
            chip.ok(Command.INFO)
            continue
        if choice == 1:
            code, body = rng.choice([code, code, rng.randrange(12)]), mutated(rng, body)[:MAX_BODY]
        status, result = chip.call(code, body)
        statuses[status] += 1
        assert status is Status.OK or result == b""
        if status is Status.OK:
            statuses[Command(code).name] += 1
            assert not any(secret := chip.secret) or secret[:8] not in result
            if code == Command.REQUEST:
                certificate, answer = certify(result)
            if code == Command.INITIATE and body == TERMS:
                reply = SOFTWARE.respond(Terms(certificate, PSK, b""), bytes(32), result).result()[0]
    errors = {Status.DAMAGED, Status.COMMAND, Status.LENGTH, Status.ORDER, Status.REFUSED}
    assert set(statuses) >= errors | set(Command.__members__)
