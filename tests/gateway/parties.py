"""Real gateway processes, and the programs and devices that talk to them. Everything is on loopback or a pty."""

import contextlib
import os
import socket
import subprocess
import sys
import time

import tomlkit

from mavsec.control import Client, NotRunningError
from tests.gateway.frames import Voice, kind, split

HOST = "127.0.0.1"
PATIENCE = 60


def until(condition, pause=0.01):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return result


def free_port():
    """One that is free for UDP and TCP."""
    while True:
        with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp, contextlib.suppress(OSError):
            tcp.bind((HOST, 0))
            udp.bind(tcp.getsockname())
            return tcp.getsockname()[1]


def both_ways(autopilot, station):
    station.reach(autopilot, Voice(255, 190).station)
    autopilot.reach(station, Voice().autopilot)
    station.reach(autopilot, Voice(255, 190).command)


class Daemon:
    def __init__(self, config, settings, environment=None, stderr=None):
        self.config, self.settings = config, settings
        self.save()
        with config.with_suffix(".log").open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "mavsec", "run", "--config", config],
                stdin=subprocess.DEVNULL,
                stderr=stderr or log,
                env=os.environ | (environment or {}),
            )

    def save(self):
        self.config.write_text(tomlkit.dumps(self.settings))

    @property
    def log(self):
        return self.config.with_suffix(".log").read_text()

    def client(self):
        return Client(self.config, PATIENCE)

    def status(self):
        with self.client() as client:
            return client.status()

    def endpoint(self, index=0):
        return self.status()["endpoints"][index]

    def radio(self):
        return self.status()["radios"][0]

    def reload(self, force=False):
        self.save()
        with self.client() as client:
            outcome = client.reload(force)
        self.wait()
        return outcome

    def wait(self):
        """Until it has tried to open everything."""

        def ready():
            assert self.process.poll() is None, self.log
            with contextlib.suppress(NotRunningError):
                status = self.status()
                return all(
                    part["state"] not in ("opening", "probing") for part in status["endpoints"] + status["radios"]
                )

        until(ready, 0.05)
        return self

    def wait_for_link(self, state="up"):
        until(lambda: self.radio()["link"]["state"] == state, 0.05)

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()


class Party:
    """Keeps every frame that it is sent, and fails if it is sent anything else."""

    def __init__(self):
        self._frames, self._rest = [], b""

    @property
    def frames(self):
        with contextlib.suppress(BlockingIOError, ConnectionError):
            while data := self._read():
                frames, self._rest = split(self._rest + data)
                self._frames += frames
        return self._frames

    def introduce(self):
        """Lets the gateway know where to send."""

    def of(self, name):
        return [frame for frame in self.frames if kind(frame) == name]

    def expect(self, frame):
        until(lambda: frame in self.frames, 0.002)

    def reach(self, other, make):
        """Sends new frames until one arrives."""
        sent = set()

        def arrived():
            frame = make()
            sent.add(frame)
            other.introduce()
            self.send(frame)
            time.sleep(0.05)
            return sent.intersection(other.frames[start:])

        start = len(other.frames)
        until(arrived)


class Udp(Party):
    """Sends to `port`, or without one to whoever last sent to it."""

    def __init__(self, port=None, host=HOST):
        super().__init__()
        self.socket = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        self.socket.bind((host, 0))
        self.socket.setblocking(False)
        self.port = self.socket.getsockname()[1]
        self.peer, self._calls = port and (host, port), bool(port)

    def send(self, data):
        self.socket.sendto(data, self.peer)

    def introduce(self):
        if self._calls:
            self.send(b"")

    def _read(self):
        data, self.peer = self.socket.recvfrom(65_535)
        return data

    def close(self):
        self.socket.close()


class Tcp(Party):
    def __init__(self, sock):
        super().__init__()
        self.socket = sock
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(None)

    def send(self, data):
        self.socket.sendall(data)

    def _read(self):
        return self.socket.recv(65_536, socket.MSG_DONTWAIT)

    def close(self):
        self.socket.close()


class Serial(Party):
    """A device that can be unplugged, behind a link with a fixed name as in /dev/serial/by-id."""

    def __init__(self, path):
        super().__init__()
        self.path, self.url, self._open = path, f"serial:{path}:115200", []
        self.plug()

    def plug(self):
        """The name leads to a new device, whether or not the old one is gone."""
        import tty  # the link's tests load this file on Windows too

        self.master, self.slave = os.openpty()
        self._open += self.master, self.slave
        self._rest = b""
        tty.setraw(self.slave)
        os.set_blocking(self.master, False)
        self.path.with_suffix(".new").symlink_to(os.ttyname(self.slave))
        self.path.with_suffix(".new").replace(self.path)

    def close(self):
        self.path.unlink(missing_ok=True)
        while self._open:
            os.close(self._open.pop())

    def send(self, data):
        while data:
            try:
                data = data[os.write(self.master, data) :]
            except BlockingIOError:
                time.sleep(0.001)

    def _read(self):
        return os.read(self.master, 65_536)


class World:
    """Makes gateways and parties, and ends them."""

    def __init__(self, folder, stack):
        self.folder, self._stack, self._daemons = folder, stack, []

    def keep(self, thing):
        self._stack.callback(thing.close)
        return thing

    def start(self, *endpoints, wait=True, environment=None, stderr=None, **settings):
        """An endpoint is a URL or a table."""
        tables = [{"url": each} if isinstance(each, str) else each for each in endpoints]
        config = self.folder / f"gateway{len(self._daemons)}.toml"
        daemon = Daemon(config, {"endpoint": tables, **settings}, environment, stderr)
        self._daemons.append(daemon)
        self._stack.callback(self._end, daemon)
        return daemon.wait() if wait else daemon

    def udp(self, port=None, host=HOST):
        return self.keep(Udp(port, host))

    def tcp(self, port, host=HOST):
        return self.keep(Tcp(socket.create_connection((host, port), PATIENCE)))

    def serial(self, name="device"):
        return self.keep(Serial(self.folder / name))

    def caller(self, **settings):
        """A party, and the table of a `udpin:` endpoint for it."""
        port = free_port()
        return self.udp(port), {"url": f"udpin:{HOST}:{port}", **settings}

    def listener(self, **settings):
        """A party, and the table of a `udpout:` endpoint for it."""
        party = self.udp()
        return party, {"url": f"udpout:{HOST}:{party.port}", **settings}

    @staticmethod
    def _end(daemon):
        if daemon.process.poll() is None:
            assert daemon.stop() == 0, daemon.log
        assert "Traceback" not in daemon.log, daemon.log


@contextlib.contextmanager
def world_in(folder):
    with contextlib.ExitStack() as stack:
        yield World(folder, stack)


@contextlib.contextmanager
def without_privileges():
    """Root may open anything, so root becomes nobody for the block."""
    user = os.geteuid()
    os.seteuid(user or 65_534)
    try:
        yield
    finally:
        os.seteuid(user)
