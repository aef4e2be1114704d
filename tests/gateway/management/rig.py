"""Two gateways in virtual time, whose power can fail at any step.

The links, management, its host, the files and the radios' command modes are the real code, on simulated radios. Only
the daemon's loop is stood in for. Each start of a gateway has a thread, so that one can wait for its radio while the
other goes on, and only one thread runs at a time.
"""

import random
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import tomlkit

from mavsec import files, keys
from mavsec.daemon.changes import compare
from mavsec.daemon.setup import Setup
from mavsec.link import Link
from mavsec.management.pipes import Sessions
from mavsec.operations import journal, running
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.desk import Desk
from mavsec.operations.host import Host
from mavsec.operations.node_keys import NodeKeys
from mavsec.operations.sensors import Sensors
from mavsec.radios import MODELS, setup
from rfbench.sim import End, Faults, RadioPair
from rfbench.vehicle import traffic
from tests.gateway.link.rig import Speaker

DEVICE, BAUD = "/dev/radio", 57_600
_current = threading.local()


class PowerCut(BaseException):
    pass


class Run:
    """One start of a gateway. It is also the control socket's client, and the radio's serial port."""

    name = DEVICE

    def __init__(self, machine):
        self.machine, self.rig, self.radio = machine, machine.rig, machine.radio
        self.alive, self.waiting, self.error = True, False, None
        self.work, self._inbox, self._typed = [], [], bytearray()
        self.sessions = Sessions()
        self.setup = Setup.load(machine.path)
        self._new_link()
        self.desk = Desk(self, lambda: self.setup, partial(Host, restart=machine.cut, sensors=Sensors(machine.folder)))
        self._go, self._done = threading.Semaphore(0), threading.Semaphore(0)
        self._thread = threading.Thread(target=self._live, daemon=True)
        self._thread.start()

    def turn(self):
        link, node = self.end.link, self.setup.node
        guarded = (node.peer_names, [DEVICE]) if self.armed else ()
        self.sessions.follow([(DEVICE, link, self.up)], node.peer_names, self.now(), *guarded)
        if messages := link.messages():
            self._inbox.append((self.sessions.number_of(link.correspondent), messages))
        self._go.release()
        self._done.acquire()
        if self.alive:
            self.sessions.feed(self.now())
            self.end.wake()
        if self.error:
            raise self.error

    def stop(self):
        self.alive = False
        self.end.reboot(float("inf"))

    def join(self):
        self._go.release()
        self._thread.join()

    def _live(self):
        _current.run = self
        try:
            self._go.acquire()
            while self.alive:
                while self._inbox:
                    self.step("hears")
                    self.desk.receive(*self._inbox.pop(0))
                while self.work:
                    self.work.pop(0)()
                self.desk.poll()
                air = self.setup.node.certificate.role == "air"
                self.end.link.allow_updates(
                    self.setup.config.node.managed and not self.armed if air else self.desk.carrying
                )
                self._pause()
        except PowerCut:
            pass
        except BaseException as error:
            self.error = error
        finally:
            self._done.release()

    def _pause(self):
        self._require_power()
        self._done.release()
        self._go.acquire()
        self._require_power()

    def _require_power(self):
        if not self.alive:
            raise PowerCut

    def step(self, what):
        self._require_power()
        self.rig.step(f"{self.machine.role} {what}")
        self._require_power()

    def _new_link(self):
        if old := getattr(self, "end", None):
            old.reboot(float("inf"))
        settings = self.setup.config.radio[0].settings(self.setup.probed[DEVICE])
        self.up, self.radio.host_baud = False, settings.radio.baud
        self.end = End(
            self.radio, lambda end: Link(settings, self.setup.node, random=self.rig.random.randbytes), self.now()
        )
        self.end.receive_filter = self.rig.radios.model.receive_filter()
        self.end.on_event = self._note

    def _note(self, event):
        if event.kind in ("up", "stalled", "down"):
            self.up = event.kind == "up"

    # Pipes

    @property
    def peers(self):
        return self.sessions.peers

    @property
    def armed(self):
        return self.machine.armed

    def now(self):
        return self.rig.clock.now

    def send(self, session, message):
        self.step("sends")
        self.sessions.send(session, message)

    # The control socket, and the serial port

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def status(self):
        return {"armed": self.armed, "radios": [], "endpoints": [], "tlog": None}

    def preview(self, text):
        return compare(self.setup, Setup.load(self.machine.path, text), ())

    def reload(self, force):
        self.step("reloads")
        old, self.setup = self.setup, Setup.load(self.machine.path)
        terms = [(each.link_terms(each.config.radio[0]), each.node.psk) for each in (old, self.setup)]
        if terms[0] != terms[1]:
            self._new_link()
        elif old.node != self.setup.node:
            self.end.link.update_node(self.setup.node, self.end.now)

    @contextmanager
    def released(self, device, force):
        self._require_power()
        receive, self.radio.on_receive, self.end.running = self.radio.on_receive, self._typed.extend, False
        self.waiting = True
        try:
            yield
        finally:
            self._require_power()
            self.radio.on_receive, self.end.running, self.waiting = receive, True, False
            self.end.wake()

    def set_baud(self, baud):
        self._require_power()
        self.radio.host_baud = baud

    def write(self, data):
        self.step(f"types {data!r}")
        self.radio.write(data)

    def read(self, timeout):
        end = self.now() + timeout
        while not self._typed and self.now() < end:
            self._pause()
        data = bytes(self._typed)
        self._typed.clear()
        return data


