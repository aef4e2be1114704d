"""Makes the file that turns a board into a node's gateway."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from mavsec.board.provision import Model, board_file
from mavsec.config import ConfigError, validate_config
from mavsec.errors import MavsecError
from mavsec.keys import Node

SETTINGS = (
    "baud",
    "region",
    "packet_size",
    "packet_timeout_ms",
    "air_rate",
    "rate",
    "padding",
    "compression",
    "duty_cycle_percent",
    "fixed_rate",
    "rekey_seconds",
)
"""Those of a [[radio]] table that a board has."""


def make_file(node: Node, model: Model, radio: str, settings: Mapping[str, object]) -> bytes:
    """A setting of None is the radio's factory one: a board never asks its radio."""
    for key in settings.keys() - set(SETTINGS):
        raise MavsecError(f"a board has no setting {key}; it has {', '.join(SETTINGS)}")
    table = {"device": "/dev/board", "model": radio} | {key: x for key, x in settings.items() if x is not None}
    try:
        config = validate_config({"node": {"state": "keys"}, "radio": [table]}, Path("board.toml"))
    except ConfigError as error:
        raise ConfigError("its radio", [replace(each, path=each.path[-1:]) for each in error.problems]) from None
    return board_file(node, config.radio[0].settings(), model)


def advice(node: Node) -> list[str]:
    """What to do with the file."""
    port = "the autopilot's TX to GP1 and its RX to GP0" if node.certificate.role == "air" else "USB to the station"
    lonely = ["It has no peer yet, so it links with nobody."] * (not node.peers)
    return [
        f"The file holds the private key of {node.name}, so it is a secret: flash one board, and then delete it.",
        "Hold the board's BOOT button as you plug it in, and drop the file on the drive that appears.",
        f"Wire the radio's TX to GP5 and its RX to GP4, and {port}.",
        *lonely,
    ]
