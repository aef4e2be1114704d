"""A card with a first-boot file and a key. Its first boot is recorded, and ten power cuts are taken from that."""

import random
import re
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pytest

from mavsec.appliance import boot_files
from mavsec.cli import main
from rfbench import logs
from rfbench.frames import frame_size, sender
from rfbench.vehicle import traffic
from tests.appliance.qemu import wifi
from tests.appliance.qemu.bench import (
    PASSWORD,
    SSID,
    WIFI_PASSWORD,
    Page,
    cpu_seconds,
    listening,
    note,
    reaches,
    setup_file,
)
from tests.appliance.qemu.cards import cut_power, recorded
from tests.conftest import SHARED

NEW_LINE = "[routing]\nduplicate_window_ms = 17\n"


@pytest.fixture(scope="module")
def story(bench):
    """The card before its first boot, and what the later classes need to know of that boot."""
    card = bench.card("prepared")
    (bench.folder / "setup.txt").write_bytes(setup_file((bench.folder / "ssh.pub").read_text().strip()))
    (bench.folder / "ground.bundle").write_bytes(bench.node.to_bytes())
    with pytest.raises(SystemExit, match="0"):
        main(["card", str(card.path), f"--setup={bench.folder}/setup.txt", f"--node={bench.folder}/ground.bundle"])
    return SimpleNamespace(prepared=card, record=bench.folder / "writes.img")


@pytest.fixture(scope="class")
def first(bench, story):
    story.card = bench.card("provisioned", story.prepared.path)
    with ExitStack() as stack:
        machine, peer = stack.enter_context(bench.linked(story.card, record=story.record, usb=True))
        machine.wait(peer.is_up, "the link")
        note_boot("first boot", machine)
        yield SimpleNamespace(machine=machine, peer=peer, page=stack.enter_context(Page(machine)))


def note_boot(name, machine):
    note(f"From power to link, {name}", f"{cpu_seconds(machine.process):.0f} s of the emulator's CPU")


def secrets_left(card, node):
    partition = card.boot_partition()
    return [secret for secret in (PASSWORD, WIFI_PASSWORD, node.private_key.hex()) if secret.encode() in partition]


