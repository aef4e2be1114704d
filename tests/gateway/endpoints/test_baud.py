import os
import termios

import pytest

from mavsec.endpoints.baud import COMMON, BaudSearch
from tests.gateway.frames import Voice
from tests.gateway.parties import until


def bauds(search, real, seconds, allowed=True):
    return [search.step(search.baud == real, search.baud != real, allowed) for _ in range(seconds)]


@pytest.mark.parametrize("real", COMMON)
def test_every_common_baud_is_found_within_40_s_and_kept_through_silence(real):
    search = BaudSearch(9600)
    assert bauds(search, real, 40)[-1] == real
    assert {search.step(False, False, True) for _ in range(60)} == {real}


def test_a_search_that_finds_nothing_ends_where_it_began():
    search = BaudSearch(115_200)
    tried = [search.step(False, second < 4, True) for second in range(60)]
    assert set(tried) == set(COMMON) and set(tried[40:]) == {115_200}


@pytest.mark.parametrize("noisy", range(1, 12))
def test_an_autopilot_that_boots_noisily_is_heard_soon_after(noisy):
    search = BaudSearch(115_200)
    during = [search.step(False, True, True) for _ in range(noisy)]
    assert bauds(search, 115_200, 5)[-1] == 115_200
    assert noisy > 3 or set(during) == {115_200}


def test_noise_in_flight_changes_nothing():
    assert set(bauds(BaudSearch(115_200), 921_600, 30, allowed=False)) == {115_200}


def test_a_gateway_finds_its_autopilot(world):
    line, voice = world.serial(), Voice()
    gateway = world.start(line.url)

    def heard():
        os.write(line.master, voice.autopilot() if termios.tcgetattr(line.slave)[5] == termios.B921600 else b"\0\xf8")
        return gateway.status()["vehicles"]

    until(heard, 0.3)
    assert gateway.endpoint()["baud"] == 921_600
