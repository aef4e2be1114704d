"""A change of channel between two real gateways, on simulated radios in real time. `make cuts` runs it."""

import os
import subprocess
import sys
import time

import pytest

from mavsec import keys
from mavsec.operations import journal
from mavsec.radios import MODELS
from rfbench.sim import PtyRadios, RadioPair
from tests.gateway.parties import Daemon

pytestmark = pytest.mark.skipif(os.environ.get("MAVSEC_CUTS") != "all", reason="takes minutes; see `make cuts`")


def within(seconds, look):
    end = time.monotonic() + seconds
    while not look():
        assert time.monotonic() < end
        time.sleep(0.02)


@pytest.mark.parametrize(("model", "word"), [("srf", "channel=3"), ("sik", "air_rate=128000")])
def test_a_change_is_kept_and_one_whose_air_end_is_killed_is_undone(world, model, word):
    keys.pair(world.folder)
    with PtyRadios(RadioPair(model, MODELS[model].profile(57_600)), world.folder) as ptys:
        air, ground = (
            world.start(node={"state": name}, radio=[{"device": str(device), "model": model, "baud": 57_600}])
            for name, device in (("air", ptys.air), ("ground", ptys.ground))
        )
        radios, first = (ptys.radios.air, ptys.radios.ground), dict(ptys.radios.air.saved)

        def change(word):
            within(60, lambda: ground.radio()["link"]["state"] == "up")
            command = [sys.executable, "-m", "mavsec", "far", "both", word, "--config", ground.config]
            return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

        assert "it is kept" in change(word).communicate(timeout=200)[0]
        kept = dict(radios[0].saved)
        assert first != kept == radios[1].saved

        command = change("network_id=77")
        within(60, lambda: radios[0].saved != kept)
        air.process.kill()
        air.process.wait()
        again = Daemon(air.config, air.settings)
        try:
            assert "undone" in command.communicate(timeout=200)[0]
            within(120, lambda: not any(journal.load(world.folder / name).open for name in ("air", "ground")))
            within(60, lambda: again.radio()["link"]["state"] == ground.radio()["link"]["state"] == "up")
            assert [radio.saved for radio in radios] == [kept, kept]
        finally:
            again.stop()
