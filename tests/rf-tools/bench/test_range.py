import pytest

from rfbench.experiments.edge_of_range import age, longest_gap
from rfbench.results.statistics import mean
from rfbench.testbed.trial import Fate


def fates(*flights):
    return [Fate(time, "air", b"", b"", delay) for time, delay in flights]


def test_plain_follows_arithmetic_and_mavsec_is_up_before_the_loss_sets_in(bench):
    table = bench("range", "--sim", "sik", "--repeats", 1, "--seconds", 40, "--losses", "0,50%,90%")["range"]
    for scheme in "plain", "mavsec":
        assert mean(table, "delivered", scheme=scheme, loss=0) == mean(table, "answered", scheme=scheme, loss=0) == 100
        assert 0.2 < mean(table, "position_age", scheme=scheme, loss=0) < 0.6
        assert 1 <= mean(table, "heartbeat_gap", scheme=scheme, loss=0) < 1.5
    assert mean(table, "delivered", scheme="plain", loss=50) == pytest.approx(50, abs=6)
    assert mean(table, "answered", scheme="plain", loss=50) == pytest.approx(25, abs=15)
    assert mean(table, "answered", scheme="mavsec", loss=50) > mean(table, "answered", scheme="plain", loss=50)
    assert 0 < mean(table, "delivered", scheme="mavsec", loss=90) < 90
    assert (bench.out / "report.html").read_text().count("<svg") == 1


def test_a_late_old_position_does_not_count_and_an_open_gap_does():
    assert age(fates((0, 0), (4, 0), (1, 4), (8, None)), 4, 14) == pytest.approx(9.4)
    assert longest_gap(fates((0, 0), (6, 0), (7, 1), (9, None)), 6.5, 12) == 4
    assert longest_gap(fates((7, None)), 5, 12) == 12
    assert age([], 5, 12) is longest_gap([], 5, 12) is None


@pytest.mark.parametrize("options", [("--losses", ""), ("--loss", "5%")])
def test_the_loss_comes_from_one_option(bench, options):
    assert "--losses" in bench.refuses("range", "--sim", "sik", *options)
