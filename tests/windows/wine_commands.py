"""The zip, and the commands that need no gateway."""

import json

from mavsec import keys
from mavsec.appliance.layout import MARKER_FILE
from rfbench.sim import PtyRadios, RadioPair
from tools.windows.wine import PORTS


def test_the_zip_has_a_licence_for_each_package_and_nothing_of_this_machine(wine):
    licensed = {path.parent.name.lower().replace("-", "_") for path in wine.folder.glob("licences/*/*")}
    packages = {path.name.split("-")[0].lower() for path in wine.folder.glob("python/Lib/site-packages/*.dist-info")}
    assert licensed >= {"python", "openssl", "mavsec", "pymavlink", *packages}
    assert not [path for path in wine.folder.rglob("*") if path.suffix == ".so" or path.stem == "bcryptprimitives"]


def test_keys_are_made_revoked_and_put_on_a_card(typed, folder):
    typed("mavsec pair keys")
    typed("mavsec fleet issue keys/fleet scout --role air --peer ground")
    typed("mavsec fleet revoke keys/fleet air")
    typed("mavsec node update keys/ground keys/fleet/fleet.update")
    assert "scout" in typed("mavsec node show keys/ground")
    assert list(keys.load_node(folder / "keys/ground").peer_names.values()) == ["scout"]

    (card := folder / "card").mkdir()
    (card / MARKER_FILE).write_text("mavsec card, format 1\n")
    typed("mavsec card card --node scout --radio sik --device /dev/ttyAMA0 --endpoint serial:/dev/ttyACM0:115200")
    written = (card / "mavsec-setup.txt").read_text()
    assert "/dev/ttyAMA0" in written and "serial:/dev/ttyACM0:115200" in written


def test_a_radio_is_found_read_and_changed_on_a_com_port(wine, typed):
    with PtyRadios(RadioPair("sik")) as ptys:
        wine.plug(PORTS[1], ptys.ground)
        assert "SiK" in typed(f"mavsec radio scan {PORTS[1]}")
        typed(f"mavsec radio set {PORTS[1].lower()} network_id=77 baud=115200")
        assert json.loads(typed(f"mavsec radio show {PORTS[1]} --json"))["settings"]["network_id"] == 77
        assert ptys.radios.ground.saved["SERIAL_SPEED"] == 115
    wine.plug(PORTS[1], None)
    assert "no such device" in typed("mavsec radio show COM99", 1)


def test_rf_bench_replays_a_log(wine, typed, folder, shared):
    (folder / "flight.tlog").write_bytes(shared("logs/sub-v2.tlog").read_bytes()[:50_000])
    assert "mavsec" in typed("rf-bench replay flight.tlog --sim sik --out report")
    assert list(folder.glob("report/*"))
