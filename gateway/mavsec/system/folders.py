"""Where settings are kept."""

import os
import sys
from pathlib import Path

_MACHINE_CONFIG = Path("/etc/mavsec/mavsec.toml")


def user_config() -> Path:
    """This user's configuration file. On Windows it is not in the roaming profile, since keys lie beside it."""
    import typer  # a gateway starts sooner without it

    return Path(typer.get_app_dir("mavsec", roaming=False), _MACHINE_CONFIG.name)


def default_config() -> Path:
    """The machine's file if there is one, else the user's. With neither, the one that is usual on this system."""
    if sys.platform != "win32" and os.path.exists(_MACHINE_CONFIG):
        return _MACHINE_CONFIG
    return _MACHINE_CONFIG if sys.platform == "linux" and not os.path.exists(user_config()) else user_config()
