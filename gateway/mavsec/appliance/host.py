"""What the running system is asked to do. Tests put another `Host` in its place."""

import json
import re
import select
import socket
import subprocess
from collections.abc import Generator
from pathlib import Path

from mavsec import files
from mavsec.appliance.layout import Layout
from mavsec.appliance.settings import Settings, Wifi
from mavsec.errors import MavsecError

ACCESS_POINT_ADDRESS = "10.42.0.1"


def run(*command: str | Path, given: str = "", good: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[str]:
    """Raises MavsecError, with the program's last words, unless it ends with a status in `good`."""
    with files.explained("run", command[0]):
        done = subprocess.run(command, input=given, capture_output=True, text=True, errors="replace")
    if done.returncode not in good:
        words = (done.stderr.strip() or done.stdout.strip()).splitlines()
        raise MavsecError(f"{command[0]} failed: {words[-1] if words else f'status {done.returncode}'}")
    return done


class Host:
    def set_name(self, name: str) -> None:
        socket.sethostname(name)

    def systemctl(self, *arguments: str) -> None:
        run("systemctl", "--no-block", *arguments)

    def install_bundle(self, path: Path) -> Generator[int, None, None]:
        """Has RAUC write the spare root. Yields the percentage each second, and stops RAUC if it is closed early."""
        said, command = b"", ["rauc", "install", str(path)]
        with files.explained("run", "rauc"):
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0)
        with process:
            assert process.stdout
            try:
                while True:
                    if select.select([process.stdout], [], [], 1.0)[0]:
                        if not (more := process.stdout.read(1 << 16)):
                            break
                        said += more
                    yield int([b"0", *re.findall(rb"(?m)^ *(\d+)%", said)][-1])
                process.wait()
            finally:
                process.kill()
                run("systemctl", "stop", "rauc.service")
        if process.returncode:
            causes = re.findall(r"LastError: (.*)", text := said.decode(errors="replace"))
            raise MavsecError(f"RAUC failed: {(causes or text.strip().splitlines() or ['no cause'])[-1]}")

    def has_wifi(self) -> bool:
        return Path("/sys/class/net/wlan0").exists()

    def addresses(self) -> list[str]:
        links = json.loads(run("ip", "-json", "-4", "address").stdout)
        return [entry["local"] for link in links if link["ifname"] != "lo" for entry in link["addr_info"]]


def publish(layout: Layout, settings: Settings) -> None:
    """Writes the files that mavsec-wifi.service and mavsec-ssh.service read. Without its file, neither starts."""
    wifi = None if settings.wifi.mode == "off" else _supplicant(settings.wifi)
    keys = "".join(f"{key}\n" for key in settings.ssh_keys)
    for name, text, mode in (("wifi.conf", wifi, files.PRIVATE), ("authorized_keys", keys, files.PUBLIC)):
        with files.explained("write", layout.run / name):
            if text:
                files.write_atomic(layout.run / name, text.encode(), mode=mode)
            else:
                (layout.run / name).unlink(missing_ok=True)


def _supplicant(wifi: Wifi) -> str:
    """The name goes in hexadecimal, so that nothing a user typed is read as syntax."""
    role = {
        "client": ["scan_ssid=1", "key_mgmt=WPA-PSK WPA-PSK-SHA256", "ieee80211w=1"],
        "ap": ["mode=2", "frequency=2437", "key_mgmt=WPA-PSK", "pairwise=CCMP", "group=CCMP"],
    }[wifi.mode]
    network = [f"ssid={wifi.ssid.encode().hex()}", f"psk={wifi.psk}", "proto=RSN", *role]
    return "\n".join([f"country={wifi.country}", "network={", *(f"\t{line}" for line in network), "}", ""])
