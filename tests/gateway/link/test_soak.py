import pytest

from rfbench.soak import soak


@pytest.mark.parametrize("model", ["sik", "srf"])
def test_faults_of_every_kind_give_no_wrong_doubled_or_late_frame(model):
    outcome = soak(hours=0.27, seed=2, model=model)
    assert (outcome.violations, outcome.unhealed) == ([], 0)
    assert len(outcome.faults) == 4
    assert outcome.events["rekeyed"] > 5
    assert outcome.arrived > 5000
    assert outcome.objects[-1] < 1.05 * max(outcome.objects[:2])
