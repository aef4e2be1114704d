"""Hours of loss, fades, bit errors, delay, outages, withheld packets, reboots and rekeys, in virtual time."""

import gc
import random
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from types import ModuleType

from mavsec.link import Settings
from mavsec.radios import MODELS
from rfbench.audit import Audit
from rfbench.sim import Faults, RadioPair, SecurePair
from rfbench.vehicle import traffic

ROUND = 240
"""Seconds of traffic, played over and over."""

_RATE = 500
_HEALING = 10.0


@dataclass
class Outcome:
    arrived: int = 0
    violations: list[str] = field(default_factory=list)
    faults: Counter[str] = field(default_factory=Counter)
    events: Counter[str] = field(default_factory=Counter)
    unhealed: int = 0
    """Rounds after which the link was not up, though the channel had been clean for ten seconds."""
    objects: list[int] = field(default_factory=list)
    """The objects that the two links hold after each round."""


def _weather(rng: random.Random) -> Faults:
    return Faults(
        loss=rng.choice([0, 0, 0.02, 0.1, 0.25, 0.5, 0.7]),
        burst=rng.choice([1, 3, 10]),
        corruption=rng.choice([0, 0.005]),
        bit_errors=rng.choice([0, 0, 0, 1e-3]),
        fade=rng.choice([0, 0, 0, 1.5]),
        clear=1.5,
        only=rng.choice([None, None, "air", "ground"]),
        delay=rng.choice([0, 0, 0, 0.3]),
    )


def held(*roots: object) -> int:
    """Counts all that these refer to, at any depth. Code is not followed, since it leads everywhere."""
    seen: set[int] = set()
    layer = list(roots)
    while layer:
        fresh = {id(each): each for each in layer if id(each) not in seen and _is_data(each)}
        seen.update(fresh)
        layer = gc.get_referents(*fresh.values())
    return len(seen)


def _is_data(thing: object) -> bool:
    return not (callable(thing) or isinstance(thing, ModuleType))


def soak(hours: float, seed: int, model: str = "srf") -> Outcome:
    rng, outcome = random.Random(seed), Outcome()
    radios = RadioPair(model, MODELS[model].profile(baud=57600), seed=seed)
    pair = SecurePair(radios, Settings(radios.profile, padding=radios.model.padding, rekey_seconds=60), drift=100e-6)
    for end in (pair.air, pair.ground):
        end.on_event = lambda event: outcome.events.update([event.kind])
    audit, sends = Audit(pair, seed), traffic(ROUND, _RATE, seed)

    def trouble() -> float:
        """Starts one, and returns how long it lasts."""
        end, seconds = rng.choice([pair.air, pair.ground]), rng.choice([0.3, 1.5, 4, 20, 70]) * rng.uniform(0.7, 1.3)
        name, start = rng.choice(
            [
                ("outage", partial(radios.outage, seconds)),
                ("one-way outage", partial(end.radio.outage, seconds)),
                ("withheld", partial(end.radio.withhold, seconds)),
                ("reboot", partial(end.reboot, seconds / 10)),
            ]
        )
        outcome.faults[name] += 1
        start()
        return seconds

    for _ in range(round(hours * 3600 / ROUND)):
        audit.play(sends)
        ends_at = pair.now + ROUND
        while pair.now < ends_at - 130:
            radios.faults = _weather(rng)
            pair.run(trouble() + rng.uniform(0.1, 20))
        pair.run(ends_at - _HEALING - pair.now)
        radios.faults = Faults()
        pair.run(_HEALING)
        outcome.unhealed += any(end.link.status(end.now).state != "up" for end in (pair.air, pair.ground))
        outcome.objects.append(held(pair.air.link, pair.ground.link))
    outcome.arrived, outcome.violations = audit.arrived, audit.violations
    return outcome