class Machine:
    def __init__(self, rig, folder, node, radio):
        self.rig, self.folder, self.radio, self.role = rig, folder, radio, node.certificate.role
        self.path, self.state = folder / "mavsec.toml", folder / "keys"
        self.armed, self.run, self.runs, self.starts_at = False, None, [], 0.0
        keys.save_node(self.state, node)
        table = {"device": DEVICE, "model": rig.radios.model.name, "baud": BAUD}
        table |= {"air_rate": rig.air_rate} if rig.air_rate else {}
        self.path.write_text(tomlkit.dumps({"node": {"state": "keys"}, "radio": [table]}))

    def cut(self, seconds=5.0, radio_too=True):
        if self.run:
            self.run.stop()
        self.run, self.starts_at = None, self.rig.clock.now + seconds
        if radio_too:
            self.radio.power_cycle()

    def turn(self):
        if not self.run and self.rig.clock.now >= self.starts_at:
            self.run = Run(self)
            self.runs.append(self.run)
        if self.run:
            self.run.turn()

    def update(self, data):
        """As `mavsec node update` does."""
        self.run.work.append(lambda: NodeKeys(self.state, ConfigFile(self.path)).update(data))

    @property
    def node(self):
        return keys.load_node(self.state)

    @property
    def link(self):
        return self.run.end.link.status(self.run.end.now)

    @property
    def settled(self):
        if not (self.run and self.run.up and not self.run.waiting and not self.run.work):
            return False
        stored = journal.load(self.state)
        return not (stored.open or stored.asking)

    @property
    def settings(self):
        """What it would start with, which must also be what it runs on."""
        stored = Setup.load(self.path)
        assert (stored.config, stored.probed) == (self.run.setup.config, self.run.setup.probed)
        assert self.radio.saved == self.radio.active and not self.radio.in_command_mode
        return self.path.read_text(), self.radio.saved


class Rig:
    def __init__(self, folder, model="srf", loss=0.0, seed=1, air_rate=None):
        self.air_rate = air_rate
        self.random = random.Random(seed)
        self.radios = RadioPair(
            model, MODELS[model].profile(baud=BAUD, air_rate=air_rate), Faults(loss=loss), seed=seed
        )
        self.clock = self.radios.clock
        self.fleet = keys.Fleet.create()
        air, ground = self.fleet.issue_pair()
        self.air = Machine(self, Path(folder, "air"), air, self.radios.air)
        self.ground = Machine(self, Path(folder, "ground"), ground, self.radios.ground)
        self.machines = self.air, self.ground
        self.steps, self.faults = [], {}
        self._speaker = Speaker()
        self.clock.every(1.0, partial(self._beat, self.air))
        self.clock.every(0.937, partial(self._beat, self.ground))

    def step(self, what):
        self.steps.append(what)
        if fault := self.faults.pop(len(self.steps) - 1, None):
            fault(self)

    def _beat(self, machine):
        if machine.run:
            machine.run.end.send(self._speaker.heartbeat())

    def fill(self, seconds, rate):
        """The vehicle sends this many bytes of telemetry a second."""
        for at, side, frame in traffic(seconds, rate):
            machine = getattr(self, side)
            self.clock.after(at, lambda machine=machine, frame=frame: machine.run and machine.run.end.send(frame))

    def until(self, done, seconds):
        end = self.clock.now + seconds
        while self.clock.now < end:
            for machine in self.machines:
                machine.turn()
            if done():
                return True
            self.clock.run(0.02 if any(machine.run and machine.run.waiting for machine in self.machines) else 0.25)
        return False

    def wait(self, seconds):
        self.until(lambda: False, seconds)

    def carries_frames(self):
        if not all(machine.settled for machine in self.machines):
            return False
        ends = [machine.run.end for machine in self.machines]
        return all(end.arrivals and end.arrivals[-1][0] > self.clock.now - 1.5 for end in ends)

    def connect(self, seconds=60):
        assert self.until(self.carries_frames, seconds), [each.run and each.link.problem for each in self.machines]
        return self

    def start(self, kind, by=None, **fields):
        run, answer = (by or self.ground).run, Future()
        run.work.append(lambda: run.desk.ask(kind, None, fields, answer))
        return answer

    def ask(self, kind, by=None, **fields):
        answer = self.start(kind, by, **fields)
        assert self.until(answer.done, 600)
        return answer.result()["fields"]


@contextmanager
def rigged(folder, monkeypatch, **options):
    write = files.write_atomic

    def write_in_steps(path, *args, **kwargs):
        run = getattr(_current, "run", None)
        if run:
            run.step(f"writes {Path(path).name}")
        write(path, *args, **kwargs)
        if run:
            run.step(f"has written {Path(path).name}")

    with monkeypatch.context() as patch:
        patch.setattr(files, "write_atomic", write_in_steps)
        patch.setattr(running, "Client", lambda path: _current.run)
        patch.setattr(setup, "SerialPort", lambda device: _current.run)
        rig = Rig(folder, **options)
        try:
            yield rig
        finally:
            for run in (*rig.air.runs, *rig.ground.runs):
                run.alive = False
                run.join()
