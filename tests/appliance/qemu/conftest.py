"""Each file's fixtures are torn down before the next file's start."""

import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from mavsec import keys
from mavsec.radios import MODELS
from rfbench.demo import Gateway
from rfbench.sim import PtyRadios, RadioPair
from tests.appliance.qemu.bench import IMAGE, ROOT
from tests.appliance.qemu.cards import CardImage, tool
from tests.appliance.qemu.machine import Machine


@pytest.fixture(scope="session")
def bench():
    """Its folder stays after the run, with each machine's console."""
    folder = ROOT / "build/image/test"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    air, ground = keys.make_pair()
    tool("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "ssh")

    @contextmanager
    def linked(card, board=Machine, air=air, **options):
        """Yields a machine, and the gateway at the other end of its radio."""
        shutil.rmtree(own := card.path.with_suffix(""), ignore_errors=True)
        own.mkdir()
        with PtyRadios(RadioPair("srf", MODELS["srf"].profile(baud=115_200)), own) as radios:
            radio = {"device": str(radios.air), "model": "srf", "baud": 115_200, "probe": False}
            peer = Gateway(own, "air", air, radio, {})
            try:
                peer.start()
                with board(card, radios.ground, **options) as machine:
                    yield machine, peer
            finally:
                peer.stop()

    def card(name, source=IMAGE):
        return CardImage(source, folder / f"{name}.img")

    yield SimpleNamespace(folder=folder, node=ground, card=card, linked=linked)
    for image in folder.glob("*.img"):
        image.unlink()
