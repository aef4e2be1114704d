import dataclasses

import pytest

from mavsec.doctor import devices
from mavsec.offload.accelerator import Status


def found(coprocessor=None, accelerator=None, **rest):
    report = accelerator and dataclasses.asdict(Status("/dev/ttyUSB0", "soc", "device", None, **accelerator))
    return list(
        devices.check({"coprocessor": coprocessor, "coprocessor_protection": None, "accelerator": report, **rest})
    )


@pytest.mark.parametrize("crowded", [True, False])
def test_a_chip_that_keeps_vehicles_waiting_says_so(crowded):
    assert [each.code for each in found("ready", coprocessor_crowded=crowded)] == ["few_slots"] * crowded


def test_an_accelerator_with_more_busy_keys_than_slots_says_so():
    assert found(accelerator={"busy_keys": 4}) == []
    (finding,) = found(accelerator={"busy_keys": 6})
    assert (finding.code, finding.level) == ("few_slots", "warning")
    assert "4 key slots and the links use 6 keys" in finding.cause
