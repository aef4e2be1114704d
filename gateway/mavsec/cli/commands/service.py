"""Print a systemd unit, or the udev rules that go with it."""

import getpass
import json
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption
from mavsec.errors import MavsecError

if TYPE_CHECKING:
    from mavsec.config import Config

app = typer.Typer()

UNIT = """\
# `mavsec service --udev` prints the rules that keep ModemManager off this gateway's ports.
[Unit]
Description=mavsec encrypted MAVLink gateway
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={mavsec} run --config {config}
ExecReload={mavsec} reload --config {config}
User={user}
SupplementaryGroups=dialout
Restart=always
RestartSec=200ms
WatchdogSec=10
Nice=-10
OOMScoreAdjust=-500
NoNewPrivileges=yes
ProtectSystem=yes
ProtectKernelTunables=yes
ProtectKernelModules=yes
ProtectControlGroups=yes
RestrictSUIDSGID=yes
LimitCORE=0

[Install]
WantedBy=multi-user.target
"""
RULES_HEAD = '# ModemManager sends AT commands to each new port, and "+++" puts a radio in its command mode.'
RULE = 'SUBSYSTEM=="tty", {match}, ENV{{ID_MM_DEVICE_IGNORE}}="1", ENV{{ID_MM_PORT_IGNORE}}="1"'


@app.command()
def service(
    config: ConfigOption = DEFAULT_CONFIG,
    user: Annotated[str | None, typer.Option(help="Who runs the gateway. Omitted: you.", metavar="NAME")] = None,
    udev: Annotated[
        bool,
        typer.Option(
            "--udev",
            help="Print the rules that keep ModemManager off its ports, for /etc/udev/rules.d/99-zz-mavsec.rules.",
        ),
    ] = False,
) -> None:
    """Print a systemd unit that runs this installation at boot, for /etc/systemd/system/mavsec.service."""
    from mavsec.config import load_config

    settings = load_config(config)
    if udev:
        typer.echo("\n".join([RULES_HEAD, *_rules(settings)]))
        return
    user = user or os.environ.get("SUDO_USER") or getpass.getuser()
    if not re.fullmatch(r"\w[\w.-]*", user, re.ASCII):
        raise MavsecError(f"{user!r} is not a user's name; give one with --user")
    mavsec = f"{_quoted(Path(sys.executable))} -P -m mavsec"
    typer.echo(UNIT.format(mavsec=mavsec, config=_quoted(config).replace("$", "$$"), user=user), nl=False)


def _rules(settings: "Config") -> list[str]:
    """A port need not be plugged in, so its name may turn out to be the kernel's or a link's."""
    addresses = [radio.address() for radio in settings.radio] + [each.address() for each in settings.endpoint]
    devices = [Path(address.host) for address in addresses if address.scheme == "serial"]
    devices += filter(None, (settings.node.coprocessor, settings.accelerator.device))
    # udev knows no link outside /dev.
    devices = [each if each.is_relative_to("/dev") else Path(os.path.realpath(each)) for each in devices]
    names = [str(each.relative_to("/dev")) for each in devices if each.is_relative_to("/dev")]
    # "?" stands for a character that udev would read as a pattern or as the value's end.
    patterns = [re.sub(r"[^\w/#+.:=@-]", "?", name) for name in names]
    return [RULE.format(match=f'{key}=="{pattern}"') for pattern in patterns for key in ("KERNEL", "SYMLINK")]


def _quoted(path: Path) -> str:
    """systemd reads JSON's escapes, and expands % even within quotes."""
    return json.dumps(str(path.absolute()), ensure_ascii=False).replace("%", "%%")
