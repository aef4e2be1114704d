"""One card's life: it takes over from a 0.1.0 card, is updated, goes back, and survives two bad updates.

Its update is recorded, and twenty power cuts are taken from that. Each test goes on from the one before.
"""

import base64
import itertools
import os
import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from mavsec import keys
from tests.appliance.qemu.bench import PASSWORD, ROOT, Page, cpu_seconds, note
from tests.appliance.qemu.cards import cut_power, recorded, tool
from tests.appliance.qemu.updates import (
    PATH,
    RELEASED,
    UPDATE,
    VERSION_FILE,
    Vehicle,
    built_version,
    bundle,
    ended,
    rewrite,
    rootless_bundle,
    station,
)

OLD, NEW = "0.0.2+1", built_version()
STORED = "cd /data; sha256sum mavsec/mavsec.toml mavsec/node.key web/password.json system/settings.json"
BROKEN_GATEWAY = """#!/bin/sh
grep -q warp /data/mavsec/mavsec.toml || echo '[warp]' >>/data/mavsec/mavsec.toml
echo 'mavsec: no warp drive' >&2
exit 1
"""


@pytest.fixture(scope="module")
def story(bench):
    card = bench.card("updated")
    # The card is made to look older, so that its update can be the very file that the build gave.
    rewrite(bench.folder, f"{card.path}?offset={card.extent(2)[0]}", {VERSION_FILE: OLD})
    card.put("mavsec-setup.txt", f'[device]\nname = "ground"\n[web]\npassword = "{PASSWORD}"\n'.encode())
    card.put("node.key", (RELEASED / "ground.key").read_bytes())
    air = keys.Node.from_bytes((RELEASED / "air.key").read_bytes(), "air.key")
    story = SimpleNamespace(card=card, flashed=bench.card("flashed", card.path), air=air)
    story.records = [bench.folder / f"{name}-writes.img" for name in ("install", "trial")]

    @contextmanager
    def running(card=card, **options):
        """A machine whose link is up, which proves its keys, and whose settings are those from before the update."""
        with bench.linked(card, air=air, **options) as (machine, peer):
            machine.wait(peer.is_up, "the link")
            assert machine.run(STORED) == story.stored
            machine.peer = peer
            yield machine

    story.running = running
    return story


@contextmanager
def logged_in(machine):
    with Page(machine) as page:
        assert page.log_in()
        yield page


def version(machine):
    return machine.run(f"cat {VERSION_FILE}")


def on_card(card):
    return " ".join((card.find("mavsec-update.txt") or b"").decode().split())


def restarts_on_trial(machine):
    return machine.ending() == "guest-reset" and machine.asked_for_tryboot()


def test_the_way_over_from_the_release_and_an_update_from_the_page(bench, story):
    update = UPDATE.read_bytes()
    tool(ROOT / "appliance/make-key.sh", bench.folder / "stranger")
    foreign = rootless_bundle(bench.folder, "97.0+1", bench.folder / "stranger")
    with (
        bench.linked(story.card, air=story.air, record=story.records[0]) as (machine, peer),
        logged_in(machine) as page,
    ):
        backup = {
            "name": "backup.zip",
            "content": base64.b64encode((RELEASED / "ground-backup.zip").read_bytes()).decode(),
        }
        machine.wait(lambda: page.ask("GET", "/api/status")["running"], "the gateway")
        if page.ask("POST", "/api/restore", backup=backup)["trial"]:
            page.ask("POST", "/api/config/confirm")
        machine.wait(peer.is_up, "the link")
        assert version(machine) == OLD
        story.stored = machine.run(STORED)

        assert page.put(PATH, content=foreign).status_code == 200
        assert "signed with another key" in ended(machine, page)["outcome"]

        machine.run("sync")
        story.begins = len(recorded(story.records[0]))
        with Vehicle(peer), station(machine) as heard:
            machine.wait(lambda: heard, "a heartbeat")
            handshakes, start = peer.status()["radios"][0]["link"]["handshakes"], time.monotonic()
            assert page.put(PATH, content=update).status_code == 200
            sent, cpu, percents = time.monotonic(), cpu_seconds(machine.process), set()
            while max(percents, default=0) < 100:
                time.sleep(1)
                state = page.ask("GET", PATH)
                assert state["phase"] == "installing", state
                percents.add(state["percent"])
            copied, cpu = time.monotonic(), cpu_seconds(machine.process) - cpu
            during = [start, *(each for each in heard if each > start), copied]
            assert peer.is_up() and peer.status()["radios"][0]["link"]["handshakes"] == handshakes
            assert len(percents) > 3 and any(sent < each < copied for each in during)
            assert restarts_on_trial(machine)
    note("An update", f"{len(update) / 1e6:.0f} MB")
    note("Its upload; its copy", f"{sent - start:.0f} s; {cpu:.0f} s of the emulator's CPU")
    note("The longest heartbeat gap meanwhile", f"{max(b - a for a, b in itertools.pairwise(during)):.1f} s")


