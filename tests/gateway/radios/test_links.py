import pytest

from bench.radios import CASES, compare
from mavsec.radios import MODELS
from rfbench.audit import Audit
from rfbench.sim import Faults, RadioPair, SecurePair
from rfbench.vehicle import traffic


def test_the_comparison_covers_every_model():
    assert {model for model, _ in CASES} == set(MODELS)


@pytest.mark.parametrize(("model", "settings"), CASES, ids=str)
def test_mavsec_delivers_more_than_plain_under_overload_and_twice_on_sik(model, settings):
    plain, secure = compare(model, settings)
    assert secure.rate > (2 if model == "sik" else 1) * plain.rate
    assert secure.violations == 0


def fly(pair):
    assert pair.connect()
    audit = Audit(pair)
    audit.play(traffic(20, 3000))
    figures = audit.measure(10)
    assert not audit.violations
    return figures


@pytest.mark.parametrize("filtered", [True, False])
def test_a_siks_status_frames_cost_no_record_unless_the_filter_is_removed(filtered):
    pair = SecurePair(RadioPair("sik"))
    if not filtered:
        pair.ground.receive_filter = bytes
    pair.clock.every(0.1, pair.radios.ground.report_status)
    assert fly(pair).delivered > 0.99
    assert (sum(pair.ground.link.status(pair.ground.now).refused.values()) == 0) == filtered


def test_damaged_bytes_never_become_a_frame():
    pair = SecurePair(RadioPair("sik", faults=Faults(corruption=0.03)))
    assert fly(pair).delivered > 0.99
    assert pair.radios.air.counters.corrupted > 5


@pytest.mark.parametrize("model", ["srf", "sik"])
def test_a_link_comes_up_on_a_radio_that_was_left_in_command_mode(model):
    radios = RadioPair(model)
    radios.air.write(b"+++")
    radios.clock.run(1.5)
    assert radios.air.in_command_mode
    assert SecurePair(radios).connect(timeout=30)
    assert radios.air.saved == radios.air.registers == radios.ground.saved
