"""Logs never stop a link, and are never kept less safely than the settings ask."""

import pytest

from mavsec.daemon.setup import Setup
from mavsec.errors import MavsecError
from mavsec.keys import Fleet
from mavsec.operations.tlog_rules import check_far_change


@pytest.fixture
def air(field):
    """It seals its logs for `good.pub`."""
    air = field.vehicle()
    air.path.parent.mkdir()
    for name, fleet in (("good", field.fleet), ("revoked", field.fleet), ("foreign", Fleet.create())):
        (air.path.parent / f"{name}.pub").write_bytes(fleet.issue_key(name, "seal").recipient.to_bytes())
    field.fleet.revoke("revoked")
    air.node = air.node.updated(field.fleet.update())
    air.settings["tlog"] = {"folder": "logs", "seal_to": "good.pub"}
    return air


@pytest.mark.parametrize(("key", "cause"), [("missing", "missing.pub"), ("revoked", "is revoked")])
def test_without_its_sealing_key_a_gateway_links_logs_nothing_and_says_so(field, air, key, cause):
    air.settings["tlog"]["seal_to"] = f"{key}.pub"
    field.start()
    (finding,) = air.verdict(2).findings
    assert (finding.code, cause in finding.cause) == ("log_failing", True)
    assert field.station.of("HEARTBEAT") and not (air.path.parent / "logs").exists()
    assert air.reload()["changes"] == []

    air.settings["tlog"]["seal_to"] = "good.pub"
    air.reload()
    air.settings["tlog"]["seal_to"] = f"{key}.pub"
    with pytest.raises(MavsecError, match=cause):
        air.reload()
    assert air.status()["tlog"]["problem"] is None


def test_a_ground_can_neither_unseal_the_logs_nor_send_them_anywhere(field, air):
    field.start()
    text = air.path.read_text()

    def change(old, new):
        check_far_change(air.gateway.setup, Setup.load(air.path, text.replace(old, new)))

    change('"logs"', '"flights/2027"')
    change('folder = "logs"', "")
    (air.path.parent / "way out").symlink_to(field.folder)
    for old, new, cause in (
        ('seal_to = "good.pub"', "", "cannot be switched off"),
        ('folder = "logs"\nseal_to = "good.pub"', "", "cannot be switched off"),
        ("good.pub", "revoked.pub", "is revoked"),
        ("good.pub", "foreign.pub", "another fleet"),
        ("good.pub", "missing.pub", "missing.pub"),
        *(('"logs"', f'"{folder}"', "beside the settings") for folder in ("/etc", "../x", ".", "keys/x", "way out/x")),
    ):
        with pytest.raises(MavsecError, match=cause):
            change(old, new)