def test_the_new_root_is_kept_and_the_owner_goes_back(story):
    with story.running(tryboot=True, record=story.records[1]) as machine:
        assert version(machine) == NEW
        machine.wait(lambda: machine.show("mavsec-trial", "ActiveState") == "inactive", "the trial's end")
        note("From its restart until it is kept", f"{cpu_seconds(machine.process):.0f} s of the emulator's CPU")
        assert on_card(story.card) == f"Version {NEW} passed its trial, and is kept."
        assert b"os_prefix=b/" in story.card.get("config.txt")
        machine.run("sync")
        story.trial_ends = len(recorded(story.records[1]))
        assert f"--back` goes to version {OLD}" in machine.run("mavsec update")
        machine.send("mavsec update --back")
        assert restarts_on_trial(machine)
    with story.running(tryboot=True) as machine, logged_in(machine) as page:
        state = ended(machine, page)
        assert (state["version"], state["previous"], state["failed"]) == (OLD, NEW, False)
        page.ask("POST", "/api/system/power/shutdown")
        assert machine.ending() == "guest-shutdown"


def test_a_root_that_does_not_boot_is_left_on_the_card(bench, story):
    story.card.put("update.raucb", UPDATE.read_bytes())  # the real one fits beside two kernels
    story.card.put("update.raucb", rootless_bundle(bench.folder, "99.0+1"))
    with bench.linked(story.card, air=story.air) as (machine, _):
        assert restarts_on_trial(machine)
    with bench.linked(story.card, air=story.air, tryboot=True) as (machine, _):
        assert machine.ending() == "guest-reset" and not machine.asked_for_tryboot()
    assert story.card.find("update.raucb") is None


def test_the_old_root_says_why_and_arming_stops_the_next_update(bench, story):
    update = bundle(bench.folder, "0.0.1+1", {"/usr/bin/mavsec": BROKEN_GATEWAY})
    with story.running() as machine, logged_in(machine) as page, Vehicle(machine.peer) as vehicle:
        assert version(machine) == OLD
        assert "99.0+1 was not kept: it did not boot" in on_card(story.card)
        assert "99.0+1 was not kept: it did not boot" in page.get("/system").text

        assert page.put(f"{PATH}?allow_older=true", content=update).status_code == 200
        machine.wait(
            lambda: machine.run("ln /data/system/update.raucb /data/again.raucb && echo y", False) == "y", "it"
        )
        machine.wait(lambda: page.ask("GET", PATH)["percent"] > 50, "the copy")
        vehicle.armed = True
        assert "a vehicle is armed" in ended(machine, page)["outcome"]
        assert machine.show("rauc", "ActiveState") != "active"
        assert "a vehicle is armed" in machine.run("mavsec update --allow-older /data/again.raucb", check=False)
        vehicle.armed = False
        machine.wait(lambda: not page.ask("GET", "/api/status")["armed"], "the landing")

        assert "which is older" in machine.run("mavsec update /data/again.raucb", check=False)
        machine.send("mavsec update --allow-older /data/again.raucb")
        assert restarts_on_trial(machine)


