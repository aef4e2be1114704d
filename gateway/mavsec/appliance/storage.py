"""What the data partition must hold before any service starts."""

import os
from pathlib import Path

from mavsec import files
from mavsec.appliance.layout import Layout
from mavsec.operations import access

EMPTY_CONFIG = f"""\
# The gateway's settings. The web page and the card's first-boot file both edit this file.

[node]
state = "{Layout().state}"
"""


def make_folders(layout: Layout) -> None:
    with files.explained("write", layout.data):
        for folder in (layout.state, layout.web, layout.system, layout.journal):
            files.make_folder(folder)
        for folder in (layout.state, layout.web):
            if layout.service_id is not None and folder.stat().st_uid != layout.service_id:
                os.chown(folder, layout.service_id, layout.service_id)


def make_config(layout: Layout) -> None:
    """Also clears away what a power cut left of files that were being written."""
    with files.explained("write", layout.config):
        for leftover in layout.system.glob(".*.partial"):
            leftover.unlink()
        with layout.as_service():
            for leftover in (*layout.state.glob(".*.partial"), *layout.web.glob(".*.partial")):
                leftover.unlink()
            if not layout.config.exists():
                files.write_atomic(layout.config, EMPTY_CONFIG.encode())
            if not os.path.lexists(link := access.default_folder(layout.config)):
                link.symlink_to(Path("..", layout.web.name))  # where `mavsec passwd` looks
