"""A real log, from a Linux air gateway through simulated SiKs and mavsec-ground.exe to a station on UDP 14550."""

import json
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psutil

from mavsec import keys
from rfbench.logs import schedule
from rfbench.sim import PtyRadios, RadioPair
from tests.gateway.parties import until
from tests.gateway.web.support import PASSWORD, Visitor, answers
from tools.windows.flight import Flight, started
from tools.windows.wine import PORTS


def test_a_flight(wine, typed, folder, shared):
    log, window = shared("logs/copter-v2-ground.tlog"), folder / "window.txt"
    keys.pair(folder)
    with ExitStack() as stack:
        ptys = stack.enter_context(PtyRadios(RadioPair("sik", seed=1), folder))
        flight = stack.enter_context(closing(Flight(ptys.radios, station_port=14550)))
        (air := folder / "air.toml").write_text(flight.settings(flight.air, "air", str(ptys.air)))
        stack.enter_context(started([sys.executable, "-m", "mavsec", "run", "--config", air], folder / "air.log"))
        wine.plug(PORTS[0], ptys.ground)
        command = wine.command("mavsec-ground.exe", folder / "ground", "--device", PORTS[0])
        ground = stack.enter_context(started(command, window, wine.environment))

        def while_flying(work):
            with ThreadPoolExecutor() as pool:
                done = pool.submit(work)
                while not done.done():
                    flight.run(0.1)
            return done.result()

        until(lambda: "Linked to air, encrypted" in window.read_text(), 0.5)
        settings = wine.settings / "mavsec.toml"
        settings.write_text(settings.read_text().replace(':14550"', ':14550"\nrenumber = false'))
        typed("mavsec reload")
        flight.connect()
        audit = flight.audit()
        audit.play(schedule(log, 22, start=0.4))
        figures = audit.measure(20, 2, 3)
        assert audit.arrived > 500 and not audit.violations
        assert (figures.delivered, figures.commands_answered) == (1, 1)

        [radio] = json.loads(while_flying(lambda: typed("mavsec status --json")))["radios"]
        assert (radio["device"], radio["link"]["state"], radio["link"]["handshakes"]) == (PORTS[0], "up", 1)
        assert PORTS[0] in while_flying(lambda: typed("mavsec status"))
        for line in ("mavsec doctor --json", "mavsec preflight --seconds 2 --json"):
            assert "not_running" not in json.dumps(json.loads(while_flying(lambda line=line: typed(line, None))))
        assert "already running" in typed("mavsec run", 1)

        page, code = until(lambda: re.search(r"Page: (\S+)/login\?code=([\w-]+)", window.read_text())).groups()
        until(lambda: answers(page))
        with Visitor(page) as visitor:
            assert visitor.get("/api/status").status_code == 401
            assert visitor.post("/login", data={"code": code, "password": PASSWORD, "again": PASSWORD}).is_redirect
            assert visitor.log_in().link()["state"] == "up"
            assert [visitor.get(path).status_code for path in ("/", "/settings", "/keys", "/tools")] == [200] * 4

            settings.write_text(f'{settings.read_text()}\n[tlog]\nfolder = "logs"\n')
            typed("mavsec reload")
            [tlog] = while_flying(
                lambda: until(lambda: [each for each in visitor.ok("GET", "/api/tlogs") if each["size"]])
            )
            assert visitor.get(f"/api/tlogs/{tlog['name']}").content
            assert visitor.link()["handshakes"] == 1

        ptys.unplug("ground")
        until(lambda: "Waiting for the radio" in window.read_text().rpartition("Linked")[2])
        ptys.replug("ground")
        until(lambda: "Linked" in window.read_text().rpartition("Waiting for the radio")[2])

        [python] = [each for each in psutil.process_iter(["cmdline"]) if is_routine(each, wine)]
        python.send_signal(signal.SIGINT)  # which Wine makes a Ctrl-C
        assert ground.wait(60) == 0
    assert (wine.settings / "mavsec.log").read_text().endswith("stopped\n")
    assert "Traceback" not in window.read_text() + (wine.settings / "mavsec.log").read_text()


def is_routine(process, wine):
    command = process.info["cmdline"] or [""]
    ours = command[0] == wine.path(wine.folder / "python/python.exe") and "ground" in command
    return ours and process.environ().get("WINEPREFIX") == wine.environment["WINEPREFIX"]