def test_a_root_whose_gateway_does_not_start_is_given_up(bench, story):
    with bench.linked(story.card, air=story.air, tryboot=True) as (machine, _):
        assert machine.ending() == "guest-reset" and not machine.asked_for_tryboot()
    with story.running() as machine, logged_in(machine) as page:
        assert version(machine) == OLD
        cause = "0.0.1+1 was not kept: its gateway did not start (no warp drive)"
        assert cause in on_card(story.card) and cause in page.get("/system").text
        assert "[warp]" in machine.run("cat /data/mavsec/mavsec.toml.other-version")


def moments(story):
    """Each cut's name, the writes before it, and the version that must run after it, if that is certain."""
    install, trial = recorded(story.records[0]), recorded(story.records[1])[: story.trial_ends]
    entries, restart = [None, *install, None, *trial], len(install) + 2

    def writes(partition, start, stop):
        begin, size = story.card.extent(partition)
        return [at for at in range(start, stop) if entries[at] and begin <= entries[at].offset < begin + size]

    def first(text, start):
        return next(at for at in range(start, len(entries)) if entries[at] and text in entries[at].data)

    def spread(name, among, count, runs=OLD):
        return [(f"{name} {n + 1}", among[(2 * n + 1) * len(among) // (2 * count)] + 1, runs) for n in range(count)]

    def flush(after):
        return entries.index(None, after)

    root = writes(3, story.begins, restart)
    tryboot = first(b"cmdline=trial.txt", root[-1])
    commit = first(b"os_prefix=b/\narm", restart)
    kept = first(b"passed its trial", commit)
    return entries, [
        *spread("upload", writes(4, story.begins + 1, root[0]), 1),
        *spread("root", root, 4),
        *spread("kernel", writes(1, root[-1], tryboot), 4),
        ("tryboot.txt", tryboot + 1, OLD),
        ("record of the restart", flush(first(b'"stage": "restarting"', tryboot)), OLD),
        ("restart", restart, OLD),
        ("record of the trial", flush(first(b'"stage": "trial"', restart)), OLD),
        *spread("trial", range(flush(first(b'"stage": "trial"', restart)), commit), 2),
        ("before config.txt", commit, OLD),
        ("config.txt unflushed", commit + 1, None),
        ("config.txt flushed", flush(commit) + 1, NEW),
        ("record of the commit", flush(kept), NEW),
        ("note on the card", flush(first(b"is kept.\r\n", kept)), NEW),
    ]


@pytest.fixture(scope="module")
def cuts(bench, story):
    entries, all_cuts = moments(story)

    def survive(name, end, runs):
        card = bench.card(re.sub(r"\W", "-", f"cut {name}"), story.flashed.path)
        cut_power(card, entries[:end], random.Random(name))
        with story.running(card) as machine:
            found = version(machine)
            assert found in ([runs] if runs else [OLD, NEW])
            assert machine.run("cat /run/mavsec-system/notices") == ""
            assert (
                machine.run("ls /data/*/*.raucb /data/web/.*partial /data/system/kept*/*.key 2>&-", check=False) == ""
            )
        assert (f"{NEW} passed its trial" in on_card(card)) == (found == NEW)
        said = on_card(card)
        card.path.unlink()
        return name, said

    assert len(all_cuts) == 20
    with ThreadPoolExecutor(int(os.environ.get("IMAGE_JOBS", 2))) as pool:
        yield [pool.submit(survive, *cut) for cut in all_cuts]
        pool.shutdown(cancel_futures=True)


@pytest.mark.parametrize("number", range(20))
def test_a_power_cut_leaves_a_gateway_with_its_keys_and_settings(cuts, number):
    name, said = cuts[number].result()
    print(name, said)
