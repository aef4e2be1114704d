"""Whole gateways in virtual time, from endpoint to endpoint.

The settings, keys, parsers, router, guard, links and status are the daemon's own code. Only the event loop and the
devices are stood in for: a radio's device is a simulated radio, and an endpoint's is a `Party`.
"""

import asyncio
import contextvars
import itertools
import operator
import queue
import random
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

import tomlkit

from mavsec import doctor, keys
from mavsec.daemon import devices, endpoint, transceiver
from mavsec.daemon.gateway import Gateway
from mavsec.daemon.logs import Recent
from mavsec.daemon.methods import Methods
from mavsec.daemon.setup import Setup
from mavsec.endpoints import Transport
from mavsec.radios import MODELS
from mavsec.system import clock as system_clock
from mavsec.system import threads
from rfbench.sim import Clock, RadioNet, RadioPair
from tests.gateway.frames import Voice, kind

BAUD, NETWORK_BAUD = 57_600, 460_800
RUNNING = contextvars.ContextVar("the machine whose code runs", default=None)


class Loop(asyncio.AbstractEventLoop):
    """Runs callbacks and tasks as actions of the simulator's clock."""

    def __init__(self, clock):
        self.clock, self.errors = clock, []

    def time(self):
        return self.clock.now

    def call_at(self, when, callback, *args, context=None):
        context = context or contextvars.copy_context()
        handle, machine = Handle(partial(context.run, callback, *args)), context.get(RUNNING)
        run = partial(machine.execute, handle.run) if machine else handle.run
        self.clock.at(when + 1e-9, run)  # so that rounding never wakes a link before its deadline
        return handle

    def call_later(self, delay, callback, *args, context=None):
        return self.call_at(self.time() + delay, callback, *args, context=context)

    def call_soon(self, callback, *args, context=None):
        return self.call_later(0, callback, *args, context=context)

    call_soon_threadsafe = call_soon

    def create_future(self):
        return asyncio.Future(loop=self)

    def create_task(self, coroutine, **options):
        return asyncio.Task(coroutine, loop=self, **options)

    def call_exception_handler(self, context):
        self.errors.append(context)

    def get_debug(self):
        return False

    def is_closed(self):
        return False

    def is_running(self):
        return True


class Handle:
    def __init__(self, action):
        self._action = action

    def run(self):
        if self._action:
            self._action()

    def cancel(self):
        self._action = None


class Plug:
    """What a transport has open: a channel to the gateway."""

    datagrams, frame_time, arrived, listener = False, 0.1, 0.0, None

    def __init__(self, name, clock, write, execute=operator.call):
        self.name, self.clock, self.write, self._execute = name, clock, write, execute

    def send(self, data, source, now):
        self.write(data)

    def give(self, data, waited=0.0):
        self._execute(partial(self._hand_over, data, self.clock.now - waited))

    def _hand_over(self, data, arrived):
        if self.listener:
            self.arrived = arrived
            self.listener.received(data)
            self.listener.drained()


class Socket(Transport):
    def __init__(self, plugs, address, label, attach, flow_control=False):
        super().__init__(address, label, attach)
        found = plugs[address.host]
        self._plugs = found if isinstance(found, list) else [found]  # a server has one for each caller

    async def _serve(self):
        listeners = [self.attach(plug) for plug in self._plugs]
        for plug, listener in zip(self._plugs, listeners, strict=True):
            plug.listener = listener
        self._opened()
        try:
            await asyncio.Future()
        finally:
            for plug, listener in zip(self._plugs, listeners, strict=True):
                plug.listener = None
                listener.closed()


class Party:
    """An autopilot or a program at an endpoint. It keeps each frame that it is sent, with the time."""

    def __init__(self, name, clock, system, component, execute=operator.call):
        self.voice, self.arrivals, self.on_frame, self.talking = Voice(system, component), [], None, True
        self.clock, self.plug = clock, Plug(name, clock, self._take, execute)

    def _take(self, frame):
        self.arrivals.append((self.clock.now, frame))
        if self.on_frame:
            self.clock.after(0.001, partial(self.on_frame, frame))

    def send(self, frame, waited=0.0):
        if self.talking:
            self.plug.give(frame, waited)
        return frame

    def every(self, period, make):
        self.clock.every(period, lambda: self.send(make()))

    @property
    def frames(self):
        return [frame for _, frame in self.arrivals]

    def of(self, name):
        return [frame for frame in self.frames if kind(frame) == name]


