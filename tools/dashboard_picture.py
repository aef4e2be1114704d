"""Takes the guide's picture of the dashboard: a simulated flight over simulated SiK radios."""

import secrets
import shutil
import socket
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from mavsec.radios import MODELS
from mavsec.system.interrupts import stopping_like_ctrl_c
from mavsec.web import access
from mavsec.web.monitor import CHART_SECONDS
from rfbench.demo import Host, Rig, free_port
from rfbench.sim import Faults, RadioPair
from rfbench.vehicle import Station, Vehicle


@stopping_like_ctrl_c()
def main(picture: Path) -> None:
    listen, password = f"127.0.0.1:{free_port(socket.SOCK_STREAM)}", secrets.token_hex()
    radios = RadioPair("sik", MODELS["sik"].profile(), Faults(loss=0.003))
    ground = {"web": {"enabled": True, "listen": listen}, "radio": {"name": "telemetry"}}
    with (
        Rig(radios, ground=ground) as rig,
        Host(Vehicle(), rig.air.address),
        Host(Station(), rig.ground.address),
        sync_playwright() as playwright,
    ):
        access.set_password(access.default_folder(rig.ground.config), password)
        time.sleep(CHART_SECONDS + 10)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1200, "height": 800})
        tab.goto(f"http://{listen}/")
        tab.fill("[name=password]", password)
        tab.keyboard.press("Enter")
        tab.wait_for_selector(".verdict")
        tab.screenshot(path=picture, full_page=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
