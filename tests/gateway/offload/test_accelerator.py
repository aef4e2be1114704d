"""The choice between device and software, with faults planted between the RTL and the driver."""

import threading
import time

import pytest

from mavsec.ciphers.gcm import RecordCipher
from mavsec.offload import accelerator as module
from mavsec.offload.device import DeviceError
from mavsec.offload.slots import Slots
from tests.fpga.reference import flipped
from tests.gateway.offload.conftest import wait_for

KEY = bytes(range(32))
TEXT = b"forty-two bytes of telemetry, more or less"


def sealed(counter, key=KEY, text=TEXT):
    return RecordCipher(key).seal(counter, b"hd", text).result()


def round_trip(cipher, counter, key=KEY, text=TEXT):
    assert cipher.seal(counter, b"hd", text).result(120) == sealed(counter, key, text)
    assert cipher.open(counter, b"hd", sealed(counter, key, text)).result(120) == text
    assert cipher.open(counter + 1, b"hd", sealed(counter, key, text)).result(120) is None


def test_records_go_through_the_device(rtl, start):
    accelerator = start()
    cipher = accelerator.cipher(KEY)
    round_trip(cipher, 2**40)
    status = accelerator.status()
    assert (status.device_records, status.software_records, status.checks, status.problem) == (3, 0, 3, None)
    assert cipher.capacity(100) == RecordCipher(KEY).capacity(100)
    assert accelerator.lines == []


def test_what_the_device_cannot_hold_is_done_in_software(rtl, start):
    accelerator = start()
    cipher = accelerator.cipher(KEY)
    round_trip(cipher, 1, text=bytes(990))
    round_trip(cipher, 1, text=bytes(991))
    assert cipher.open(1, b"hd", bytes(15)).result(120) is None
    status = accelerator.status()
    assert (status.in_use, status.device_records, status.software_records) == ("device", 3, 4)


def test_two_busy_keys_stay_loaded_while_others_come_and_go(rtl, start):
    accelerator = start()
    keys = [bytes([number]) * 32 for number in range(8)]
    ciphers = [accelerator.cipher(key) for key in keys]
    for other in range(2, 8):
        for number in 0, 1, other:
            round_trip(ciphers[number], other, keys[number])
    assert [rtl.loads.count(key) for key in keys] == [1] * 8
    round_trip(ciphers[2], 9, keys[2])
    assert accelerator.status().software_records == 0


def test_keys_that_stay_busy_are_counted_and_those_of_one_period_are_not(rtl):
    slots = Slots(rtl)
    for keys, busy in ((range(6), 0), (range(8), 6), (range(4, 10), 4), ([], 0)):
        for number in keys:
            slots.use(bytes([number]) * 32)
        assert slots.count_busy() == busy


def test_three_links_are_reported_as_more_keys_than_slots(rtl, start, monkeypatch):
    monkeypatch.setattr(module, "SPOT_CHECK_PERIOD", 0.5)
    accelerator = start()
    ciphers = [accelerator.cipher(bytes([number]) * 32) for number in range(6)]
    wait_for(
        lambda: all(each.seal(1, b"", b"").result(120) for each in ciphers) and accelerator.status().busy_keys == 6
    )
    assert accelerator.status().slots == 4
    wait_for(lambda: accelerator.status().busy_keys == 0)


def test_a_dropped_ciphers_key_is_wiped_and_so_is_every_key_at_the_end(rtl, start):
    accelerator = start()
    old, new = accelerator.cipher(KEY), accelerator.cipher(bytes(32))
    round_trip(old, 1)
    round_trip(new, 1, bytes(32))
    del old
    wait_for(lambda: KEY not in rtl.keys.values())
    round_trip(new, 2, bytes(32))
    accelerator.close()
    assert rtl.keys == {}
    round_trip(new, 3, bytes(32))
    assert (accelerator.status().faults, accelerator.lines) == (0, [])


LIES = {
    "ciphertext": lambda name, answer: flipped(answer, 8 * len(answer) - 1) if name == "seal" else answer,
    "tag": lambda name, answer: flipped(answer, 0) if name == "seal" else answer,
    "plaintext sent as it is": lambda name, answer: TEXT + answer[-16:] if name == "seal" else answer,
    "plaintext": lambda name, answer: flipped(answer, 0) if name == "open" and answer else answer,
    "short": lambda name, answer: answer[1:] if name == "open" and answer else answer,
    "false refusal": lambda name, answer: None if name == "open" else answer,
    "forgery accepted": lambda name, answer: (answer or TEXT) if name == "open" else answer,
}


