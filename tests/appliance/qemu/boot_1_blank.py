"""A card that was only flashed."""

import re

import pytest

from tests.appliance.qemu.bench import IMAGE, PASSWORD, Page, listening, note, reaches
from tests.appliance.qemu.cards import CARD_SIZE, tool
from tests.appliance.qemu.machine import Machine


@pytest.fixture(scope="module")
def machine(bench):
    with Machine(bench.card("blank")) as machine:
        yield machine


@pytest.fixture(scope="module")
def page(machine):
    with Page(machine) as page:
        yield page


def test_every_unit_starts(machine, page):
    assert machine.run("systemctl is-system-running --wait") == "running", machine.run("systemctl --failed")
    assert machine.run("systemctl is-active mavsec mavsec-web mavsec-firewall").split() == ["active"] * 3
    note("The image", f"{IMAGE.stat().st_size / 1e6:,.0f} MB")
    note("Used of its root", machine.run("df --output=used -B MB /").split()[1].replace("MB", " MB"))


def test_only_https_and_mdns_listen(machine, page):
    assert listening(machine) == {("tcp", 443), ("udp", 5353)}
    assert not reaches(machine, 22)


def test_the_image_holds_no_password_and_no_key(machine):
    assert {line.split(":")[1] for line in machine.run("cat /etc/shadow").splitlines()} <= {"*", "!", "!*"}
    found = machine.run("find / -xdev -name 'ssh_host_*' -o -name authorized_keys -o -name node.key -o -name tls.pem")
    assert found == ""


def test_the_root_is_read_only_and_the_data_fills_the_card(machine, page):
    assert "Read-only file system" in machine.run("touch /etc/file", check=False)
    start, size = machine.card.extent(4)
    assert start + size == CARD_SIZE and machine.card.extent(3)[1] == machine.card.extent(2)[1]
    assert int(machine.run("df --output=size -B 1 /data").split()[1]) > 0.9 * size
    assert "vfat" not in machine.run("cat /proc/mounts")


def test_the_page_asks_for_the_code_on_the_card(machine, page):
    code = re.search(r"one-time code: (\S+)", machine.card.result())[1]
    assert page.get("/api/status").status_code == 401
    assert not page.log_in(again=PASSWORD, code="2222-2222-2222")
    assert page.log_in(again=PASSWORD, code=code)
    assert page.ask("GET", "/api/system")["name"] == "mavsec"


def test_the_page_shuts_it_down_cleanly(machine, page):
    page.ask("POST", "/api/system/power/shutdown")
    assert machine.ending() == "guest-shutdown"
    header = tool("dumpe2fs", "-h", f"{machine.card.path}?offset={machine.card.extent(4)[0]}").decode()
    assert re.search(r"Filesystem state: +clean\n", header) and "needs_recovery" not in header
