"""The ground's page, with an emulated board in the vehicle."""

import pytest
from playwright.sync_api import expect

from mavsec.board import uf2
from rfbench.demo.board import BoardRig
from rfbench.sim import RadioPair
from tests.gateway.web.browser.pilot import in_full

pytestmark = in_full


@pytest.fixture
def rig(tmp_path, fleet):
    with BoardRig(RadioPair("sik"), tmp_path, nodes=fleet.issue_pair()) as rig:
        yield rig


def test_it_shows_the_board_and_makes_its_file(live, rig, visit, tmp_path):
    pilot = visit(live).open("/air")
    expect(pilot.tab.locator("#air-status")).to_contain_text("starts: 1,")
    for path in "/air", "/keys":
        pilot.open(path)
        expect(pilot.tab.locator("#both")).to_have_count(0)
        pilot.unfold("Make the file for a board")
        pilot.attach("That node's bundle", rig.air.state / "node.key")
        pilot.press("Make the board's file")
        pilot.sees("so it is a secret")
        pilot.inspect(f"board-{path[1:]}")
        assert uf2.PROVISION_AT in uf2.unpack(pilot.download("Download air.uf2", tmp_path).read_bytes())