class TestFirstBoot:
    def test_the_outcome_is_on_the_card_and_the_secrets_are_not(self, first, story, bench):
        assert len(secrets_left(story.prepared, bench.node)) == 3
        assert story.card.result().startswith("OK") and bench.node.certificate.fingerprint in story.card.result()
        assert secrets_left(story.card, bench.node) == []
        assert story.card.get("mavsec-setup.txt") == boot_files.template()

    def test_the_page_takes_the_password(self, first):
        assert not first.page.log_in("not the password")
        assert first.page.log_in()
        first.machine.wait(lambda: first.page.ask("GET", "/api/status")["running"], "the page's first status")
        assert first.page.ask("GET", "/api/system")["name"] == first.machine.run("uname -n") == "ground"
        assert first.page.ask("GET", "/api/system")["notices"] == []

    def test_saves_are_recorded_for_the_power_cuts(self, first, story):
        story.old = first.page.ask("GET", "/api/config")["text"]
        story.saves_from = len(recorded(story.record))
        first.page.save(f"{story.old}\n{NEW_LINE}")
        first.page.ask("PUT", "/api/system/name", name="renamed")
        story.saves_to = len(recorded(story.record))
        assert NEW_LINE in first.machine.run("cat /etc/mavsec/mavsec.toml; echo .")
        assert first.machine.run("uname -n") == "renamed"

    def test_every_unit_starts_and_idles(self, first):
        run = first.machine.run
        assert run("systemctl is-system-running --wait") == "running", run("systemctl --failed")
        memory = {name: int(size) for name, size in re.findall(r"(\w+): +(\d+)", run("cat /proc/meminfo"))}
        resident = run("for u in mavsec mavsec-web; do grep VmRSS /proc/$(systemctl show -P MainPID $u)/status; done")
        sizes = [memory["MemTotal"] - memory["MemAvailable"], *map(int, re.findall(r"\d+", resident))]
        note("Idle memory: all; gateway; page", "; ".join(f"{kb * 1.024e-3:.0f} MB" for kb in sizes))

    def test_a_log_crosses_the_serial_port(self, first):
        log = SHARED / "logs/copter-v2-ground.tlog"
        sends = logs.schedule(log, 30, rate=600, start=0.4) if log.exists() else traffic(30, rate=600)
        sends = [send for send in sends if send.side == "air"]
        frames, stream = [send.frame for send in sends], bytearray()
        with (
            socket.create_connection(("127.0.0.1", first.machine.ports[5760])) as station,
            socket.socket(type=socket.SOCK_DGRAM) as autopilot,
        ):
            first.machine.wait(lambda: first.machine.run("ss -Htn sport = 5760"), "the station's connection")
            start = time.monotonic()
            for send in sends:
                time.sleep(max(start + send.time - time.monotonic(), 0))
                autopilot.sendto(send.frame, first.peer.address)
            station.settimeout(30)
            with suppress(TimeoutError):
                while frames[-1] not in stream and time.monotonic() < start + 90:
                    stream += station.recv(65_536)
        arrived, senders = [], set(map(sender, frames))
        while size := frame_size(stream):
            arrived.append(bytes(stream[:size]))
            del stream[:size]
        arrived = [frame for frame in arrived if sender(frame) in senders]
        note("Frames of a log that arrive", f"{len(arrived)} of {len(frames)}")
        assert sorted(arrived) == sorted(frames)
        first.machine.wait(lambda: frames[-1] in (first.machine.folder / "usb").read_bytes(), "the USB port's copy")

    def test_the_page_works_inside_its_sandbox(self, first):
        page = first.page
        for path in ("/", "/setup", "/settings", "/keys", "/tools", "/system", "/api/support", "/api/backup"):
            assert page.get(path).status_code == 200, path
        page.ask("POST", "/api/bench", seconds=5, force=True)
        first.machine.wait(lambda: not page.ask("GET", "/api/bench")["running"], "the bench run")
        state = page.ask("GET", "/api/bench")
        assert state["error"] is None and "report.html" in state["files"], state

    def test_no_console_and_no_login_is_on_the_uart(self, first):
        assert "ttyAMA0" not in first.machine.run("cat /proc/consoles")
        holders = first.machine.run("find /proc/[0-9]*/fd -lname /dev/ttyAMA0 2>/dev/null", check=False)
        assert {path.split("/")[2] for path in holders.split()} == {first.machine.show("mavsec", "MainPID")}

    def test_modem_manager_is_told_to_leave_the_radios_and_the_autopilot_alone(self, first):
        run = first.machine.run
        # The kernel plays an ArduPilot board, and plugs it into itself.
        run("modprobe dummy_hcd; modprobe g_serial idVendor=0x1209 idProduct=0x5740")
        first.machine.wait(lambda: run("ls /dev/mavsec/autopilot 2>&-", check=False), "the autopilot's port")
        for port in ("uart", "usb-serial", "autopilot"):
            assert "ID_MM_DEVICE_IGNORE=1" in run(f"udevadm info /dev/mavsec/{port}")
        # The board's own end is a port that the image's rules do not know, as any port is after `pip install`.
        assert "ID_MM_DEVICE_IGNORE" not in run("udevadm info /dev/ttyGS0")
        run("""printf '[[endpoint]]\\nurl = "serial:/dev/ttyGS0:57600"' >/run/own.toml; mkdir -p /run/udev/rules.d""")
        run("mavsec service --udev --config /run/own.toml >/run/udev/rules.d/99-zz-mavsec.rules")
        run("udevadm verify /run/udev/rules.d/99-zz-mavsec.rules /usr/lib/udev/rules.d/70-mavsec.rules")
        run("udevadm control --reload && udevadm trigger --settle /dev/ttyGS0")
        assert "ID_MM_DEVICE_IGNORE=1" in run("udevadm info /dev/ttyGS0")
        run("rmmod g_serial")

    def test_only_configured_ports_listen_and_no_other_is_reached(self, first):
        machine = first.machine
        assert listening(machine) == {("tcp", 22), ("tcp", 443), ("tcp", 5760), ("udp", 5353)}
        machine.run("systemd-run --unit=stray systemd-socket-activate --listen=0.0.0.0:8080 --accept sleep 100")
        machine.wait(lambda: machine.run("ss -Hltn sport = 8080"), "a stray server")
        assert not reaches(machine, 8080)
        machine.run("nft insert rule inet mavsec input tcp dport 8080 accept")
        assert reaches(machine, 8080)
        machine.run("systemctl stop stray")

    def test_ssh_admits_admin_with_the_key_and_never_root(self, first, story, bench):
        def ssh(user, command):
            options = ["BatchMode=yes", "IdentitiesOnly=yes", "IdentityAgent=none", "StrictHostKeyChecking=no"]
            options += [f"UserKnownHostsFile={bench.folder}/known_hosts", f"Port={first.machine.ports[22]}"]
            arguments = ["ssh", "-v", "-F/dev/null", f"-i{bench.folder}/ssh", *(f"-o{each}" for each in options)]
            return subprocess.run([*arguments, f"{user}@127.0.0.1", command], capture_output=True, text=True)

        admin = ssh("admin", "id -un; sudo mavsec status --json")
        assert admin.stdout.startswith("admin\n") and bench.node.certificate.fingerprint in admin.stdout, admin.stderr
        assert re.search(r"host key (\S+)", story.card.result())[1] in admin.stderr
        assert "Permission denied (publickey)" in ssh("root", "true").stderr

    def test_the_services_are_sandboxed(self, first):
        scores = {}
        for unit in ("mavsec", "mavsec-web", "mavsec-helper"):
            scores[unit] = float(
                re.search(r": (\d+\.\d)", first.machine.run(f"systemd-analyze security {unit} | tail -1"))[1]
            )
        note("`systemd-analyze security`: gateway; page; helper", "; ".join(map(str, scores.values())))
        assert scores["mavsec"] < 3 and scores["mavsec-web"] < 3
        for unit, groups in (("mavsec", "20 900"), ("mavsec-web", "20 900 901")):
            status = first.machine.run(f"cat /proc/{first.machine.show(unit, 'MainPID')}/status")
            assert "Uid:\t900\t" in status and "Seccomp:\t2" in status and f"Groups:\t{groups} \n" in status

    @pytest.mark.parametrize(("signal", "result"), [("KILL", "signal"), ("STOP", "watchdog")], ids=["killed", "frozen"])
    def test_the_gateway_comes_back(self, first, signal, result):
        def handshakes():
            return first.peer.status()["radios"][0]["link"]["handshakes"]

        before, process = handshakes(), first.machine.show("mavsec", "MainPID")
        first.machine.run(f"kill -{signal} {process}")
        first.machine.wait(lambda: handshakes() > before and first.peer.is_up(), "a new link")
        assert first.machine.show("mavsec", "MainPID") != process
        assert f"Failed with result '{result}'" in first.machine.run("journalctl -b -u mavsec -o cat")
        assert reaches_at_once(first.machine, 5760)

    def test_its_access_point_serves_a_phone(self, first):
        wifi.plug_in(first.machine)
        assert wifi.join_and_ask(first.machine, SSID, WIFI_PASSWORD, "renamed") == ("10.42.0.", "10.42.0.1")

    def test_the_page_moves_it_to_another_network(self, first):
        wifi.offer_network(first.machine, "Hangar", "the hangar's password")
        settings = {"mode": "client", "ssid": "Hangar", "password": "the hangar's password", "country": "FR"}
        first.page.ask("PUT", "/api/system/wifi", **settings, force=True)
        first.machine.wait(lambda: "SSID: Hangar" in first.machine.run("iw wlan0 link"), "the other network")
        assert "Hangar" not in first.machine.run("cat /data/system/settings.json")
        first.page.ask("POST", "/api/system/wifi/confirm")
        assert "Hangar" in first.machine.run("cat /data/system/settings.json")

    def test_the_hardware_watchdog_ends_a_dead_kernel(self, first):
        first.machine.send("journalctl --sync; echo 0 >/proc/sys/kernel/panic; echo c >/proc/sysrq-trigger")
        assert first.machine.ending() == "watchdog"


