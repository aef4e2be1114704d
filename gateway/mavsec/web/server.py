"""Serves the page, and does its work of every second."""

import asyncio
import logging
import socket
import ssl
import threading
from asyncio import sslproto
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import uvicorn

from mavsec.config.address import host_and_port, join_host
from mavsec.errors import MavsecError
from mavsec.operations import access, store
from mavsec.web import tls
from mavsec.web.app import create_app
from mavsec.web.connections import Connection
from mavsec.web.monitor import PERIOD
from mavsec.web.site import Site

log = logging.getLogger(__name__)

_RESTART_WAIT = 10.0
_SPARE_PORTS = 20
_TLS_BUFFER = 32 << 10
"""For each connection. asyncio's own 256 kB would let a flood add a third to the page's memory."""


class _Listener(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals end the `Server`, which may outlive several listeners."""
        yield


class Server:
    def __init__(self, site: Site) -> None:
        self._site, self._app = site, create_app(site)
        self._stopping = threading.Event()
        self._listener: _Listener | None = None
        self._wanted = site.listen

    def run(self) -> None:
        """Until `stop`. Raises MavsecError if it cannot listen."""
        self._offer_code()
        with ExitStack() as stack:
            stack.callback(self._site.bench.close)
            stack.callback(self._site.air_fetcher.close)
            stack.callback(self._stopping.set)
            self._site.air_fetcher.resume()
            watches = self._watch_gateway, self._watch_settings, self._watch_air
            for work in (*watches, self._site.device.follow, self._site.sessions.age):
                threading.Thread(target=self._repeat, args=(work,), daemon=True).start()
            asyncio.run(self._serve())

    def stop(self) -> None:
        """From any thread, or a signal handler."""
        self._stopping.set()
        if self._listener:
            self._listener.should_exit = True

    async def _serve(self) -> None:
        while not self._stopping.is_set():
            self._site.listen = self._wanted = self._site.wanted_listen()
            try:
                sockets, config = self._bind(), self._configure()
            except MavsecError as error:
                try:
                    self._site.settings.roll_back(False, str(error))
                except MavsecError:
                    raise error from None
                if self._site.supervised:  # the gateway is about to start the page again, on the old settings
                    await asyncio.to_thread(self._stopping.wait, _RESTART_WAIT)
                    return
                continue
            self._listener = _Listener(config)
            self._listener.should_exit = self._stopping.is_set()
            log.info("serving %s://%s", "https" if self._site.secure else "http", self._site.listen)
            await self._listener.serve(sockets)

    def _bind(self) -> list[socket.socket]:
        """On a laptop another program may have the port, so the page takes a free one, and notes which."""
        site = self._site
        if not site.laptop:
            return _bind(site.listen)
        host, port = host_and_port(site.listen)
        spares = [join_host(each, port + step) for each in (host, "127.0.0.1") for step in range(_SPARE_PORTS)]
        for listen in spares if site.settings.seconds_left is None else [site.listen]:
            with suppress(MavsecError, ValueError):
                sockets, site.listen = _bind(listen), listen
                with suppress(MavsecError):
                    store.write(site.folder / access.ADDRESS_FILE, {"listen": listen})
                return sockets
        return _bind(site.listen)

    def _configure(self) -> uvicorn.Config:
        certificate = tls.certificate(self._site.folder) if self._site.secure else None
        config = uvicorn.Config(
            self._app,
            http=Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
            ssl_certfile=certificate,
            ssl_ciphers="ECDHE+AESGCM:ECDHE+CHACHA20",
        )
        try:
            config.load()
        except OSError:
            raise MavsecError(f"cannot use {certificate}; remove it, and the page makes a new one") from None
        if config.ssl:
            sslproto.SSLProtocol.max_size = _TLS_BUFFER
            config.ssl.minimum_version = ssl.TLSVersion.TLSv1_2
            log.info("the certificate's SHA-256 is %s", tls.fingerprint(self._site.folder))
        return config

    def _offer_code(self) -> None:
        """The log names the file and not the code, since more people may read the log."""
        folder = self._site.folder
        if not self._site.appliance and not access.has_password(folder):
            if access.stored_code(folder) is None:
                access.new_code(folder)
            log.warning("no password yet: run `mavsec passwd`, or enter the code in %s", folder / access.CODE_FILE)

    def _watch_gateway(self) -> None:
        self._site.monitor.sample()
        if status := self._site.monitor.snapshot.status:
            self._site.journal.follow(status)

    def _watch_air(self) -> None:
        site = self._site
        site.air.follow(site.monitor.snapshot.status)
        site.rollouts.follow(site.node, {peer: each.status for peer, each in site.air.answers.copy().items()})

    def _watch_settings(self) -> None:
        self._site.settings.expire()
        if self._listener and self._site.wanted_listen() != self._wanted and not self._site.supervised:
            self._listener.should_exit = True

    def _repeat(self, work: Callable[[], None]) -> None:
        reported = None
        while True:
            try:
                work()
            except Exception as error:
                if str(error) != reported:
                    log.error("%s", error, exc_info=not isinstance(error, MavsecError))
                reported = str(error)
            if self._stopping.wait(PERIOD):
                return


def _bind(listen: str) -> list[socket.socket]:
    """On each address that the name has, and this machine can use."""
    sockets, cause = [], ""
    with suppress(OSError):
        cause = "the name is unknown"
        found = socket.getaddrinfo(*host_and_port(listen), type=socket.SOCK_STREAM)
        for family, address in {(each[0], each[4]) for each in found}:
            try:
                both = address[0] == "::" and socket.has_dualstack_ipv6()
                sockets.append(socket.create_server(address, family=family, dualstack_ipv6=both))
                sockets[-1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            except OSError as error:
                cause = str(error.strerror).partition(" (")[0].lower()
    if not sockets:
        raise MavsecError(f"the page cannot listen on {listen}: {cause}")
    return sockets
