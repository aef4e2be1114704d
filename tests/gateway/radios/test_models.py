import pytest

from mavsec.radios import MODELS, REGIONS, sustained_rate
from mavsec.radios.regions import region_at


def test_an_srf_has_the_factory_settings_and_pads():
    profile = MODELS["srf"].profile()
    assert (profile.baud, profile.packet_size, profile.packet_timeout, profile.duplex) == (9600, 12, 0.1, False)
    assert [name for name, model in MODELS.items() if model.padding] == ["srf"]


@pytest.mark.parametrize(
    ("model", "settings", "rate"),
    [
        ("srf", {}, 960),
        ("srf", {"air_rate": 1200}, 150 * 12 / 25),
        ("sik", {}, 5760),
        ("sik", {"rate": 3000}, 3000),
        ("hc12", {"baud": 115_200}, 11_520),
        ("xbee", {"baud": 115_200}, 4000),
        ("serial", {}, 5760),
        ("serial", {"rate": 300}, 300),
    ],
)
def test_the_rate_is_that_of_the_slowest_part(model, settings, rate):
    assert MODELS[model].profile(**settings).rate == pytest.approx(rate)


def test_lora_takes_as_long_as_its_manual_says():
    assert MODELS["e32"].profile().air_time(100) == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("srf", {"packet_size": 11}, "packet_size must be 12 to 240 for model srf, not 11"),
        ("e22", {"packet_size": 58}, "packet_size must be 32, 64, 128 or 240 for model e22, not 58"),
        ("sik", {"air_rate": 64}, "air_rate must be 2000 to 750000 for model sik, not 64"),
        ("srf", {"baud": 0}, "baud must be above 0"),
        ("serial", {"rate": float("nan")}, "rate must be above 0"),
        ("srf", {"packet_timeout_ms": -1}, "packet_timeout_ms must be 0 to 65535"),
    ],
)
def test_an_impossible_setting_is_named_with_what_is_allowed(model, settings, message):
    with pytest.raises(ValueError, match=message):
        MODELS[model].profile(**settings)


def test_an_srf_at_its_european_defaults_may_average_150_bytes_a_second():
    region = region_at(868_300, 868_300)
    assert region is REGIONS["eu868"]
    assert sustained_rate(MODELS["srf"].profile(), region.duty_cycle) == pytest.approx(150)
    assert sustained_rate(MODELS["srf"].profile(), REGIONS["eu869.4"].duty_cycle) == 960
    assert region_at(868_300, 869_000) is None