def reaches_at_once(machine, port):
    with socket.create_connection(("127.0.0.1", machine.ports[port])):
        return machine.wait(lambda: machine.run(f"ss -Htn state established sport = {port}"), "a connection", 120)


def test_a_damaged_card_with_a_wrong_file_flies_on_with_its_last_settings(bench, story):
    card = story.card
    card.write(card.extent(4)[0] + 1024, bytes(1024))
    card.put("mavsec-setup.txt", b'[device]\r\nname = "other"\r\n[[radio]]\r\nmodel = "slice"\r\ndevice = "/dev/ttyS0"')
    with bench.linked(card) as (machine, peer):
        machine.wait(peer.is_up, "the link")
        assert machine.run("uname -n") == "renamed"
        assert "mavsec-setup.txt:4: model in radio 1" in card.result() and "has been repaired" in card.result()
        machine.run("systemctl is-system-running --wait")
        assert "Failed with result 'watchdog'" in machine.run("journalctl --merge -u mavsec -o cat")
        machine.run("setpriv --reuid=900 --clear-groups fallocate -l 4G /data/mavsec/logs", check=False)
        with Page(machine) as page:
            assert page.log_in()
            assert "is full" in " ".join(page.ask("GET", "/api/system")["notices"])
            page.ask("POST", "/api/system/power/reboot")
        assert machine.ending() == "guest-reset"