@pytest.mark.parametrize("lie", LIES)
def test_a_wrong_answer_never_reaches_the_link_and_ends_the_devices_use(rtl, start, lie):
    accelerator = start()
    cipher = accelerator.cipher(KEY)
    round_trip(cipher, 1)
    rtl.fault = LIES[lie]
    round_trip(cipher, 2)
    wait_for(lambda: accelerator.lines and not rtl.keys)
    rtl.fault = lambda name, answer: answer
    time.sleep(0.2)
    status = accelerator.status()
    assert (status.in_use, status.faults, rtl.opened) == ("software", 1, 1)
    assert accelerator.lines == [f"accelerator rtl: {status.problem}; AES-GCM goes on in software"]
    assert "wrong answer" in status.problem


@pytest.mark.parametrize("lie", LIES)
def test_a_device_that_fails_the_known_answer_test_is_given_no_key(rtl, start, lie):
    rtl.fault = LIES[lie]
    accelerator = start(ready=False)
    wait_for(lambda: accelerator.lines)
    round_trip(accelerator.cipher(KEY), 1)
    assert "failed the known-answer test" in accelerator.status().problem
    assert KEY not in rtl.loads


@pytest.mark.parametrize("lie", LIES)
def test_spot_checks_find_a_fault_in_an_idle_device(rtl, start, monkeypatch, lie):
    monkeypatch.setattr(module, "SPOT_CHECK_PERIOD", 0.01)
    accelerator = start()
    wait_for(lambda: accelerator.status().checks >= 3)
    rtl.fault = LIES[lie]
    wait_for(lambda: accelerator.lines)
    assert "failed a spot check" in accelerator.status().problem


def test_fewer_checks_can_be_asked_for(rtl, start):
    accelerator = start(check_every=10)
    cipher = accelerator.cipher(KEY)
    for counter in range(25):
        assert cipher.seal(counter, b"hd", TEXT).result(120) == sealed(counter)
    assert accelerator.status().checks == 3
    rtl.fault = LIES["tag"]
    right = [cipher.seal(counter, b"hd", TEXT).result(120) == sealed(counter) for counter in range(25, 35)]
    assert right == [False] * 5 + [True] * 5


@pytest.mark.parametrize("lie", [LIES["false refusal"], lambda name, key: flipped(key, 3) if name == "key" else key])
def test_refusals_and_new_keys_are_checked_even_then(rtl, start, lie):
    accelerator = start(check_every=1000)
    first, second = accelerator.cipher(KEY), accelerator.cipher(bytes(32))
    round_trip(first, 1)
    rtl.fault = lie
    round_trip(first, 2)
    round_trip(second, 1, bytes(32))
    wait_for(lambda: accelerator.status().in_use == "software")


@pytest.mark.parametrize("error", [DeviceError("it is silent"), OSError(5, "gone"), ZeroDivisionError("a bug")])
def test_after_a_failure_waiting_records_are_answered_in_order_and_the_device_comes_back(rtl, start, error):
    accelerator = start()
    cipher = accelerator.cipher(KEY)
    queued, order = threading.Event(), []

    def fail(name, answer):
        queued.wait(120)
        raise error

    rtl.fault = fail
    futures = [cipher.seal(counter, b"hd", TEXT) for counter in range(5)]
    for future in futures:
        future.add_done_callback(lambda future: order.append(future.result()))
    queued.set()
    wait_for(lambda: rtl.opened > 3)
    assert order == [sealed(counter) for counter in range(5)]
    assert cipher.seal(9, b"hd", TEXT).done()
    assert len(accelerator.lines) == accelerator.status().faults == 1

    rtl.fault = lambda name, answer: answer
    wait_for(lambda: len(accelerator.lines) == 2)
    round_trip(cipher, 10)
    assert accelerator.lines[1] == "accelerator rtl: passed its known-answer test, and is in use"
    assert accelerator.status().device_records == 3


def test_a_record_that_has_waited_too_long_does_not_wait_for_the_device_too(rtl, start):
    accelerator = start(timeout=0.01)
    cipher = accelerator.cipher(KEY)
    rtl.fault = lambda name, answer: time.sleep(0.1) or answer
    futures = [cipher.seal(counter, b"hd", TEXT) for counter in range(20)]
    assert [future.result(120) for future in futures] == [sealed(counter) for counter in range(20)]
    status = accelerator.status()
    assert status.in_use == "device"
    assert status.software_records > 0


@pytest.mark.parametrize(("identity", "problem"), [(b"GCM\x02", "version 2"), (bytes(4), "no accelerator")])
def test_another_device_is_named(rtl, start, identity, problem):
    rtl.fault = lambda name, answer: identity
    accelerator = start(ready=False)
    wait_for(lambda: accelerator.lines)
    assert problem in accelerator.status().problem
    assert rtl.loads == []
