"""Prepare an appliance's card."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from mavsec import files
from mavsec.errors import MavsecError

app = typer.Typer()

_HEADER_UART = "/dev/ttyAMA0"


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@app.command()
def card(
    target: Annotated[Path, typer.Argument(metavar="CARD", help="The mounted MAVSEC partition, or an image file.")],
    node: Annotated[Path | None, _option("PATH", "A node's folder from `mavsec pair`, or its bundle.")] = None,
    update: Annotated[Path | None, _option("FILE", "The fleet's update, after a revocation.")] = None,
    setup: Annotated[Path | None, _option("FILE", "A first-boot file of your own, in place of the options.")] = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="The page is at NAME.local.")] = None,
    radio: Annotated[str | None, _option("MODEL", "The radio's model, such as srf or sik.")] = None,
    device: Annotated[str | None, _option("PATH", f"The radio's device on the Pi. Default: {_HEADER_UART}.")] = None,
    endpoint: Annotated[list[str] | None, _option("URL", "An endpoint. May be repeated.")] = None,
    wifi: Annotated[str | None, _option("SSID", "Join this network. Asks for its password.")] = None,
    access_point: Annotated[str | None, _option("SSID", "Make this network. Asks for its password.")] = None,
    country: Annotated[str | None, _option("CODE", "Where the Wi-Fi is used, such as DE.")] = None,
    password: Annotated[bool, typer.Option("--password", help="Ask for the web page's password.")] = False,
    ssh_key: Annotated[Path | None, _option("FILE", "A public SSH key, for the user admin.")] = None,
    reset: Annotated[str | None, _option("WHAT", "password, or everything.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace what waits on the card.")] = False,
) -> None:
    """Write a node's key and settings onto a card. With no option, show how its last start went."""
    from mavsec.appliance.boot_files import MAX_SIZE, for_notepad
    from mavsec.appliance.card import Card
    from mavsec.appliance.layout import RESULT_FILE, UPDATE_FILE

    opened = Card(target)
    if wifi is not None and access_point is not None:
        raise MavsecError("give --wifi or --access-point, not both")
    ssid = access_point if wifi is None else wifi
    tables: dict[str, Any] = {
        "device": _given(name=name),
        "web": _given(password="" if password else None),
        "wifi": _given(ssid=ssid, country=country),
        "ssh": _given(key=ssh_key and files.read_limited(ssh_key, MAX_SIZE).decode("utf-8-sig", "replace")),
        "reset": _given(what=reset),
        "radio": [_given(model=radio, device=device or _HEADER_UART)] if _given(model=radio, device=device) else [],
        "endpoint": [{"url": url} for url in endpoint or ()],
    }
    tables = {table: values for table, values in tables.items() if values}
    if ssh_key and not tables["ssh"]["key"].strip():  # on a card, that would switch SSH off
        raise MavsecError(f"{ssh_key} is empty; give the .pub file of your key")
    if setup and tables:
        raise MavsecError("--setup gives the whole file; put the other settings in it, or leave it out")
    if not (node or update or setup or tables):
        texts = [opened.read(each).decode("utf-8-sig", "replace") for each in (RESULT_FILE, UPDATE_FILE)]
        result = "\n".join(filter(None, texts)).splitlines()
        for line in result or ["This card has not been started yet."]:
            typer.echo("".join(letter if letter.isprintable() else "?" for letter in line))
        if waiting := opened.waiting():
            typer.echo(f"\nWaiting for the next start: {', '.join(map(ascii, waiting))}")
        return

    bundle = _bundle(node) if node else None
    newest = _update(update, bundle) if update else None
    if password:
        tables["web"]["password"] = _ask("Password for the web page")
    if ssid is not None:
        tables["wifi"] |= {"mode": "access-point" if wifi is None else "client", "password": _ask("Wi-Fi password")}
    content = files.read_limited(setup, MAX_SIZE) if setup else for_notepad(_file_text(tables)) if tables else None
    _check(content, setup)
    opened.prepare(content, bundle, newest, overwrite=force)
    parts = {"the settings": content, "the key": bundle, "the update": newest}
    written = " and ".join(what for what, given in parts.items() if given)
    typer.echo(f"Wrote {written} to {target}. After its next start, `mavsec card` shows how they were taken in.")
    if bundle and target.is_file():
        typer.echo("The image now holds this node's private key: flash one card with it, and then delete it.")


def _given(**values: object) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _ask(what: str) -> str:
    """Never an argument, which the shell's history and the list of processes would show."""
    if sys.stdin.isatty():
        return str(typer.prompt(what, hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")


def _bundle(path: Path) -> bytes:
    from mavsec import keys

    node = keys.load_node(path) if path.is_dir() else keys.read_key_file(path, keys.Node.from_bytes)
    if node.private_key is None:
        raise MavsecError(f"the private key of {node.name} is on a coprocessor; enrol it on the device itself")
    return node.to_bytes()


def _update(path: Path, bundle: bytes | None) -> bytes:
    from mavsec import keys
    from mavsec.keys.update import Update

    data = files.read_limited(path, keys.MAX_FILE_SIZE)
    Update.from_bytes(data, str(path))
    if bundle:
        keys.Node.from_bytes(bundle).updated(data, str(path))
    return data


def _file_text(tables: dict[str, Any]) -> str:
    import tomlkit

    return "# Written by `mavsec card`.\n" + tomlkit.dumps({"version": 1, **tables})


def _check(content: bytes | None, source: Path | None) -> None:
    """With the device's own rules, so that a mistake shows here and not after a walk to the field."""
    from mavsec.appliance.setup_file import SetupFile
    from mavsec.config import ConfigError

    try:
        if content is not None and SetupFile.parse(content, str(source)).empty:
            raise MavsecError(f"{source} sets nothing; remove the # before each line that you want")
    except ConfigError as error:
        if source:
            raise
        raise MavsecError("\n".join(f"{problem.key}: {problem.message}" for problem in error.problems)) from None
