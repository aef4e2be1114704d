"""The link or the power fails at each step of a change, and the pair must link again unaided.

A step is a message sent or heard, either side of a file's write, a line typed at a radio, or a reload. `make cuts`
tries every fault at every step. `make test` takes every nth step, with one fault each.
"""

import os
import shutil
from itertools import count

import pytest

from mavsec.management.exchange import FarError
from mavsec.operations.config_file import ConfigFile
from tests.gateway.management.rig import rigged

EVERY = os.environ.get("MAVSEC_CUTS") == "all"
LONGEST = 900

FAULTS = {
    "air's power": lambda rig: rig.air.cut(),
    "ground's power": lambda rig: rig.ground.cut(),
    "both ends' power": lambda rig: (rig.air.cut(20), rig.ground.cut(5)),
    "both computers, not their radios": lambda rig: (rig.air.cut(5, False), rig.ground.cut(20, False)),
    "link for 15 s": lambda rig: rig.radios.outage(15),
    "link for 200 s": lambda rig: rig.radios.outage(200),
    "uplink for 100 s": lambda rig: rig.radios.ground.outage(100),
    "downlink for 100 s": lambda rig: rig.radios.air.outage(100),
}


class Change:
    def __init__(self, model, kind, every_nth, **fields):
        self.model, self.kind, self.every_nth, self.fields = model, kind, every_nth, fields

    def begin(self, rig):
        saved, fields = ConfigFile(rig.air.path).read(), self.fields
        if self.kind == "change":
            fields = {"revision": saved.revision, "text": saved.text + fields["line"]}
        self.asker, self.answer = rig.ground.run, rig.start(self.kind, **fields)

    def over(self, rig):
        return self.answer.done() or not self.asker.alive

    def state(self, rig):
        return rig.air.settings, rig.ground.settings

    def told(self):
        """Whether the person was told that it is kept. None if they were told nothing."""
        if not self.answer.done():
            return None
        assert isinstance(self.answer.exception(), FarError | None), self.answer.exception()
        return not self.answer.exception()


class Update:
    """The vehicle is three epochs behind."""

    model, every_nth = "srf", 5

    def begin(self, rig):
        rig.fleet.issue("lost", "air", peers=["ground"])
        rig.fleet.revoke("lost")
        for _ in range(3):
            rig.fleet.new_epoch()
        rig.ground.update(rig.fleet.update())

    def over(self, rig):
        stored = rig.ground.node.delivers
        return rig.air.run and (rig.air.run.setup.node.serial == rig.fleet.serial or not stored)

    def state(self, rig):
        assert all(each.run.setup.node == each.node for each in rig.machines)
        return [(each.node.epoch, each.node.serial, len(each.node.revoked)) for each in rig.machines]

    def told(self):
        return None


ACTIONS = {
    "cipher": Change("srf", "both", 5, shared={"cipher": "aes-256-gcm"}),
    "srf channel": Change("srf", "both", 27, shared={"channel": 3}),
    "sik air rate and power": Change("sik", "both", 17, shared={"air_rate": 128_000, "power_dbm": 11}),
    "air's own settings": Change("srf", "change", 9, line="compression = false\n"),
    "fleet update": Update(),
}


@pytest.mark.timeout(3600 if EVERY else 600)
@pytest.mark.parametrize("name", ACTIONS)
def test_both_ends_change_or_neither_and_the_link_returns(name, tmp_path, monkeypatch):
    action, numbers = ACTIONS[name], count()

    def attempt(step=None, fault=None):
        folder = tmp_path / str(next(numbers))
        with rigged(folder, monkeypatch, model=action.model) as rig:
            before, began = action.state(rig.connect()), rig.clock.now
            rig.steps.clear()
            rig.faults = {step: FAULTS[fault]} if fault else {}
            action.begin(rig)
            quiet = 0

            def ended():
                nonlocal quiet
                quiet = quiet + 1 if action.over(rig) and rig.carries_frames() else 0
                return quiet > 12

            assert rig.until(ended, LONGEST), f"no link after a cut of the {fault} at {step}: {rig.steps[step or 0]}"
            assert not rig.faults, "the fault never came"
            outcome = before, action.state(rig), rig.steps, rig.clock.now - began
        shutil.rmtree(folder)
        return outcome

    old, new, steps, usual = attempt()
    assert old != new and action.told() is not False
    faults, kept, times = list(FAULTS), [], []
    cases = [(step, fault) for step in range(len(steps)) for fault in faults]
    if not EVERY:
        cases = [(step, faults[at % len(faults)]) for at, step in enumerate(range(0, len(steps), action.every_nth))]
    for step, fault in cases:
        _, state, _, seconds = attempt(step, fault)
        allowed = {None: (old, new), True: (new,), False: (old,)}[action.told()]
        assert state in allowed, f"a cut of the {fault} at step {step}: {steps[step]}"
        kept.append(state == new)
        times.append(seconds)
    assert any(kept) and (isinstance(action, Update) or not all(kept))
    print(
        f"\n{name}: {len(steps)} steps, {len(cases)} cuts, {sum(kept)} kept; "
        f"linked after {usual:.0f} s with no cut, and {max(times):.0f} s at worst"
    )
