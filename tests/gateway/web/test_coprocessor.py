from mavsec import keys
from mavsec.config import load_config
from rfbench.mcu import EmulatedChip
from tests.gateway.web.support import files_of, upload
from tests.mcu.wire import Wire


def test_a_chip_is_enrolled_tested_and_erased_from_the_page(page, config, tmp_path, fleet, monkeypatch, pytestconfig):
    monkeypatch.setattr("mavsec.mcu.chip._PATIENCE", (20.0, 3))
    monkeypatch.setattr("mavsec.mcu.chip._INFO_PATIENCE", (2.0, 15))
    # Under `make test-yocto-versions` the package is installed, and so is not beside the firmware.
    monkeypatch.setattr("rfbench.mcu.emulator._BUILT", pytestconfig.rootpath / "build/firmware")
    with EmulatedChip("cortex-m4", tmp_path) as chip:
        device = str(chip.device)
        request = files_of(page.ok("POST", "/api/coprocessor/request", device=device, name="scout", role="air"))
        answer = upload(fleet.answer(keys.Request.from_bytes(request["scout.request"])))
        page.ok("POST", "/api/coprocessor/answer", device=device, answer=answer, fingerprint=fleet.fingerprint)
        node = page.ok("GET", "/api/node")["node"]
        assert node["on_coprocessor"] and load_config(config).node.coprocessor == chip.device
        assert page.refused("POST", "/api/coprocessor/erase", device=device)["code"] == "replace"
        assert f"Key: {node['fingerprint']}" in page.ok("POST", "/api/coprocessor/test", device=device)["notes"]
        page.ok("POST", "/api/coprocessor/erase", device=device, replace=True)
        assert "Key: none" in page.ok("POST", "/api/coprocessor/test", device=device)["notes"]
    page.ok("POST", "/api/node/pair", role="air", replace=True)
    assert load_config(config).node.coprocessor is None


def test_a_chip_is_locked_only_after_a_question(page, tmp_path):
    def protection():
        return page.ok("POST", "/api/coprocessor/test", device=wire.device)["notes"][-1]

    with Wire(tmp_path / "port") as wire:
        assert (
            "never be" in page.refused("POST", "/api/coprocessor/lock", device=wire.device, permanent=True)["message"]
        )
        assert protection() == "Read protection: open"
        page.ok("POST", "/api/coprocessor/lock", device=wire.device, replace=True)
        assert protection() == "Read protection: storage"
