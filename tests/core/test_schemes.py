"""Keys, certificates, signatures and ECIES, against their definitions in docs/internals/cryptography.md.

These fix stored formats: a change that fails here makes old keys or files unreadable.
"""

import hashlib
import hmac
import random

import pytest
from nacl.bindings import crypto_aead_chacha20poly1305_ietf_decrypt as reference_open

from mavsec import crypto
from tests.core.support import number, scalar
from tools.fourq.model import N
from tools.probe.workload import Workload

RANDOM = random.Random(1).randbytes
(SECRET, PUBLIC), (FLEET_SECRET, FLEET_KEY) = (crypto.generate_key(RANDOM(32)) for _ in range(2))
ENTROPY, METADATA = RANDOM(32), RANDOM(12)
SMALL_ORDER = b"\1" + bytes(31)


def sha256(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def derive(seed):
    key = hmac.digest(b"mavsec scalar 1", seed, "sha256")
    low = hmac.digest(key, b"\1", "sha256")
    return number(low + hmac.digest(key, low + b"\2", "sha256")) % N


def times_base(value):
    return crypto.public_key(scalar(value % N))


def test_a_key_comes_from_a_wide_hash(probe):
    assert probe("generate_key", 64, ENTROPY) == scalar(derive(ENTROPY)) + times_base(derive(ENTROPY))


def test_certificates(probe):
    c = derive(hmac.digest(FLEET_SECRET, b"mavsec issue 1" + ENTROPY + METADATA + PUBLIC, "sha256"))
    certificate = METADATA + times_base(number(SECRET) + c)
    h = number(sha256(b"mavsec certificate 1", FLEET_KEY, certificate))
    answer = (392 * h * c + number(FLEET_SECRET)) % N
    key = (392 * h * number(SECRET) + answer) % N
    assert probe("issue", 76, FLEET_SECRET, METADATA, PUBLIC, ENTROPY) == certificate + scalar(answer)
    assert probe("certified_key", 32, FLEET_KEY, certificate) == times_base(key)
    assert probe("accept", 64, FLEET_KEY, certificate, SECRET, scalar(answer)) == scalar(key) + times_base(key)
    assert probe("aq_static", 32, SECRET, FLEET_KEY, certificate) == crypto.agree(scalar(key), PUBLIC)
    for wrong in (answer + 1, answer + N):
        assert probe("accept", 64, FLEET_KEY, certificate, SECRET, scalar(wrong)) is None


def test_points_of_small_order_get_no_certificate_and_no_key(probe):
    assert probe("issue", 76, FLEET_SECRET, METADATA, SMALL_ORDER, ENTROPY) is None
    assert probe("certified_key", 32, FLEET_KEY, METADATA + SMALL_ORDER) is None
    assert probe("certified_key", 32, SMALL_ORDER, METADATA + PUBLIC) is None


def test_signatures(probe):
    statement = PUBLIC + b"\3log" + b"message"
    r = derive(hmac.digest(SECRET, b"mavsec nonce 1" + ENTROPY + statement, "sha256"))
    s = (r - number(sha256(b"mavsec schnorr 1", times_base(r), statement)) * number(SECRET)) % N
    signature = times_base(r) + scalar(s)
    assert probe("sign", 64, SECRET + PUBLIC, b"log", b"message", ENTROPY) == signature
    assert probe("verify", 0, PUBLIC, b"log", b"message", signature) == b""
    assert probe("verify", 0, PUBLIC, b"lo", b"gmessage", signature) is None
    assert probe("verify", 0, PUBLIC, b"log", b"message", times_base(r) + scalar(s + N)) is None


def test_ecies(probe):
    sealed = probe("encrypt", 53, PUBLIC, b"context", b"plain", ENTROPY)
    key = sha256(b"mavsec ecies 1", crypto.agree(SECRET, sealed[:32]), sealed[:32], PUBLIC)
    assert reference_open(sealed[32:], b"context", bytes(12), key) == b"plain"
    assert probe("decrypt", 5, SECRET + PUBLIC, b"context", sealed) == b"plain"
    for bad in (sealed[:47], sealed[:-1], SMALL_ORDER + sealed[32:], b""):
        assert probe("decrypt", 5, SECRET + PUBLIC, b"context", bad) is None


@pytest.mark.parametrize("probe", ["sanitized", "sanitized-32", "arm64", "armhf"], indirect=True)
def test_bpv_and_the_papers_schemes(probe):
    """The workload checks each result. On the chips, the timing test runs it."""
    workload = Workload(probe, bpv=True)
    workload.renew(seed=1)
    assert len(workload.paper() | workload.product()) == 14