class Machine:
    """One gateway. Add its radios and parties, and then start it."""

    def __init__(self, field, name):
        self.field, self.name, self.path = field, name, field.folder / name / "mavsec.toml"
        self.settings = {"node": {"state": "keys"}, "radio": [], "endpoint": []}
        self.gateway = self.node = self._held = None
        field.machines.append(self)

    def execute(self, action):
        """Runs some of the gateway's code: now, or when its stall is over."""
        if self._held is not None:
            return self._held.append(action)
        outer = RUNNING.set(self)
        try:
            action()
        finally:
            RUNNING.reset(outer)

    def stall(self, seconds):
        """Its timers and its input wait, as they do on a busy host."""

        def resume():
            held, self._held = self._held, None
            for action in held:
                self.execute(action)

        self._held = []
        self.field.clock.after(seconds, resume)

    def radio(self, radio, model, **settings):
        device = str(self.field.folder / f"radio{next(self.field.numbers)}")
        plug = self.field.plugs[device] = Plug(device, self.field.clock, radio.write, self.execute)
        radio.on_receive = plug.give
        self.settings["radio"].append({"device": device, "model": model, "baud": BAUD, "probe": False, **settings})

    def party(self, system, component, **settings):
        device = str(self.field.folder / f"port{next(self.field.numbers)}")
        party = Party(device, self.field.clock, system, component, self.execute)
        self.field.plugs[device] = party.plug
        self.settings["endpoint"].append({"url": f"serial:{device}:115200", **settings})
        return party

    def start(self):
        self.gateway = gateway = Gateway(self._save())
        self._methods = Methods(gateway, Recent(queue.Queue()), None)
        self.execute(gateway.start)
        clock = self.field.clock
        clock.every(1.0, partial(self.execute, lambda: self.gateway is gateway and gateway.tick(clock.now)))

    def stop(self):
        if gateway := self.gateway:
            self.gateway = None
            self.field.wait_for(gateway.stop())

    def reload(self, force=False):
        """With its `settings` and its `node` as they are now."""
        return self.field.wait_for(self.gateway.apply(self._save(), force))

    def call(self, method, **params):
        return self.field.wait_for(self._methods.table()[method](None, **params))

    def status(self):
        return self.call("status")

    def links(self):
        return [radio["link"] for radio in self.status()["radios"]]

    def verdict(self, seconds=10):
        statuses = [self.field.run(1) or self.status() for _ in range(seconds)]
        return doctor.preflight(self.gateway.setup.config, statuses)

    def _save(self):
        keys.save_node(self.path.parent / "keys", self.node, overwrite=True)
        self.path.write_text(tomlkit.dumps(self.settings))
        return Setup.load(self.path)


class Field:
    """A ground with a station, and the vehicles that are added. Autopilots and the station send heartbeats."""

    def __init__(self, folder, seed):
        self.folder, self.seed, self.clock, self.random = folder, seed, Clock(), random.Random(seed)
        self.loop, self.plugs, self.machines, self.numbers = Loop(self.clock), {}, [], itertools.count()
        self.fleet = keys.Fleet.create(self.random.randbytes)
        self.ground = Machine(self, "ground")
        self.ground.node = self.fleet.issue("ground", "ground")
        self.station = self.ground.party(255, 190, renumber=False)
        self.station.every(0.97, self.station.voice.station)
        self.run = self.clock.run

    def vehicle(self, name="air", system=1, models=("sik",), node=None):
        """With a pair of radios of its own for each model."""
        air = Machine(self, name)
        air.node = node or self.fleet.issue(name, "air", peers=["ground"])
        air.autopilot, air.armed, air.paths = air.party(system, 1), False, []
        air.autopilot.every(1.0, lambda: air.autopilot.voice.autopilot(armed=air.armed))
        for model in models:
            air.radios = RadioPair(model, MODELS[model].profile(BAUD), seed=self.seed, clock=self.clock)
            air.paths.append(air.radios)
            air.radio(air.radios.air, model)
            self.ground.radio(air.radios.ground, model, name=f"{name}-{model}")
        return air

    def flock(self, systems, /, **settings):
        """Vehicles, by name with their system ids, that share one radio of the ground's."""
        net = RadioNet(list(systems), "srf", MODELS["srf"].profile(BAUD), seed=self.seed, clock=self.clock)
        self.ground.radio(net.ground, "srf", name="srf", shared=True, **settings)
        vehicles = [self.vehicle(name, system, ()) for name, system in systems.items()]
        for air, radio in zip(vehicles, net.vehicles, strict=True):
            air.radio(radio, "srf")
        return vehicles

    def network(self, vehicles, delay):
        """A UDP port of the ground's, which these vehicles call."""

        def socket(machine, scheme, **settings):
            host = f"host{next(self.numbers)}"
            table = {"device": f"{scheme}:{host}:14600", "model": "serial", "baud": NETWORK_BAUD, **settings}
            machine.settings["radio"].append(table)
            return host

        def wire(sender, receiver):
            sender.write = lambda data: self.clock.after(delay, partial(receiver.give, data))

        port = socket(self.ground, "udpin", shared=len(vehicles) > 1)
        self.plugs[port] = [Plug(air.name, self.clock, None, self.ground.execute) for air in vehicles]
        for air, caller in zip(vehicles, self.plugs[port], strict=True):
            own = self.plugs[socket(air, "udpout")] = Plug(port, self.clock, None, air.execute)
            wire(own, caller)
            wire(caller, own)

    def start(self, *later):
        """Starts all gateways but those, and runs until their links are up and their parties are heard."""
        self.ground.node = self.ground.node.updated(self.fleet.update())
        for machine in self.machines:
            if machine not in later:
                machine.start()
        self.connect()

    def connect(self):
        vehicles = [machine for machine in self.machines[1:] if machine.gateway]
        for _ in range(120):
            self.run(1)
            if all(link["state"] == "up" for air in vehicles for link in air.links()):
                return self.run(3)
        raise AssertionError("the links never came up")

    def wait_for(self, coroutine):
        task = self.loop.create_task(coroutine)
        assert self.clock.run_until(task.done, 10)
        return task.result()


@contextmanager
def field_in(folder, monkeypatch, seed=1):
    field = Field(folder, seed)
    inline = SimpleNamespace(Thread=lambda target, daemon: SimpleNamespace(start=target))
    with monkeypatch.context() as patch:
        patch.setattr(system_clock, "now", field.loop.time)
        patch.setattr(threads, "threading", inline)
        patch.setattr(devices, "Link", partial(devices.Link, random=field.random.randbytes))
        for module in (endpoint, transceiver):
            patch.setattr(module, "make_transport", partial(Socket, field.plugs))
        asyncio._set_running_loop(field.loop)
        try:
            yield field
            assert field.loop.errors == []
        finally:
            for machine in field.machines:
                machine.stop()
            asyncio._set_running_loop(None)
