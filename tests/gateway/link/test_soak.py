import pytest

from rfbench.soak import held, soak
from tests.gateway.link.rig import linked


@pytest.mark.parametrize("model", ["sik", "srf"])
def test_faults_of_every_kind_give_no_wrong_doubled_or_late_frame(model):
    outcome = soak(hours=0.27, seed=2, model=model)
    assert (outcome.violations, outcome.unhealed) == ([], 0)
    assert len(outcome.faults) == 4
    assert outcome.events["rekeyed"] > 5
    assert outcome.arrived > 5000
    assert "twin" not in outcome.events
    assert outcome.objects[-1] < 1.25 * outcome.objects[0]  # what is in flight varies by a tenth


def test_the_count_of_objects_sees_a_leak_deep_in_a_link_and_none_beside_it():
    pair = linked()
    before = held(pair.air.link)
    pair.ground.link.leak = [object() for _ in range(1000)]
    assert held(pair.air.link) == before
    pair.air.link._wording.leak = pair.ground.link.leak
    assert held(pair.air.link) > before + 1000
