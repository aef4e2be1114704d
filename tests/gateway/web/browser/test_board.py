"""The ground's page, with an emulated board in the vehicle."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from mavsec.board import uf2
from mavsec.keys import Node
from rfbench.demo.board import BoardRig
from rfbench.sim import RadioPair
from tests.board.rig import Bench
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


def test_set_up_makes_a_file_that_links_with_the_new_ground(page, visit, tmp_path):
    pilot = visit(page).open("/setup")
    pilot.type("Serial port", "/dev/ttyNONE")
    pilot.choose("Model", "SiK")
    pilot.press("Next")
    pilot.tick("On the vehicle")
    pilot.tab.keyboard.press("ArrowDown")
    pilot.press("Next")
    pilot.press("Make keys")
    pilot.answer("no passphrase", "Go on without one")
    master, bundle = pilot.save_keys(tmp_path)

    pilot.unfold("Make the file for a board")
    pilot.attach("That node's bundle", master)
    pilot.press("Make the board's file")
    assert "master key" in pilot.error_beside("That node's bundle")
    pilot.attach("That node's bundle", bundle)
    pilot.type("That radio's baud", "7")
    pilot.press("Make the board's file")
    assert "at least" in pilot.error_beside("That radio's baud")
    pilot.type("That radio's baud", "")
    pilot.pick("The board", "XIAO RP2350")
    pilot.press("Make the board's file")
    pilot.sees("so it is a secret")
    pilot.inspect("board-setup")
    made = pilot.download("Download air.uf2", tmp_path).read_bytes()
    pilot.press("Next")
    pilot.sees("Choose endpoints")

    with ExitStack() as stack:
        bench = Bench(stack, tmp_path, "host", "pi", nodes=(Node.from_bytes(bundle.read_bytes()), page.site.node()))
        bench.air.board.drop(made)
        assert bench.links()