def holding(text):
    return lambda write: text in write.data


# The cut comes just after the first write that fits, or at the nth flush after it.
FIRST_BOOT_CUTS = {
    "partition table": (lambda write: write.offset == 0, 0),
    "file system growing": (lambda write: write.offset == 0, 3),
    "key": (holding(b'"format": "mavsec node"'), 0),
    "outcome": (holding(b"OK: the settings"), 0),
    "erasing": (holding(boot_files.ERASED), 1),
}
SAVING_CUTS = {
    "configuration's content": (holding(NEW_LINE.encode()), 0),
    "configuration's commit": (holding(NEW_LINE.encode()), 2),
    "configuration's rename": (holding(NEW_LINE.encode()), 3),
    "name's content": (holding(b'"name": "renamed"'), 0),
    "name's rename": (holding(b'"name": "renamed"'), 3),
}


@pytest.mark.parametrize("moment", [*FIRST_BOOT_CUTS, *SAVING_CUTS])
def test_a_power_cut_leaves_a_card_that_flies(bench, story, moment):
    entries = recorded(story.record)
    saving = moment in SAVING_CUTS
    fits, flushes = (FIRST_BOOT_CUTS | SAVING_CUTS)[moment]
    start, stop = (story.saves_from, story.saves_to) if saving else (0, story.saves_from)
    at = next(index for index in range(start, stop) if entries[index] and fits(entries[index]))
    end = [at + 1, *(index for index in range(at, len(entries)) if entries[index] is None)][flushes]
    card = bench.card("cut", story.prepared.path)
    cut_power(card, [None, *entries[:end]], random.Random(moment))

    with bench.linked(card) as (machine, peer):
        machine.wait(peer.is_up, "the link, which proves the keys")
        if saving:
            note_boot("a later boot", machine)
        name, _, config = machine.run("uname -n; cat /data/mavsec/mavsec.toml").partition("\n")
        allowed = [("ground", story.old.strip())]
        if saving:
            new = f"{story.old}\n{NEW_LINE}".strip()
            allowed = [("ground", new), ("renamed", new) if moment.startswith("name") else allowed[0]]
        assert (name, config) in allowed
        assert machine.run("cat /run/mavsec-system/notices") == ""
        assert machine.run("ls /data/web/password.json /run/mavsec-system/{wifi.conf,authorized_keys}")
        print(f"{name}, {'with' if NEW_LINE.strip() in config else 'without'} the saved line")
    assert card.result().startswith("OK") and secrets_left(card, bench.node) == []
