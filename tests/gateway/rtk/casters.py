"""Casters on loopback."""

import base64
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

from rfbench.vehicle.rtk import Base

USER, PASSWORD = "surveyor", "s3cret: pass@word"
TABLE = """CAS;127.0.0.1;2101;test;test;0;CHE;0;0;;0;none
STR;FAR;Sydney;RTCM 3.2;1074(1);2;GPS+GLO;net;AUS;-33.87;151.21;0;0;rx;none;B;N;4000;none
STR;RAW;Zurich;RAW;;2;GPS;net;CHE;47.39;8.54;0;0;rx;none;N;N;4000;none
STR;VRS;Network;RTCM3;1074(1);2;GPS;net;CHE;0.00;0.00;1;1;rx;none;B;Y;4000;none
STR;NEAR;<b>Z\x1bug</b>;RTCM 3.3;1074(1);2;GPS+GAL;net;CHE;47.17;8.52;0;0;rx;none;B;N;4000;none
STR;ODD;;;;;;;;nan;x
ENDSOURCETABLE
""".replace("\n", "\r\n").encode()


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            head = b"".join(iter(lambda: self.rfile.readline() or b"\r\n", b"\r\n")).decode()
            self.server.requests.append(head)
            self.answer(head.split()[1][1:], head)

    def answer(self, mount, head):
        old = self.server.version == 1
        if mount not in ("NEAR", "VRS", "NOISE", "BRIEF"):
            kind = b"HTTP/1.1 200 OK\r\nContent-Type: gnss/sourcetable\r\nContent-Length: %d\r\n" % len(TABLE)
            table = (b"SOURCETABLE 200 OK\r\n" if old else kind) + b"\r\n" + TABLE
            return self.wfile.write(table if old or not mount else b"HTTP/1.1 404 Not Found\r\n\r\n")
        if base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode() not in head:
            return self.wfile.write(b"HTTP/1.%d 401 Unauthorized\r\n" % (not old) + head.encode())
        self.wfile.write(b"ICY 200 OK\r\n" if old else b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        if mount == "VRS":
            if not (sentence := self.rfile.readline()):
                return
            self.server.positions.append(sentence.decode())
        while not self.server.stopping.wait(self.server.period):
            epoch = [bytes(range(200))] * 9 if mount == "NOISE" else self.server.base.epoch()
            self.server.sent += epoch
            data = b"".join(epoch)
            for part in (data[at : at + 101] for at in range(0, len(data), 101)):
                self.wfile.write(part if old else b"%x\r\n%s\r\n" % (len(part), part))
            if mount == "BRIEF":
                return


@contextmanager
def caster(version=2, tls=None, period=0.05):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.daemon_threads, server.version, server.period, server.stopping = True, version, period, threading.Event()
        server.requests, server.positions, server.sent, server.base = [], [], [], Base()
        server.url = f"ntrip{'s' * bool(tls)}://127.0.0.1:{server.socket.getsockname()[1]}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()
